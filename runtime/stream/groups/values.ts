// Values as they leave generated code.
import { compareText, type Wide } from '../../../compiler/emit-js/support/index.ts';

export type Plain = string | number | bigint | null;

/** What generated code may hold, of any type. */
export type Computed = Wide | string | boolean | null;

/** NULL is null, a truth is 1 or 0 as in SQLite, and there is one zero. */
export function plainValue(value: Computed): Plain {
  if (typeof value === 'string' || typeof value === 'bigint' || value === null) return value;
  const number = Number(value);
  return number === number ? number + 0 : null;
}

/** Numbers come before text, text goes by code point, and NULL is last. */
export function compareValues(a: Plain, b: Plain): number {
  if (a === b) return 0;
  if (a === null || b === null) return a === null ? 1 : -1;
  if (typeof a === 'string') return typeof b === 'string' ? compareText(a, b) : 1;
  return typeof b === 'string' || a < b ? -1 : a > b ? 1 : 0;
}

/** The same for equal values only. */
export const identityOf = (value: Plain): string => (typeof value === 'string' ? JSON.stringify(value) : String(value));
