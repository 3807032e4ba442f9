// Reads the start of a file, to learn its format and columns and to guess their types.
import { placeOf, recordText, type Batch } from '../../../input/batch.ts';
import { splitText } from '../../../input/csv/records.ts';
import { retrying } from '../../../input/faults.ts';
import { parseObject } from '../../../input/json/object.ts';
import { plainValue } from '../../../input/plan.ts';
import { Reader } from '../../../input/reader.ts';
import { HOPELESS_RECORDS } from '../../../load/tally.ts';
import { timesAmong } from '../cells.ts';
import { CsvSurvey } from './csv-survey.ts';
import type { TextFile } from './file.ts';
import { JsonSurvey } from './json-survey.ts';
import { planTable, Report, type Opening, type TextOptions } from './source.ts';

/** Types are guessed from so many records. */
const SURVEYED_RECORDS = 100;
const STEP_BYTES = 16 * 1024;
/** The opening ends after so many bytes, if it has a record. */
const OPENING_BYTES = 4 * 1024 * 1024;

export async function readOpening(file: TextFile, options: TextOptions, report: Report): Promise<Opening> {
  const records: string[] = [];
  const faults = new Report('');
  let start: Opening['start'] | undefined;
  let [count, end, endLine, flushed] = [0, 0, 0, 0];
  const emit = (batch: Batch): void => {
    for (const note of batch.notes) report.remark(note);
    if (batch.count > 0) [start, end, endLine] = [start ?? placeOf(batch, 0), batch.end.offset, batch.end.line];
    count += batch.count;
    faults.count(batch);
    for (let row = 0; row < batch.count && records.length < SURVEYED_RECORDS; row++)
      if (!batch.faults?.has(row)) records.push(recordText(batch, row));
  };
  const reader = new Reader(planTable([], undefined, options), { emit });
  const hasEnough = (): boolean =>
    records.length > 0 ? count >= SURVEYED_RECORDS || flushed > OPENING_BYTES : count >= HOPELESS_RECORDS;
  reading: for await (const chunk of await file.chunks()) {
    for (let from = 0; from < chunk.length; from += STEP_BYTES) {
      await reader.push(chunk.subarray(from, from + STEP_BYTES));
      // A second flush at one place would look at the same bytes again.
      if (reader.place.offset > flushed) await reader.flush();
      flushed = reader.place.offset;
      if (hasEnough()) break reading;
    }
  }
  const isWhole = !hasEnough();
  if (isWhole) await reader.end();
  if (count > 0 && records.length === 0)
    throw faults.hopeless(isWhole ? 'no line can be read' : 'none of its first lines can be read');

  const { state } = reader;
  const { set = [] } = options;
  const csv = state?.format === 'csv' ? state : undefined;
  const survey = csv
    ? new CsvSurvey(csv, set)
    : new JsonSurvey(Object.fromEntries(set.map(([name, value]) => [name, plainValue(value)])));
  for (const record of records) survey.add(record);
  const rows = count - faults.rejected;
  const values = records.flatMap((record): [string, unknown][] =>
    csv
      ? splitText(record, csv.layout.delimiter)!.map((cell, column) => [csv.layout.names[column], cell])
      : Object.entries(parseObject(record.trim())!),
  );
  return {
    format: csv ? 'csv' : 'jsonl',
    survey,
    start: start ?? { offset: Infinity, line: 1 },
    bytesPerRow: start ? (end - start.offset) / count : Infinity,
    likelyRows:
      start && file.isPlain
        ? Math.round((file.lineFeeds(start.offset) * count) / Math.max(1, endLine - start.line))
        : 0,
    allRows: isWhole && rows === records.length ? rows : undefined,
    times: await retrying(() => timesAmong(values)),
  };
}
