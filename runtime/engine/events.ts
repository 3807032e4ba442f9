import type { FieldType } from '../../compiler/policy.ts';
import { toInteger, toReal, toText } from '../../compiler/values/number.ts';
import { MISSING, UNUSABLE, WIDE } from '../../compiler/emit-js/contract.ts';

export { MISSING, UNUSABLE, WIDE };

/**
 * A run of events for one stream, in a form that can cross threads. Each event is `1 + stream.inputs.length` cells:
 * its time in microseconds, then its inputs in order. A number stands for itself and text for its index in `texts`;
 * any cell may instead be MISSING or UNUSABLE, and an integer may be WIDE.
 *
 * Whoever fills cells without `encodeCell` must give the values that it would.
 */
export interface Events {
  readonly cells: Float64Array;
  /** Repeats are allowed, but each entry costs a lookup. Entries never change while this array is in use. */
  readonly texts: string[];
  /** Integers that a double cannot hold, by the index of their cell. */
  readonly wide: Map<number, bigint>;
}

/** Sets one input's cell from any value. Empty text is a missing number. */
export function encodeCell(events: Events, cell: number, type: FieldType, value: unknown): void {
  if (value === null || value === undefined || (value === '' && type !== 'text')) {
    events.cells[cell] = MISSING;
    return;
  }
  const typed = type === 'real' ? toReal(value) : type === 'integer' ? toInteger(value) : toText(value);
  if (typeof typed === 'bigint') events.wide.set(cell, typed);
  events.cells[cell] =
    typeof typed === 'string' ? events.texts.push(typed) - 1 : typeof typed === 'bigint' ? WIDE : (typed ?? UNUSABLE);
}
