// Which lines a statistic of a range gets.
import type { Cell, Charts, Series, Statistic } from '../model.ts';
import type { Line, Plot } from './chart.ts';
import { counted, keyText } from './format.ts';

const COLOURS = 8;
const PERCENTILES = { p50: '--series-0', p90: '--series-2', p95: '--series-1', p99: '--series-4' };

export const STATISTICS: Readonly<Record<Statistic, string>> = {
  percentiles: 'Percentiles',
  avg: 'Average',
  sum: 'Sum',
  min: 'Minimum',
  max: 'Maximum',
  last: 'Last',
  change: 'Change in %',
};

export interface Group {
  readonly label: string;
  readonly colour: string;
  readonly series: Series;
}

/** Gives each key a colour, which it keeps for as long as it is shown. */
export class Palette {
  private slots = new Map<Cell, number>();

  groups({ groups, templates }: Charts): Group[] {
    const texts = new Map(templates);
    this.slots = new Map([...this.slots].filter(([known]) => groups.some(({ key }) => key === known)));
    const free = [...Array(COLOURS).keys()].filter((slot) => ![...this.slots.values()].includes(slot));
    const sorted = groups.toSorted((a, b) => keyText(a.key).localeCompare(keyText(b.key), 'en', { numeric: true }));
    return sorted.map(({ key, series }) => {
      if (!this.slots.has(key)) this.slots.set(key, free.shift()!);
      return { label: keyText(texts.get(key) ?? key), colour: `--series-${this.slots.get(key)}`, series };
    });
  }
}

const isWhole = (cell: Cell): boolean => cell === null || typeof cell === 'bigint' || Number.isSafeInteger(cell);

/** Integers stay exact. */
export const sumOf = (cells: readonly Cell[]): number | bigint =>
  cells.every(isWhole)
    ? cells.reduce<bigint>((sum, cell) => sum + BigInt(cell ?? 0), 0n)
    : cells.reduce<number>((sum, cell) => sum + Number(cell), 0);

function remainder(total: Cell, parts: readonly Cell[]): Cell {
  if (total === null) return null;
  const shown = sumOf(parts);
  if (typeof shown === 'bigint' && isWhole(total)) return BigInt(total) - shown;
  const rest = Number(total) - Number(shown);
  return Math.abs(rest) < 1e-12 * Math.abs(Number(total)) ? 0 : rest;
}

function linesOf(
  { total }: Charts,
  groups: readonly Group[],
  label: string,
  values: (series: Series) => readonly Cell[],
): Line[] {
  if (groups.length === 0) return [{ label, colour: '--series-0', values: values(total) }];
  return groups.map(({ series, ...group }) => ({ ...group, values: values(series) }));
}

/** What adds up is stacked, with the keys that are not shown on top. */
export function totalsPlot(charts: Charts, groups: readonly Group[], label: string, column: string): Plot {
  const lines = linesOf(charts, groups, label, (series) => series[column]);
  if (charts.hasMoreGroups) {
    const values = charts.total[column].map((total, step) =>
      remainder(
        total,
        lines.map((line) => line.values[step]),
      ),
    );
    lines.push({ label: 'all others', colour: '--others', values });
  }
  return {
    edges: charts.edges,
    lines,
    isStacked: lines.every(({ values }) => values.every((cell) => Number(cell) >= 0)),
  };
}

export function valuePlot(charts: Charts, groups: readonly Group[], value: string, statistic: Statistic): Plot {
  const { edges, total } = charts;
  if (statistic === 'sum') return totalsPlot(charts, groups, 'sum', `${value}_sum`);
  if (statistic === 'percentiles') {
    const lines = Object.entries(PERCENTILES).map(([label, colour]) => ({
      label,
      colour,
      values: total[`${value}_${label}`],
    }));
    return { edges, lines };
  }
  if (statistic !== 'change')
    return { edges, lines: linesOf(charts, groups, statistic, (series) => series[`${value}_${statistic}`]) };
  const changes = (series: Series): Cell[] => {
    const first = Number(series[`${value}_first`].find((cell) => cell !== null));
    return series[`${value}_last`].map((last) =>
      last === null || !first ? null : (Number(last) - first) / Math.abs(first),
    );
  };
  return { edges, lines: linesOf(charts, groups, 'change', changes), isPercent: true };
}

export const anomalyMarks = ({ total }: Charts): Plot['marks'] =>
  total.anomalies.flatMap((count, step) =>
    count ? { step, label: counted(Number(count), 'anomaly', 'anomalies') } : [],
  );
