// Line charts in Braille characters, each of which has 2 by 4 dots.
import { counted, printable } from '../terminal.ts';

/** The bit of each dot, by its column and row within a character. */
const DOTS = [
  [0x01, 0x02, 0x04, 0x40],
  [0x08, 0x10, 0x20, 0x80],
];
const BRAILLE = 0x2800;

const LABEL_WIDTH = 10;
const NARROWEST = 20;
const MOST_SERIES = 20;
/** The charts share about so many lines. */
const LINES = 14;
const FEWEST_LINES = 3;

/** What falls into one column of dots. */
interface Bin {
  low: number;
  high: number;
  readonly first: number;
  last: number;
  /** The column that a line comes from, unless there is a gap before this one. */
  readonly after: number | undefined;
}

interface Series {
  readonly bins: (Bin | undefined)[];
  lastColumn: number;
  reached: number;
}

export interface Point {
  readonly series: string;
  /** The point stands for this span. A line joins it to one that ends where it starts. */
  readonly from: number;
  readonly to: number;
  readonly value: number;
}

function label(value: number): string {
  const text = String(Number(value.toPrecision(6)));
  return text.length <= LABEL_WIDTH ? text : value.toExponential(2);
}

/** Holds a few numbers for each column, however many points it is given. They must come in the order of time. */
export class Plot {
  private readonly series = new Map<string, Series>();
  private readonly leftOut = new Set<string>();
  private readonly width: number;

  constructor(
    private readonly from: number,
    private readonly to: number,
    screenWidth: number,
  ) {
    this.width = Math.max(NARROWEST, screenWidth - LABEL_WIDTH - 3);
  }

  add({ series: name, from, to, value }: Point): void {
    let series = this.series.get(name);
    if (!series && this.series.size === MOST_SERIES) return void this.leftOut.add(name);
    if (!series) this.series.set(name, (series = { bins: [], lastColumn: 0, reached: NaN }));
    const column = Math.floor((((from + to) / 2 - this.from) / (this.to - this.from)) * 2 * this.width);
    const after = series.reached === from ? series.lastColumn : undefined;
    const bin = (series.bins[column] ??= { low: value, high: value, first: value, last: value, after });
    [bin.low, bin.high, bin.last] = [Math.min(bin.low, value), Math.max(bin.high, value), value];
    [series.lastColumn, series.reached] = [column, to];
  }

  get note(): string | undefined {
    if (this.series.size === 0) return 'there is nothing to draw';
    const { size } = this.leftOut;
    return size > 0
      ? `${counted(size, 'more group')} ${size === 1 ? 'is' : 'are'} not drawn; pick some with --where`
      : undefined;
  }

  /** A chart for each series, with its own scale, above one axis of time. */
  lines(start: string, end: string): string[] {
    if (this.series.size === 0) return [];
    const height = Math.max(FEWEST_LINES, Math.floor(LINES / this.series.size));
    const margin = ' '.repeat(LABEL_WIDTH);
    return [
      ...[...this.series].flatMap(([name, { bins }]) => [printable(name), ...this.chart(bins, height)]),
      `${margin} └${'─'.repeat(this.width)}`,
      `${margin}  ${start} ${end.padStart(this.width - start.length - 1)}`,
    ];
  }

  private chart(bins: Series['bins'], height: number): string[] {
    const filled = bins.filter((bin) => bin !== undefined);
    const [low, high] = [Math.min(...filled.map((bin) => bin.low)), Math.max(...filled.map((bin) => bin.high))];
    const rowOf = (value: number): number =>
      Math.round((high === low ? 1 : (high - value) / (high - low)) * (4 * height - 1));
    const cells = Array.from({ length: height }, () => new Uint8Array(this.width));
    const stroke = (column: number, a: number, b: number): void => {
      for (let row = rowOf(Math.max(a, b)); row <= rowOf(Math.min(a, b)); row++)
        cells[row >> 2][column >> 1] |= DOTS[column & 1][row & 3];
    };
    bins.forEach((bin, column) => {
      const { low, high, first, after } = bin!;
      stroke(column, low, high);
      if (after === undefined) return;
      const { last } = bins[after]!;
      const at = (between: number): number =>
        between === column ? first : last + ((first - last) * (between - after)) / (column - after);
      for (let between = after + 1; between <= column; between++) stroke(between, at(between - 1), at(between));
    });
    return cells.map((row, index) => {
      const tick = index === height - 1 ? label(low) : index === 0 && high > low ? label(high) : '';
      const drawn = Array.from(row, (dots) => (dots === 0 ? ' ' : String.fromCharCode(BRAILLE + dots))).join('');
      return `${tick.padStart(LABEL_WIDTH)} ${tick ? '┤' : '│'}${drawn}`.trimEnd();
    });
  }
}
