import type { Path } from '../../../../grammar/syntax.ts';
import { Failure } from '../../../errors.ts';
import { recordText, type Batch as Records } from '../../../input/batch.ts';
import { excerpt } from '../../../input/faults.ts';
import { flatName, sameName } from '../../../input/paths.ts';
import { TypesChanged, type Batch, type Column, type ScanRequest, type Table } from '../../table.ts';
import { readableRows, typeCells, type Misfits } from './cells.ts';
import { readWhole, type Parsed } from './read.ts';
import { declaredTyping, named, planTable, type Source } from './source.ts';
import type { Guesses, Typing } from './survey.ts';

/** After so many wrong guesses, a scan goes on to the end to learn all that it can, so that restarts cannot pile up. */
const QUICK_RETRIES = 2;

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
    this.listsAll = isSure || !this.guesses.hasOthers;
    const declared = Object.entries(source.options.declared ?? {});
    const { columns } = this.guesses;
    const declaredAs = ({ path }: Column): Typing | undefined => {
      const type = (declared.find(([name]) => name === path[0]) ??
        declared.find(([name]) => sameName(name, flatName(path))))?.[1];
      return type && declaredTyping(path, type, source.format);
    };
    this.columns = columns.map((column) => declaredAs(column) ?? column);
  }

  get rows(): number {
    const { allRows, file, bytesPerRow } = this.source;
    return allRows ?? Math.ceil(file.size / bytesPerRow);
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

  async confirm(request?: ScanRequest): Promise<void> {
    if (this.isSure) return;
    if (!request && this.guesses.hasOthers) throw new TypesChanged(await this.surveyed());
    const columns = this.typingsOf(request?.columns ?? this.columns).filter(
      (column) => !column.isFinal && !this.proven.has(keyOf(column)),
    );
    const wantsAll = request?.wantsAll && !this.listsAll;
    if (columns.length > 0 || wantsAll) for await (const _ of this.checked({ columns, wantsAll }, true));
  }

  notes(): readonly string[] {
    return this.source.report.notes;
  }

  close(): void {
    this.source.file.close();
  }

  private typingsOf(columns: readonly Column[]): Typing[] {
    const listed = new Map(this.columns.map((column) => [keyOf(column), column]));
    return columns.map((column) => listed.get(keyOf(column)) ?? this.guesses.nested(column.path)!);
  }

  private async *parsed(typings: readonly Typing[], time?: Column): AsyncGenerator<Parsed> {
    const { file, options, format, start, name } = this.source;
    const plan = planTable(typings, time, { ...options, format });
    try {
      if (start.offset < Infinity) yield* readWhole({ file, plan, start, state: this.guesses.stateFor(plan) });
    } catch (error) {
      throw named(name, error);
    }
  }

  /** A scan that is `thorough` goes on past a value that contradicts the guess, though it gives no more rows. */
  private async *checked({ columns, time, wantsAll }: ScanRequest, thorough: boolean): AsyncGenerator<Batch> {
    const { survey, report, options, name } = this.source;
    const typings = this.typingsOf(columns);
    const hasOthers = wantsAll && !this.listsAll ? this.guesses.hasOthers : undefined;
    let isWrong = false;
    for await (const parsed of this.parsed(typings, time)) {
      const { batch } = parsed;
      const misfits = typeCells(parsed, typings);
      if (options.declared) refuseUnfit(name, batch, misfits);
      const telling = new Set(misfits.keys());
      for (let row = 0; hasOthers && row < batch.count; row++)
        if (!batch.faults?.has(row) && hasOthers(recordText(batch, row))) telling.add(row);
      for (const row of telling) survey.add(recordText(batch, row));
      isWrong ||= telling.size > 0;
      if (isWrong && !thorough) break;
      if (isWrong) continue;
      report.count(batch);
      yield readableRows(parsed, 1 + typings.length);
    }
    if (isWrong) throw new TypesChanged(new TextTable(this.source, this.retries + 1));
    for (const typing of typings) this.proven.add(keyOf(typing));
    for (const { remark } of typings) if (remark) report.remark(remark);
    this.listsAll ||= wantsAll === true;
  }

  private async surveyed(): Promise<TextTable> {
    for await (const { batch } of this.parsed([]))
      for (let row = 0; row < batch.count; row++)
        if (!batch.faults?.has(row)) this.source.survey.add(recordText(batch, row));
    return new TextTable(this.source, this.retries + 1, true);
  }
}

const A_VALUE = { integer: 'an integer', real: 'a number', text: 'text', boolean: 'true or false', any: 'usable' };

/** Throws for the first record that is unreadable or does not fit a declared type. */
export function refuseUnfit(name: string, batch: Records, misfits: Misfits): void {
  const unfit = [...misfits].flatMap(([row, { path, type, isFinal }]) =>
    isFinal ? [[row, `the value of "${flatName(path)}" is not ${A_VALUE[type]}`] as const] : [],
  );
  const [first] = [...(batch.faults ?? []), ...unfit].sort(([a], [b]) => a - b);
  if (first)
    throw new Failure(
      `${name}: line ${batch.rows.lines[first[0]]}: ${first[1]}\n  ${excerpt(recordText(batch, first[0]))}`,
    );
}
