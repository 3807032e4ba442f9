import { Failure } from '../errors.ts';
import { decode, isLineEnd } from './bytes.ts';
import type { Format, FormatState, Reading } from './format.ts';
import { findObject, nestsTooDeep, parseObject } from './json/object.ts';

/** The format must show within so many lines that are not empty. */
export const OPENING_LINES = 100;

/** Or within so many bytes, once a line is whole. */
const OPENING_BYTES = 4 * 1024 * 1024;

const NOT_LINES = /^\s*(\[\s*(\{|$)|\{\s*$)/;

/** Works out the format from the input's first lines. Undefined until there are enough of them. */
export async function recognise(reading: Reading): Promise<Format | undefined> {
  const { plan, window } = reading;
  if (plan.logs) return new (await import('../logs/lines.ts')).LogLines(reading, plan.logs);
  const lines = openingLines(reading);
  if (lines.length === 0) return undefined;

  if (plan.format !== 'csv' && NOT_LINES.test(lines[0].text)) {
    throw new Failure(
      'this is one JSON document, but each event must be an object on a line of its own; ' +
        `convert it with: jq -c ${lines[0].text.includes('[') ? "'.[]'" : '.'}`,
    );
  }
  const firstObject = plan.format === 'csv' ? undefined : lines.find(({ text }) => isObject(text));
  const startsLikeJson = plan.format === null && findObject(lines[0].text.trimStart()) === 0;
  if (plan.format !== 'jsonl' && !startsLikeJson && firstObject !== lines[0]) {
    const { openCsv } = await import('./csv/csv.ts');
    const last = window.ended || lines.length === OPENING_LINES || window.end - lines[0].start > OPENING_BYTES;
    const csv = openCsv(reading, firstObject ? { before: firstObject.start, last } : { last });
    if (csv || !firstObject) return csv;
  }
  const { JsonLines } = await import('./json/lines.ts');
  return new JsonLines(reading);
}

/** Goes on with an input whose start another reader has seen. */
export async function continued(reading: Reading, state: FormatState): Promise<Format> {
  return state.format === 'csv'
    ? new (await import('./csv/csv.ts')).Csv(reading, state.layout, state)
    : new (await import('./json/lines.ts')).JsonLines(reading, state);
}

const isObject = (line: string): boolean => !nestsTooDeep(line) && parseObject(line) !== undefined;

function openingLines({ window }: Reading): { start: number; text: string }[] {
  const lines = [];
  for (let start = window.at; start < window.complete && lines.length < OPENING_LINES; start++) {
    if (isLineEnd(window.bytes[start])) continue;
    const end = window.lineEnd(start);
    const text = decode(window.bytes, start, end);
    if (text.trim() !== '') lines.push({ start, text });
    start = end;
  }
  return lines;
}
