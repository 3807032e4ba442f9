// What a cell is in a table, whose columns get their types from their values.
import { parseNumber, toInteger, toReal } from '../../../compiler/values/number.ts';
import { Unreadable } from '../faults.ts';
import { decimalMark, marksOf, plainNumber, type Notation } from './numbers.ts';

/** `wide` is an integer that a real would round, and `ambiguous` a number such as 1,234 in a file that shows no mark. */
export type CellKind = 'empty' | 'integer' | 'wide' | 'real' | 'boolean' | 'ambiguous' | 'word' | 'code';

/** What a column that is not text is taken to hold. A cell that does not fit is UNUSABLE. */
export interface Guess {
  readonly type: 'empty' | 'integer' | 'real' | 'boolean';
  readonly currency: string | undefined;
}

const SHORT_INTEGER = /^(?:0|-?[1-9]\d{0,14})$/;
/** Digits that are an id or a telephone number, whose spelling a number would lose. */
const CODE = /^(?:-?0\d|\+[\d ]{7,}$)/;

export function readCell(cell: string, notation: Notation): { kind: CellKind; value?: number | bigint } {
  if (cell === '') return { kind: 'empty' };
  if (SHORT_INTEGER.test(cell)) return { kind: 'integer', value: Number(cell) };
  if (/^(?:true|false)$/i.test(cell)) return { kind: 'boolean', value: Number(cell.length === 4) };
  if (!marksOf(cell).includes(decimalMark(notation))) return { kind: 'word' };
  if (CODE.test(cell)) return { kind: 'code' };
  let plain;
  try {
    plain = plainNumber(cell, notation, cell.includes('.')).replace(/%$/, '');
  } catch (error) {
    if (!(error instanceof Unreadable)) throw error;
    return { kind: 'ambiguous' };
  }
  const real = toReal(plain);
  if (real === undefined) return { kind: parseNumber(plain) === undefined ? 'word' : 'code' };
  if (/[.e]/i.test(plain)) return { kind: 'real', value: real };
  const value = toInteger(plain);
  return { kind: value === undefined ? 'code' : typeof value === 'bigint' ? 'wide' : 'integer', value };
}

const FITTING: Readonly<Record<Guess['type'], readonly CellKind[]>> = {
  empty: ['empty'],
  integer: ['empty', 'integer', 'wide'],
  real: ['empty', 'integer', 'real'],
  boolean: ['empty', 'boolean'],
};

/** Undefined where only text holds them all. */
export const narrowestType = (kinds: readonly CellKind[]): Guess['type'] | undefined =>
  (Object.keys(FITTING) as Guess['type'][]).find((type) => kinds.every((kind) => FITTING[type].includes(kind)));

/** Undefined where the cell does not fit. */
export function guessedValue(cell: string, guess: Guess, notation: Notation): number | bigint | null | undefined {
  const { kind, value } = readCell(cell, { ...notation, currency: guess.currency });
  return FITTING[guess.type].includes(kind) ? (value ?? null) : undefined;
}
