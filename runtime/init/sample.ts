// A sample as columns of text, whatever its format.
import { pathText } from '../../compiler/check/names.ts';
import { compile } from '../../compiler/index.ts';
import type { Logs } from '../../compiler/logs.ts';
import type { Path } from '../../grammar/syntax.ts';
import { Failure } from '../errors.ts';
import { leaves } from '../input/absent.ts';
import { type Batch, recordText } from '../input/batch.ts';
import { splitText } from '../input/csv/records.ts';
import { excerpt } from '../input/faults.ts';
import { parseObject } from '../input/json/object.ts';
import { planFields, type ReadOptions } from '../input/plan.ts';
import { Reader } from '../input/reader.ts';
import { fieldsOfLines, fittingPreset, LEVEL } from '../logs/survey.ts';

export interface SampleColumn {
  readonly path: Path;
  /** Without the missing ones. */
  readonly cells: string[];
  /** Why a policy cannot read it, if it cannot. */
  flaw?: string;
}

export interface Sample {
  readonly kind: 'CSV' | 'JSON lines' | 'log lines';
  readonly rows: number;
  /** Records that do not fit the format. */
  readonly unreadable: number;
  readonly columns: readonly SampleColumn[];
  /** What follows `format` in a `logs` block. */
  readonly logFormat?: string;
}

/** Objects that are keyed by ids have no end of paths. */
const MOST_COLUMNS = 1000;
const LINES_TO_CHOOSE_BY = 100;
const LINES_TO_SURVEY = 3000;
const SHARE_TO_FIT = 0.8;

const LOG_TIMES = ['<timestamp>', String.raw`\[<timestamp>\]`];
const LOG_LEVELS = ['<level>', String.raw`\[<level>\]`];

/** Those that say more come first. */
const LOG_FORMATS = [
  ...LOG_TIMES.flatMap((time) => [
    ...LOG_LEVELS.flatMap((level) => [`${time} ${level}`, `${level} ${time}`]),
    String.raw`${time} \[<thread>\] <level>`,
    `${time} - <level> -`,
    `${time} - <logger> - <level> -`,
    String.raw`${time} \| <level> \|`,
  ]),
  ...LOG_TIMES.toReversed(),
].map((start) => `"${start} <message>"`);

class Columns {
  private readonly byName = new Map<string, SampleColumn>();

  get all(): SampleColumn[] {
    return [...this.byName.values()];
  }

  at(path: Path): SampleColumn {
    const column = this.byName.get(pathText(path)) ?? {
      path,
      cells: [],
      flaw: /[\r\n]/.test(pathText(path)) ? 'its name has a line end' : undefined,
    };
    if (this.byName.size < MOST_COLUMNS) this.byName.set(pathText(path), column);
    return column;
  }
}

function addObject(columns: Columns, record: object): void {
  for (const [path, value] of leaves(record)) {
    const column = columns.at(path);
    if (typeof value === 'object' && value !== null)
      column.flaw = `it holds lists; read an item with: from ${pathText(path)}[0]`;
    else if (value !== null && value !== '') column.cells.push(String(value));
  }
}

async function readRecords(bytes: Uint8Array, options: ReadOptions): Promise<Sample> {
  const records: string[] = [];
  let fault: string | undefined;
  let unreadable = 0;
  function emit(batch: Batch): void {
    unreadable += batch.faults?.size ?? 0;
    for (let row = 0; row < batch.count; row++) {
      if (!batch.faults?.has(row)) records.push(recordText(batch, row));
      else fault ??= `line ${batch.rows.lines[row]}: ${batch.faults.get(row)}`;
    }
  }
  const reader = new Reader({ ...planFields([], { ...options, time: 'arrival' }), isTable: true }, { emit });
  await reader.push(bytes);
  await reader.end();
  if (records.length === 0) throw new Failure(fault ? `no line can be read\n  ${fault}` : 'it has no events to go by');

  const columns = new Columns();
  const { state } = reader;
  if (state?.format !== 'csv') {
    for (const record of records) addObject(columns, parseObject(record.trim()) ?? {});
    return { kind: 'JSON lines', rows: records.length, unreadable, columns: columns.all };
  }
  const { names, delimiter } = state.layout;
  const named = names.map((name) => (name === '' ? undefined : columns.at([name])));
  for (const record of records) {
    for (const [index, cell] of splitText(record, delimiter)!.entries())
      if (cell.trim() !== '') named[index]?.cells.push(cell);
  }
  return { kind: 'CSV', rows: records.length, unreadable, columns: columns.all };
}

const logsOf = (format: string): Logs => compile(`logs { format ${format} } stream lines from logs {}`).policy.logs!;

async function fittingFormat(lines: readonly string[]): Promise<string | undefined> {
  const preset = await fittingPreset(lines);
  if (preset) return preset;
  // Further lines of an entry, such as a stack trace, are mostly indented, and have no time.
  const entries = lines.filter((line) => /^\S.{0,40}\d:\d\d|^\W?\d{10}/.test(line));
  if (entries.length < (1 - SHARE_TO_FIT) * lines.filter((line) => /^\S/.test(line)).length) return undefined;
  for (const format of LOG_FORMATS) {
    const parsed = await fieldsOfLines(logsOf(format).format, entries);
    const fitting = parsed.filter(
      (fields) =>
        fields &&
        (!format.includes('<level>') || (/^\D+$/.test(fields.get('level') ?? '') && LEVEL.test(fields.get('level')!))),
    );
    if (fitting.length > 0 && fitting.length >= SHARE_TO_FIT * entries.length) return format;
  }
  return undefined;
}

async function readLogLines(lines: readonly string[], logFormat: string): Promise<Sample> {
  const columns = new Columns();
  const stride = Math.ceil(lines.length / LINES_TO_SURVEY);
  const parsed = await fieldsOfLines(
    logsOf(logFormat).format,
    lines.filter((_, index) => index % stride === 0),
  );
  const entries = parsed.filter((fields) => fields !== undefined);
  for (const fields of entries)
    for (const [name, text] of fields) if (text !== '' && text !== '-') columns.at([name]).cells.push(text);
  return {
    kind: 'log lines',
    rows: entries.length,
    unreadable: parsed.length - entries.length,
    columns: columns.all,
    logFormat,
  };
}

/** `bytes` are UTF-8. Throws a `Failure` that says why nothing can be made of them. */
export async function readSample(bytes: Uint8Array, options: ReadOptions): Promise<Sample> {
  const lines = new TextDecoder()
    .decode(bytes)
    .split(/\r\n?|\n/)
    .filter((line) => line.trim() !== '');
  if (lines.length === 0) throw new Failure('it is empty');
  const opening = lines.slice(0, LINES_TO_CHOOSE_BY);
  const isJson = opening.filter(parseObject).length > opening.length / 2;
  const mayBeLog = options.format === 'lines' || !(options.format || options.columns || isJson);
  // A header has no time, and nor has the banner that some logs start with. Only a table has an even shape.
  const records = options.format === 'lines' ? undefined : readRecords(bytes, options);
  const table = await records?.catch(() => undefined);
  const isTable =
    table !== undefined &&
    table.columns.length > 1 &&
    table.rows >= SHARE_TO_FIT * (lines.length - 1) &&
    !/\d:\d\d|\w=/.test(lines[0]);
  const logFormat = mayBeLog && !isTable ? await fittingFormat(opening) : undefined;
  if (logFormat) return readLogLines(lines, logFormat);
  const isProse =
    table?.kind === 'CSV' &&
    mayBeLog &&
    (table.rows < table.unreadable || (table.columns.length === 1 && lines.some((line) => /\S\s+\S+\s+\S/.test(line))));
  if (records && !isProse) return records;
  throw new Failure(
    `this is neither CSV, JSON lines nor a log of a known form; it starts: ${excerpt(lines[0])}\n` +
      '  for a log, write the format yourself: logs { format "<timestamp> <level> <message>" }',
  );
}
