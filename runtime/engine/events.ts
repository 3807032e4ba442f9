import type { FieldType } from '../../compiler/policy.ts';
import { INTEGER_MIN, toInteger, toReal, toText } from '../../compiler/values/number.ts';
import { jsonCell, MISSING, stringCell, UNUSABLE, WIDE } from '../../compiler/emit-js/contract.ts';

export { MISSING, UNUSABLE, WIDE };

/**
 * A run of events for one stream, in a form that can cross threads. Each event is `1 + stream.inputs.length` cells:
 * its time in microseconds, then its inputs in order. A number stands for itself and text for its index in `texts`;
 * any cell may instead be MISSING or UNUSABLE, and an integer may be WIDE. For an input of type `any`, see `stringCell`.
 *
 * Whoever fills cells without `encodeCell` must give the values that it would.
 */
export interface Events {
  readonly cells: Float64Array;
  /** Repeats are allowed, but each entry costs a lookup. Entries never change while this array is in use. */
  readonly texts: string[];
  /** Integers that a double cannot hold, by the index of their cell. */
  readonly wide: Map<number, bigint>;
  readonly late?: LateTexts;
}

/** The texts of plain fields whose cells are negative. Most are never kept, so each is made when it is needed. */
export interface LateTexts {
  text(cell: number): string;
  /** Makes them last beyond the call that they came with. */
  detach(): void;
}

/** Sets one input's cell from any value. Empty text is a missing number. */
export function encodeCell(events: Events, cell: number, type: FieldType, value: unknown): void {
  if (type === 'any') return encodeAny(events, cell, value, (text) => events.texts.push(text) - 1);
  if (value === null || value === undefined || (value === '' && type !== 'text')) {
    events.cells[cell] = MISSING;
    return;
  }
  const typed = type === 'real' ? toReal(value) : type === 'integer' ? toInteger(value) : toText(value);
  if (typeof typed === 'bigint') events.wide.set(cell, typed);
  events.cells[cell] =
    typeof typed === 'string' ? events.texts.push(typed) - 1 : typeof typed === 'bigint' ? WIDE : (typed ?? UNUSABLE);
}

/** Sets a cell of type `any`. A number out of range is kept as text, so only text with a NUL is unusable. */
export function encodeAny(
  { cells, wide }: Omit<Events, 'texts'>,
  cell: number,
  value: unknown,
  positionOf: (text: string) => number,
): void {
  if (value === null || value === undefined || value !== value) {
    cells[cell] = MISSING;
  } else if (typeof value === 'number' || typeof value === 'bigint') {
    // As a real, the least integer is not usable as one, but SQLite holds the two equal.
    const whole = value === -(2 ** 63) ? INTEGER_MIN : toInteger(value);
    const number = whole ?? (typeof value === 'number' ? toReal(value) : undefined);
    if (typeof number === 'bigint') wide.set(cell, number);
    cells[cell] = typeof number === 'bigint' ? WIDE : (number ?? stringCell(positionOf(String(value))));
  } else if (typeof value === 'string') {
    const text = toText(value);
    cells[cell] = text === undefined ? UNUSABLE : stringCell(positionOf(text));
  } else {
    const json =
      JSON.stringify(value, (_, inner: unknown) => (typeof inner === 'bigint' ? String(inner) : inner)) ?? 'null';
    if (json === 'null') cells[cell] = MISSING;
    else if (json.startsWith('"')) cells[cell] = stringCell(positionOf(JSON.parse(json) as string));
    else cells[cell] = jsonCell(positionOf(json));
  }
}
