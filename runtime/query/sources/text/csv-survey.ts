import { matchColumns } from '../../../input/csv/columns.ts';
import type { CsvState } from '../../../input/csv/csv.ts';
import { narrowestType, readCell } from '../../../input/csv/inferred.ts';
import { currencyOf, MarkSurvey, type Notation } from '../../../input/csv/numbers.ts';
import { splitText } from '../../../input/csv/records.ts';
import { excerpt } from '../../../input/faults.ts';
import type { Guesses, Survey, Typing } from './survey.ts';

/** A column with so many numbers for each word was probably meant to hold numbers. */
const NUMBERS_PER_WORD = 4;
/** A longer cell is a word, and so is its excerpt. */
const LONGEST_EXAMPLE = 1000;
const MOST_EXAMPLES = 32;

/** One example of each way in which a column's cells are written. */
class Examples {
  private readonly byForm = new Map<string, string>();
  numbers = 0;
  words = 0;

  get cells(): string[] {
    return [...this.byForm.values()];
  }

  add(whole: string): void {
    const cell = whole.length > LONGEST_EXAMPLE ? excerpt(whole) : whole;
    const currency = currencyOf(cell);
    const [point, comma] = (['.', ','] as const).map(
      (mark) => readCell(cell, { mark, currency, semicolons: false }).kind,
    );
    if (point === 'empty') return;
    const isWord = point === 'word' && comma === 'word';
    if (isWord) this.words++;
    else if (point !== 'boolean') this.numbers++;
    const form = `${point} ${comma} ${currency}`;
    // More forms than this have two currencies among them, which settles the column.
    if (!this.byForm.has(form) && this.byForm.size < MOST_EXAMPLES) this.byForm.set(form, cell);
  }
}

export class CsvSurvey implements Survey {
  private readonly examples: readonly Examples[];
  private readonly presets: readonly string[];
  private readonly names: readonly string[];
  private first: string[] | undefined;

  constructor(
    private readonly state: CsvState,
    set: readonly (readonly [name: string, value: string])[],
  ) {
    const { names } = state.layout;
    const absent = set.filter(([name]) => !names.some((other) => other.toLowerCase() === name.toLowerCase()));
    this.names = [...names, ...absent.map(([name]) => name)];
    this.presets = absent.map(([, value]) => value);
    this.examples = this.names.map(() => new Examples());
    this.presets.forEach((value, index) => this.examples[names.length + index].add(value));
  }

  add(record: string): void {
    const { delimiter, names } = this.state.layout;
    const cells = splitText(record, delimiter)!.slice(0, names.length);
    this.first ??= cells;
    cells.forEach((cell, column) => this.examples[column].add(cell));
  }

  guess(): Guesses {
    const { layout } = this.state;
    const marks = new MarkSurvey();
    for (const { cells, words } of this.examples) if (words === 0) for (const cell of cells) marks.add(cell);
    const notation = { ...this.state.notation, mark: marks.mark };
    return {
      columns: this.names.flatMap((name, column) =>
        name === '' ? [] : typingOf(name, this.examples[column], notation),
      ),
      nested: () => undefined,
      stateFor: (plan) => ({
        format: 'csv',
        layout: { ...layout, ...matchColumns(plan, layout.names, this.first) },
        notation,
        orders: plan.targets[0].time === 'arrival' ? [] : undefined,
      }),
    };
  }
}

function typingOf(name: string, { cells, numbers, words }: Examples, notation: Notation): Typing {
  const currency = cells.map(currencyOf).find((sign) => sign !== undefined);
  const kinds = cells.map((cell) => readCell(cell, { ...notation, currency }).kind);
  const type = narrowestType(kinds);
  const path = [name];
  if (type) {
    const field = { type: type === 'real' ? 'real' : 'integer', guess: { type, currency } } as const;
    return { path, type: type === 'empty' ? 'any' : type, field, isFinal: false };
  }
  const odd = cells.find((_, index) => kinds[index] === 'word' || kinds[index] === 'ambiguous');
  const cause =
    odd === undefined || numbers < NUMBERS_PER_WORD * words || kinds.includes('code')
      ? undefined
      : kinds[cells.indexOf(odd)] === 'ambiguous' && currencyOf(odd) === currency
        ? 'may have decimals or thousands; save the file without thousands separators'
        : 'is not a number like the others';
  const remark = cause && `the column "${name}" is text, since "${excerpt(odd!)}" ${cause}`;
  return { path, type: 'text', field: { type: 'text' }, isFinal: true, remark };
}
