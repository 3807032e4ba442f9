import type { Path } from '../../../../grammar/syntax.ts';
import type { FormatState } from '../../../input/format.ts';
import type { PlannedField, ReadPlan } from '../../../input/plan.ts';
import type { Column } from '../../table.ts';

/** How a column is read. */
export interface Typing extends Column {
  readonly field: Pick<PlannedField, 'type' | 'guess'>;
  /** No value can contradict it. */
  readonly isFinal: boolean;
  /** Why it is text, where a user would expect numbers. */
  readonly remark?: string;
}

/** The narrowest types that hold every value of some records. */
export interface Guesses {
  readonly columns: readonly Typing[];
  nested(path: Path): Typing | undefined;
  /** The columns that a record has. Absent where a header lists them all. */
  readonly namesIn?: (record: string) => string[];
  /** With which a reader can start at any record, or at the first if it is to read times. */
  stateFor(plan: ReadPlan): FormatState;
}

/** Learns the types of a table from its records. Its memory does not grow with their number. */
export interface Survey {
  add(record: string): void;
  guess(): Guesses;
}
