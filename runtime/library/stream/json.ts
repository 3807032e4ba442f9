// JSON in which whole numbers keep every digit: as a bigint within 64 bits, and beyond as text.
import { parse as parseKeepingDigits } from 'lossless-json';
import { findObject, nestsTooDeep, parseObject } from '../../input/json/object.ts';
import { exactly, sourceOf } from '../../input/json/values.ts';

const BEYOND_DOUBLES = /[:,[]\s*-?(?:\d{16}|[\d.]+[eE]\+?\d{3})/;

const parseExactly = (text: string): unknown =>
  parseKeepingDigits(text, null, {
    parseNumber: (spelling) => exactly(Number(spelling), 'any', sourceOf(spelling)),
    onDuplicateKey: ({ newValue }) => newValue,
  });

export const parseJson = (text: string): unknown => (BEYOND_DOUBLES.test(text) ? parseExactly(text) : JSON.parse(text));

/** Undefined unless the line ends in a JSON object. */
export function parseLine(line: string): object | undefined {
  const event = nestsTooDeep(line) ? undefined : parseObject(line);
  return event && BEYOND_DOUBLES.test(line) ? (parseExactly(line.slice(findObject(line))) as object) : event;
}
