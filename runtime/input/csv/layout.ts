// Finds a CSV input's delimiter and header among its first lines.
import { parseNumber } from '../../../compiler/values/number.ts';
import { Failure } from '../../errors.ts';
import { countLineEnds, decode, isDamaged, TAB } from '../bytes.ts';
import { excerpt, listed, NOT_UTF8, TOO_WIDE } from '../faults.ts';
import type { Reading } from '../format.ts';
import { OPENING_LINES } from '../recognise.ts';
import { isTimeOfDay, looksLikeTime } from '../times.ts';
import { defaultNames, folded, matchColumns, needsDate, type Columns } from './columns.ts';
import { findRecord, sampleRecords, type Sampled } from './records.ts';
import { filled, findTable, namesOf } from './table-layout.ts';

export interface Layout extends Columns {
  readonly delimiter: number;
  /** Where the header is in the window. Null without one. */
  readonly header: Sampled | null;
}

/** The cells of a line that repeats the header. In a table of one column, such a line may as well be a row. */
export const headerOf = ({ isTable }: Reading['plan'], { header, names }: Layout): readonly string[] =>
  isTable && header && names.length === 1 ? [] : (header?.cells ?? names);

/** How far to look: only at what comes `before` a line of JSON, or at everything, maybe for the `last` time. */
export interface Search {
  readonly before?: number;
  readonly last?: boolean;
}

const DELIMITERS = [...',;\t|'].map((delimiter) => delimiter.charCodeAt(0));

export interface Candidate extends Sampled {
  readonly delimiter: number;
  /** The cells of the next two records, as far as they have come. */
  readonly following: readonly (readonly string[])[];
}

/** Undefined while more lines are needed. Throws a `Failure` once it is clear that none would help. */
export function findLayout(reading: Reading, search: Search): Layout | undefined {
  const { plan } = reading;
  const candidates = openingRecords(reading, (plan.isTable ? undefined : search.before) ?? reading.window.complete);
  if (!plan.columns && search.before === undefined) refuseIfTooWide(reading);
  if (plan.columns) return statedLayout(reading, plan.columns, candidates, search);

  if (plan.isTable) return search.last || search.before ? tableLayout(reading, candidates, search) : undefined;

  const order = defaultNames(plan);
  const unnamed = order && matchColumns(plan, order);
  let best: Layout | undefined;
  let rowsUnderBest = 0;
  for (const candidate of candidates) {
    const { cells, delimiter, following } = candidate;
    const columns = matchColumns(plan, cells, following.at(0));
    if (!plan.declared && columns.named === 0 && !mayBeHeader(candidate, candidates)) continue;
    const layout = { ...columns, delimiter, header: candidate };
    const wordsOnly = !cells.some(isDatum);
    const isRow = (other: readonly string[]): boolean => other.length === cells.length && other.some(isDatum);
    const rows = following.length > 0 && isRow(following[0]) ? following.filter(isRow).length : 0;
    if (!columns.problem && (columns.named > 0 || (wordsOnly && rows > 0))) return layout;
    if (unnamed && rowsUnderBest === 0 && fits(reading, unnamed, cells)) {
      const notes = [`there is no header, so the columns are read as ${listed(order)}`];
      return { ...unnamed, notes, delimiter, header: null };
    }
    const plausible = columns.named > 0 || (wordsOnly && rows > 0 && cells.length > 1);
    if (plausible && (!best || columns.named > best.named)) [best, rowsUnderBest] = [layout, rows];
  }
  // A title can look like a header, so one without a known name needs more rows under it to be sure.
  const sure = rowsUnderBest >= (best?.named ? 1 : 2);
  if (search.before !== undefined || !(search.last || sure)) return undefined;
  const table = best || plan.declared ? undefined : tableOfWords(reading, candidates);
  if (table) return table;
  throw refusal(reading, best, order);
}

/** Otherwise a later line would be taken for the header. */
function refuseIfTooWide({ window }: Reading): void {
  if (DELIMITERS.some((delimiter) => findRecord(window, window.at, delimiter).isTooWide))
    throw new Failure(`line ${window.line}: ${TOO_WIDE}`);
}

function tableLayout(reading: Reading, candidates: readonly Candidate[], { before }: Search): Layout | undefined {
  const table = findTable(candidates);
  if (before !== undefined && !(table && startsAbove(table, before))) return undefined;
  if (!table || isBinary(reading, table[0].end)) throw refusal(reading, undefined, undefined);
  const [header] = table;
  if (isDamaged(header.cells.join(), reading.window.bytes, header.start, header.end))
    throw new Failure(`the header: ${NOT_UTF8}`);
  return { ...matchColumns(reading.plan, namesOf(table)), delimiter: header.delimiter, header };
}

/** Whether a table starts above a line that ends in a JSON object. Prose above JSON lines makes none. */
const startsAbove = ([header, row]: readonly Candidate[], before: number): boolean =>
  header.start < before &&
  header.cells.length > 1 &&
  !header.cells.some(isDatum) &&
  row?.cells.length === header.cells.length &&
  !row.cells[0].includes('{');

const isBinary = ({ window }: Reading, to = window.complete): boolean =>
  window.bytes.subarray(window.at, Math.min(to, window.at + 4096)).some((byte) => byte < TAB);

const LONGEST_NAME = 80;

/** With no known name to go by, a header has short words, and more of them than any record above it. */
const mayBeHeader = (candidate: Candidate, all: readonly Candidate[]): boolean =>
  candidate.cells.every((cell) => cell.length <= LONGEST_NAME && !cell.includes('"')) &&
  all.every(
    (other) =>
      other.start >= candidate.start || other.delimiter !== candidate.delimiter || filled(other) < filled(candidate),
  );

/** With no number under it either, the header is the first such record that those after it fit. */
function tableOfWords({ plan }: Reading, candidates: readonly Candidate[]): Layout | undefined {
  const header = candidates.find((candidate) => {
    const { cells, following } = candidate;
    const named = cells.findLastIndex((cell) => cell !== '') + 1;
    const fitsUnder = (row: readonly string[]): boolean => row.length >= named && row.length <= cells.length;
    const isWide = filled(candidate) > 1 || plan.format === 'csv';
    return isWide && !cells.some(isDatum) && following.every(fitsUnder) && mayBeHeader(candidate, candidates);
  });
  const columns = header && matchColumns(plan, header.cells, header.following.at(0));
  return columns && !columns.problem ? { ...columns, delimiter: header.delimiter, header } : undefined;
}

export const isDatum = (cell: string): boolean => parseNumber(cell) !== undefined || looksLikeTime(cell);

/** The first records under each delimiter, in the order of the input, and the split with most cells first. */
function openingRecords({ window }: Reading, to: number): Candidate[] {
  const candidates = DELIMITERS.flatMap((delimiter, index) => {
    const records: Sampled[] = [];
    if (index > 0 && !window.bytes.subarray(window.at, to).includes(delimiter)) return [];
    for (const record of sampleRecords(window, window.at, to, delimiter))
      if (records.push(record) > OPENING_LINES) break;
    return records.map((record, at) => ({
      ...record,
      delimiter,
      following: records.slice(at + 1, at + 3).map(({ cells }) => cells),
    }));
  });
  return candidates.sort((a, b) => a.start - b.start || b.cells.length - a.cells.length);
}

/** Whether a record could be an event under these columns. */
export function fits({ plan }: Reading, { uses, needed }: Columns, cells: readonly string[]): boolean {
  if (cells.length < needed || cells.slice(uses.length).some((cell) => cell !== '')) return false;
  return uses.every((column, index) =>
    column.every((use) => {
      const cell = cells[index] ?? '';
      if (use.kind === 'time')
        return (
          /\d/.test(cell) &&
          (isDatum(cell) || (needsDate(use) && isTimeOfDay(cell)) || hasFormat(plan.targets[use.target].time))
        );
      if (use.kind === 'text' || (use.kind !== 'seq' && plan.targets[use.target].fields[use.field].optional))
        return true;
      return /^[+\-−.,]*\d/.test(cell);
    }),
  );
}

const hasFormat = (time: Reading['plan']['targets'][number]['time']): boolean =>
  time !== 'arrival' && time.format !== null;

function statedLayout(
  { plan }: Reading,
  names: readonly string[],
  candidates: readonly Candidate[],
  { last }: Search,
): Layout | undefined {
  const isEvent = ({ cells }: Candidate): boolean =>
    cells.some((cell, column) => folded(cell) !== folded(names[column] ?? ''));
  const events = candidates.filter(isEvent);
  const example =
    events.find(({ cells }) => cells.length === names.length) ?? events.find(({ cells }) => cells.length > 1);
  if (!example && !last) return undefined;
  const columns = matchColumns(plan, names, example?.cells);
  if (columns.problem) throw new Failure(`--columns does not fit ${askerOf(plan)}: ${columns.problem}`);
  return { ...columns, delimiter: (example ?? candidates.at(0))?.delimiter ?? DELIMITERS[0], header: null };
}

const askerOf = ({ declared }: Reading['plan']): string => (declared ? 'the policy' : 'the query');

function refusal(reading: Reading, best: Layout | undefined, order: readonly string[] | undefined): Failure {
  const { window, plan } = reading;
  const { bytes } = window;
  const opening = decode(bytes, window.at, Math.min(window.complete, window.at + 4096));
  const [firstLine] = /^.*\S.*$/m.exec(opening) ?? [''];
  if (!best?.header && isBinary(reading)) {
    return new Failure('this is not text; export it as CSV or JSON lines, or if it is UTF-16, add --encoding utf-16le');
  }
  if (best?.header) {
    const { start, end } = best.header;
    const damaged = isDamaged(decode(bytes, start, end), bytes, start, end);
    const line = window.line + countLineEnds(bytes, window.at, start);
    return new Failure(
      `line ${line}: the header does not fit ${askerOf(plan)}:\n  ${best.problem}${damaged ? `\n  ${NOT_UTF8}` : ''}`,
    );
  }
  return new Failure(
    `found neither JSON lines nor a CSV header with ${askerOf(plan)}'s fields; the input starts: ${excerpt(firstLine)}\n  ` +
      (order
        ? `without a header the columns must be ${order.join(',')}; name others with --columns`
        : 'without a header, name the columns with --columns'),
  );
}
