// Everything that an operator's JavaScript form may call.
import { TEXT_MODULUS, TEXT_MULTIPLIER } from '../../ir/hash.ts';
import { type Integer, toInteger, toReal } from '../../values/number.ts';
import { truncate, type Wide } from './integers.ts';

export { monthPlace, monthStart } from '../../values/ruler.ts';
export { mixKey } from '../contract.ts';
export * from './any.ts';
export * from './bits.ts';
export * from './integers.ts';
export * as text from './text.ts';
export * from './time.ts';

/** By code point, as SQLite orders UTF-8; `<` would go by UTF-16 unit. */
export function compareText(a: string | null, b: string | null): number {
  if (a === null || b === null) return NaN;
  let at = 0;
  while (at < a.length && a.charCodeAt(at) === b.charCodeAt(at)) at++;
  return (a.codePointAt(at) ?? -1) - (b.codePointAt(at) ?? -1);
}

type Comparable = Wide | string | null;

export function isIn(x: Comparable, list: readonly Comparable[]): boolean | null {
  if (x === null || x !== x) return null;
  let sawNull = false;
  for (const item of list) {
    if (item === null || item !== item) sawNull = true;
    // Unlike ===, this is exact between a number and a bigint.
    else if (x <= item && x >= item) return true;
  }
  return sawNull ? null : false;
}

export const textToReal = (text: string | null): number => toReal(text) ?? NaN;

export const textToInteger = (text: string | null): Integer => toInteger(text) ?? truncate(textToReal(text));

export function textDigest(text: string | null): number {
  if (text === null) return NaN;
  let digest = 1;
  for (let at = 0; at < text.length; at++) {
    const point = text.codePointAt(at) as number;
    if (point > 0xffff) at++;
    const grown = digest * TEXT_MULTIPLIER + point;
    digest = grown - Math.floor(grown / TEXT_MODULUS) * TEXT_MODULUS;
  }
  return digest;
}
