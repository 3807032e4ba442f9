// Finds the delimiter and header of CSV whose names nobody knows yet, by the shape of its first records.
import { Failure } from '../../errors.ts';
import { excerpt } from '../faults.ts';
import { isDateAlone } from '../times.ts';
import { folded } from './columns.ts';
import { isDatum, type Candidate } from './layout.ts';
import { looksLikeNumber } from './numbers.ts';

/** How far a record's cells reach, without the empty ones at its end. */
const reach = ({ cells }: Candidate): number => cells.findLastIndex((cell) => cell !== '') + 1;
export const filled = ({ cells }: Candidate): number => cells.filter((cell) => cell !== '').length;
const isValue = (cell: string): boolean => looksLikeNumber(cell) || isDatum(cell);

/** The records under one delimiter, and the number of cells that most of them have. */
interface Split {
  readonly records: readonly Candidate[];
  readonly width: number;
  readonly agreeing: number;
}

function splitsOf(candidates: readonly Candidate[]): Split[] {
  return [...new Set(candidates.map(({ delimiter }) => delimiter))].map((delimiter) => {
    const records = candidates.filter((record) => record.delimiter === delimiter);
    const counts = new Map<number, number>();
    for (const { cells } of records) counts.set(cells.length, (counts.get(cells.length) ?? 0) + 1);
    const [[width, agreeing]] = [...counts].sort((a, b) => b[1] - a[1] || b[0] - a[0]);
    return { records, width, agreeing };
  });
}

/** The header, and the records under it. Undefined if there are no records. */
export function findTable(candidates: readonly Candidate[]): readonly Candidate[] | undefined {
  const tables = splitsOf(candidates).map((split) => ({ ...split, records: fromHeaderOn(split) }));
  // Decimal commas split the rows of a file with semicolons evenly, but not its header.
  const hasWords = ({ records, width }: Split): number => Number(width > 1 && !records[0].cells.some(isValue));
  const weight = ({ width, agreeing }: Split): number => (width > 1 ? agreeing : 0);
  const most = Math.max(...tables.map(weight));
  const likely = tables.filter((table) => 2 * weight(table) >= most);
  // A list in a cell can split the rows evenly too, but leaves the header above them.
  const startOf = ({ records }: Split): number => records[0].start;
  likely.sort(
    (a, b) => hasWords(b) - hasWords(a) || startOf(a) - startOf(b) || weight(b) - weight(a) || b.width - a.width,
  );
  return likely.at(0)?.records;
}

/** A title fills few cells, even where a spreadsheet has padded it to the table's width. */
function fromHeaderOn({ records, width }: Split): readonly Candidate[] {
  if (width === 1 && records.length > 3) return records;
  const middle = (measure: (record: Candidate) => number): number =>
    records.map(measure).sort((a, b) => a - b)[records.length >> 1];
  const [usualReach, usualFill] = [middle(reach), middle(filled)];
  const widest = Math.max(...records.map(filled));
  const spans = (record: Candidate): boolean =>
    filled(record) === widest ||
    (reach(record) >= Math.min(usualReach, width) && 2 * filled(record) > usualFill && filled(record) > 1) ||
    // The first column of a data frame has no name.
    (record.cells[0] === '' && record.cells.length === width && filled(record) === width - 1);
  const start = records.findIndex(spans);
  // Fewer names than cells under them make a header with bad rows, unless a likelier header follows.
  return records.slice(
    records[start].cells.some(isValue) && !records[0].cells.some(isValue) && !isHeader(records.slice(start))
      ? 0
      : start,
  );
}

const isPeriod = (cell: string): boolean => /^(?:19|20)\d\d$/.test(cell) || isDateAlone(cell);

/** Names are words, or else stand over columns of values, or are a run of years or dates. */
function isHeader([{ cells }, ...rows]: readonly Candidate[]): boolean {
  const values = cells.filter(isValue);
  const isOverValues = (cell: string, column: number): boolean =>
    cell !== '' && !isValue(cell) && rows.length > 0 && rows.every((row) => isValue(row.cells[column] ?? ''));
  return (
    values.length === 0 ||
    cells.some(isOverValues) ||
    (values.length > 1 && values.every(isPeriod) && !isValue(cells[0]))
  );
}

/** Each is different. A column that has values and no name is named by its place. */
export function namesOf(table: readonly Candidate[]): string[] {
  const [{ cells }, ...rows] = table;
  if (!isHeader(table)) {
    throw new Failure(
      `the first row holds values, not names: ${excerpt(cells.join(String.fromCharCode(table[0].delimiter)))}\n` +
        '  name the columns with --columns; if that row is the header, give the same names',
    );
  }
  return distinctNames(
    cells.map((name, column) => name || (rows.some((row) => row.cells[column]) ? `column${column + 1}` : '')),
  );
}

function distinctNames(names: readonly string[]): string[] {
  const taken = new Set(names.map(folded));
  const repeats = new Map<string, number>();
  return names.map((name) => {
    let repeat = repeats.get(name) ?? 0;
    if (name === '' || repeat === 0) return (repeats.set(name, 1), name);
    while (taken.has(folded(`${name}_${++repeat}`)));
    repeats.set(name, repeat);
    return `${name}_${repeat}`;
  });
}
