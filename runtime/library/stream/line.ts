import { parse as parseKeepingDigits } from 'lossless-json';
import { parseNumber } from '../../../compiler/values/number.ts';
import { findObject, nestsTooDeep, parseObject } from '../../input/json/object.ts';

const LONG_DIGITS = /[:,[]\s*-?\d{16}/;

/** Whole numbers keep every digit: as a bigint within 64 bits, and beyond as text. */
function exactNumber(digits: string): unknown {
  const number = parseNumber(digits)!;
  return typeof number === 'bigint' || Number.isSafeInteger(number) || /[.eE]/.test(digits) ? number : digits;
}

/** Undefined unless the line ends in a JSON object. */
export function parseLine(line: string): object | undefined {
  const event = nestsTooDeep(line) ? undefined : parseObject(line);
  if (!event || !LONG_DIGITS.test(line)) return event;
  return parseKeepingDigits(line.slice(findObject(line)), null, {
    parseNumber: exactNumber,
    onDuplicateKey: ({ newValue }) => newValue,
  }) as object;
}
