import { pathText, sameName } from '../../../../compiler/check/names.ts';
import { suggest } from '../../../../grammar/diagnostics.ts';
import type { Path } from '../../../../grammar/syntax.ts';
import { Failure } from '../../../errors.ts';
import { recordText } from '../../../input/batch.ts';
import { excerpt } from '../../../input/faults.ts';
import type { FormatState } from '../../../input/format.ts';
import { memberCheck } from '../../../input/json/members.ts';
import type { ReadPlan } from '../../../input/plan.ts';
import { TypesChanged, type Batch, type Column, type ScanRequest, type Table } from '../../table.ts';
import { readableRows, typeCells } from './cells.ts';
import { declaredTyping, refuseUnfit } from './declared.ts';
import { Pass, type Parsed } from './read.ts';
import { Sampler } from './sample.ts';
import { named, planTable, type Source } from './source.ts';
import type { Guesses, Typing } from './survey.ts';

/** After so many wrong guesses, a scan goes on to the end to learn all that it can, so that restarts cannot pile up. */
const QUICK_RETRIES = 2;

const SUMS_UP = /^[\s",;|]*(?:grand total|totals?|sum|summe|gesamt):?"? *[,;|\t]/i;

const keyOf = ({ path }: Column): string => JSON.stringify(path);

/** A CSV or JSON-lines file. Its types are guessed from its first rows, and every value that is read tests the guess. */
export class TextTable implements Table {
  readonly description: string;
  readonly columns: readonly Typing[];
  readonly times: readonly string[];
  private readonly guesses: Guesses;
  /** The columns of which every value has been seen to fit. */
  private readonly proven = new Set<string>();
  private listsAll: boolean;

  /** `isSure` where the survey has seen every record. */
  constructor(
    private readonly source: Source,
    private readonly retries = 0,
    private readonly isSure = source.allRows !== undefined,
  ) {
    this.description = source.name;
    this.times = source.times;
    this.guesses = source.survey.guess();
    this.listsAll = isSure || !this.guesses.namesIn;
    this.columns = columnsOf(source, this.guesses);
  }

  get rows(): number {
    const { allRows, likelyRows, file, bytesPerRow } = this.source;
    return allRows ?? (likelyRows || Math.ceil(file.size / bytesPerRow));
  }

  /** Whether the file has not even a header. */
  get isBlank(): boolean {
    return this.source.format !== 'csv' && this.rows === 0;
  }

  /** The number of unreadable lines that scans have met. */
  get rejected(): number {
    return this.source.report.rejected;
  }

  nested(path: Path): Column | undefined {
    return this.guesses.nested(path);
  }

  scan(request: ScanRequest): AsyncGenerator<Batch> {
    return this.checked(request, this.retries >= QUICK_RETRIES);
  }

  async *sample({ columns }: ScanRequest): AsyncGenerator<Batch> {
    const { file, start } = this.source;
    const typings = this.typingsOf(columns);
    if (start.offset === Infinity) return;
    for await (const parsed of new Sampler(...this.setting(typings)).of(file, start.offset)) {
      typeCells(parsed, typings);
      yield readableRows(parsed, 1 + typings.length);
    }
  }

  async confirm(request?: ScanRequest): Promise<void> {
    if (this.isSure || this.source.options.closed) return;
    if (!request && this.guesses.namesIn) throw new TypesChanged(await this.surveyed());
    const columns = this.typingsOf(request?.columns ?? this.columns).filter(
      (column) => !column.isFinal && !this.proven.has(keyOf(column)),
    );
    const wantsAll = request?.wantsAll && !this.listsAll;
    if (columns.length === 0 && !wantsAll) return;
    const batches = this.checked({ columns, wantsAll }, true);
    while (!(await batches.next()).done);
  }

  notes(): readonly string[] {
    return this.source.report.notes;
  }

  close(): void {
    this.source.close();
  }

  private typingsOf(columns: readonly Column[]): Typing[] {
    const listed = new Map(this.columns.map((column) => [keyOf(column), column]));
    return columns.map((column) => listed.get(keyOf(column)) ?? this.guesses.nested(column.path)!);
  }

  private setting(typings: readonly Typing[], time?: Column): [ReadPlan, FormatState, bytesPerRow: number] {
    const { options, format, bytesPerRow } = this.source;
    const plan = planTable(typings, time, { ...options, format });
    return [plan, this.guesses.stateFor(plan), bytesPerRow];
  }

  private async *parsed(typings: readonly Typing[], time?: Column): AsyncGenerator<Parsed> {
    const { file, start, name, options } = this.source;
    const pass = new Pass(...this.setting(typings, time), options.pieceBytes);
    try {
      if (start.offset < Infinity) yield* pass.read(file, start);
    } catch (error) {
      throw named(name, error);
    } finally {
      pass.close();
    }
  }

  /** A scan that is `thorough` goes on past a value that contradicts the guess, though it gives no more rows. */
  private async *checked({ columns, time, wantsAll }: ScanRequest, thorough: boolean): AsyncGenerator<Batch> {
    const { survey, report, options, name } = this.source;
    const typings = this.typingsOf(columns);
    const seeksOthers = options.closed ? this.guesses.namesIn : wantsAll && !this.listsAll;
    const names = new Set(this.columns.map(({ path }) => pathText(path)));
    let isWrong = false;
    let lastRecord = '';
    for await (const parsed of this.parsed(typings, time)) {
      const { batch } = parsed;
      const misfits = typeCells(parsed, typings);
      const others = seeksOthers ? this.othersIn(parsed, names) : [];
      if (options.declared) {
        const unknown = options.closed ? others.slice(0, 1) : [];
        refuseUnfit(
          name,
          parsed,
          misfits,
          unknown.map(([row, other]) => [row, describeOther(other, [...names])]),
        );
      }
      const telling = new Set([...misfits.keys(), ...others.map(([row]) => row)]);
      for (const row of [...telling].sort((a, b) => a - b)) survey.add(recordText(batch, row));
      isWrong ||= telling.size > 0;
      if (isWrong && !thorough) break;
      if (isWrong) continue;
      report.count(batch, parsed.linesBefore);
      if (batch.count > 0) lastRecord = batch.faults?.has(batch.count - 1) ? '' : recordText(batch, batch.count - 1);
      if (time) report.explainUntimed(batch.notes[0]);
      yield readableRows(parsed, 1 + typings.length);
    }
    if (isWrong) throw new TypesChanged(new TextTable(this.source, this.retries + 1));
    for (const typing of typings) this.proven.add(keyOf(typing));
    for (const { remark } of typings) if (remark) report.remark(remark);
    if (SUMS_UP.test(lastRecord))
      report.remark(`the last row looks like a total, and counts like any other: ${excerpt(lastRecord)}`);
    this.listsAll ||= wantsAll === true;
  }

  /** The records that have a column besides these, each with the first. */
  private othersIn({ batch }: Parsed, names: ReadonlySet<string>): [row: number, name: string][] {
    const others: [number, string][] = [];
    const hasOnlyThese = memberCheck(batch, names);
    for (let row = 0; row < batch.count; row++) {
      if (batch.faults?.has(row) || hasOnlyThese(row)) continue;
      const other = this.guesses.namesIn!(recordText(batch, row)).find((name) => !names.has(name));
      if (other !== undefined) others.push([row, other]);
    }
    return others;
  }

  private async surveyed(): Promise<TextTable> {
    for await (const { batch } of this.parsed([]))
      for (let row = 0; row < batch.count; row++)
        if (!batch.faults?.has(row)) this.source.survey.add(recordText(batch, row));
    return new TextTable(this.source, this.retries + 1, true);
  }
}

const describeOther = (name: string, names: readonly string[]): string =>
  `the table has no column "${excerpt(name)}"; ${suggest(name, names)}`;

/** The guessed columns, but with the types that are declared, or else only the declared ones. */
function columnsOf({ options, format, report }: Source, { columns }: Guesses): Typing[] {
  const declared = Object.entries(options.declared ?? {});
  const declarationOf = ({ path: [name] }: Column): (typeof declared)[number] | undefined =>
    declared.find(([other]) => other === name) ?? declared.find(([other]) => sameName(other, String(name)));
  if (!options.closed) {
    return columns.map((column) => {
      const type = declarationOf(column)?.[1];
      return type ? declaredTyping(column.path, type, format) : column;
    });
  }
  const names = declared.map(([name]) => name);
  if (format === 'csv') {
    const other = columns.find((column) => !declarationOf(column));
    if (other) throw new Failure(describeOther(pathText(other.path), names));
    const present = new Set(columns.map((column) => declarationOf(column)![0]));
    if (present.size < columns.length) throw new Failure('two columns have the same name, but for its case');
    for (const name of names) if (!present.has(name)) report.remark(`there is no column "${name}", so it is NULL`);
  }
  return declared.map(([name, type]) => declaredTyping([name], type, format));
}
