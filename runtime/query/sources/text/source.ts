// What stays the same of a text table while the guesses about its types change.
import { pathText } from '../../../../compiler/check/names.ts';
import { describeCauses } from '../../../cli/causes.ts';
import { counted } from '../../../cli/terminal.ts';
import { Failure } from '../../../errors.ts';
import { recordText, type Batch, type Place } from '../../../input/batch.ts';
import { guessedValue, type Guess } from '../../../input/csv/inferred.ts';
import { planFields, WHOLE_RECORD, type FieldOptions, type ReadPlan } from '../../../input/plan.ts';
import { Tally } from '../../../load/tally.ts';
import type { ColumnType, TimeColumn } from '../../table.ts';
import type { TextFile } from './file.ts';
import type { Survey, Typing } from './survey.ts';

export type DeclaredType = Exclude<ColumnType, 'any'>;

export interface TextOptions extends Pick<FieldOptions, 'format' | 'columns' | 'timeFormat' | 'set'> {
  readonly encoding?: string;
  /** Types that are not to be inferred. With them, a line that is unreadable or does not fit is a `Failure`. */
  readonly declared?: Readonly<Record<string, DeclaredType>>;
  /** The declared columns are all that there may be. Those that the file lacks are NULL. */
  readonly closed?: boolean;
  /** A file is parsed in pieces of at most this size. It does not change the result. */
  readonly pieceBytes?: number;
}

/** What the start of a file shows. */
export interface Opening {
  readonly format: 'csv' | 'jsonl';
  readonly survey: Survey;
  /** Of the first record. */
  readonly start: Place;
  readonly bytesPerRow: number;
  /** By its line feeds. 0 where they tell nothing. */
  readonly likelyRows: number;
  /** The number of rows, where the survey has seen them all. */
  readonly allRows: number | undefined;
  readonly times: readonly string[];
}

export interface Source extends Opening {
  readonly name: string;
  readonly file: TextFile;
  readonly options: TextOptions;
  readonly report: Report;
  readonly close: () => void;
}

export function planTable(typings: readonly Typing[], time: TimeColumn | undefined, options: TextOptions): ReadPlan {
  const {
    targets: [target],
    ...plan
  } = planFields(
    typings.map(({ path }) => ({ ...WHOLE_RECORD, name: pathText(path), path })),
    { ...options, zone: time?.zone, time: time ? undefined : 'arrival', timeOptional: true },
  );
  const fields = target.fields.map((wanted, index) => {
    const { field } = typings[index];
    const { preset } = wanted;
    return {
      ...wanted,
      ...field,
      preset: preset === null || field.type === 'any' ? preset : presetAs(String(preset), field.guess),
    };
  });
  const source =
    time && target.time !== 'arrival'
      ? { ...target.time, path: time.path, saturates: false, matters: true }
      : 'arrival';
  return { ...plan, isTable: true, targets: [{ ...target, time: source, fields }] };
}

const presetAs = (text: string, guess: Guess | undefined): string =>
  String((guess && guessedValue(text, guess, { mark: '.', currency: undefined, semicolons: false })) ?? text);

/** What the user should know of a file. */
export class Report {
  private readonly tally = new Tally();
  private readonly remarks = new Set<string>();
  /** Lines up to here have been counted. */
  private lastLine = 0;
  private untimed: string | undefined;

  constructor(private readonly name: string) {}

  get rejected(): number {
    return this.tally.rejected;
  }

  remark(text: string): void {
    this.remarks.add(`${this.name}: ${text}`);
  }

  /** Only the first cause is kept. */
  explainUntimed(cause: string | undefined): void {
    if (cause !== undefined) this.untimed ??= `${this.name}: ${cause}`;
  }

  count(batch: Batch, linesBefore = 0): void {
    for (const [row, reason] of batch.faults ?? []) {
      const line = linesBefore + batch.rows.lines[row];
      if (line <= this.lastLine) continue;
      this.lastLine = line;
      this.tally.rejected++;
      this.tally.explain(this.name, line, reason, recordText(batch, row));
    }
  }

  hopeless(verdict: string): Failure {
    return this.tally.hopeless(this.name, verdict);
  }

  get notes(): string[] {
    const { rejected } = this;
    const lost = `${counted(rejected, 'line')} could not be read, and ${rejected === 1 ? 'is' : 'are'} left out:`;
    return [
      ...this.remarks,
      ...(this.untimed ? [this.untimed] : []),
      ...(rejected > 0 ? [lost, ...describeCauses(this.tally)] : []),
    ];
  }
}

/** Puts a file's name before the message of a failure to read it. */
export function named(name: string, error: unknown): unknown {
  if (error instanceof Failure) error.message = `${name}: ${error.message}`;
  return error;
}
