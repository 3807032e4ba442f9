import { parseNumber, toInteger, toReal } from '../../../compiler/values/number.ts';
import { JsonText } from './results.ts';
import type { Plain } from './values.ts';

/**
 * The top-level fields of a valid JSON object, in its order. JSON.parse would round 64-bit integers and put names such
 * as "404" first.
 */
export function fieldsOf(record: string): Map<string, Plain | JsonText> {
  const fields = new Map<string, Plain | JsonText>();
  let [depth, start, colon] = [0, 0, 0];
  for (let at = 0; at < record.length; at++) {
    const character = record[at];
    if (character === '"') {
      while (++at < record.length && record[at] !== '"') if (record[at] === '\\') at++;
    } else if (character === '{' || character === '[') {
      if (depth++ === 0) start = at + 1;
    } else if (character === ':' && depth === 1) {
      colon = at;
    } else if (character === '}' || character === ']' ? depth-- === 1 : character === ',' && depth === 1) {
      if (colon > start)
        fields.set(JSON.parse(record.slice(start, colon)) as string, valueOf(record.slice(colon + 1, at).trim()));
      start = at + 1;
    }
  }
  return fields;
}

function valueOf(json: string): Plain | JsonText {
  if (json === 'null' || json.startsWith('"')) return JSON.parse(json) as string | null;
  const number = parseNumber(json);
  if (number === undefined) return new JsonText(json);
  // A number that cannot be held keeps its digits as text, as it does in a cell.
  return toInteger(number) ?? (/[.eE]/.test(json) ? toReal(number) : undefined) ?? json;
}
