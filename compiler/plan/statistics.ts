// What is known of a column, from a sample of its table's rows.

export type Sampled = string | number | bigint;

export interface ColumnStatistics {
  /** Of all rows, as all shares are. */
  readonly nullShare: number;
  readonly distinct: number;
  /** The most common values, with their shares. */
  readonly common: ReadonlyMap<Sampled, number>;
  /** The sample's values in no order, without NULLs. They stand for the column's range. */
  readonly values: readonly Sampled[];
}

const MOST_COMMON = 64;

/** A value is common if it was seen this many deviations more often than chance would have it. */
const DEVIATIONS = 3;

/** Each of `runs` has the values of some neighbouring rows, of the table's `rows`. */
export function statisticsOf(runs: readonly (readonly (Sampled | null)[])[], rows: number): ColumnStatistics {
  const counts = new Map<Sampled, number>();
  const values: Sampled[] = [];
  // A sorted or clustered column repeats a value row after row, which says nothing of the rows that were not seen.
  const stretches = new Map<Sampled, number>();
  let size = 0;
  for (const run of runs) {
    size += run.length;
    run.forEach((value, index) => {
      if (value === null) return;
      values.push(value);
      counts.set(value, (counts.get(value) ?? 0) + 1);
      if (value !== run[index - 1]) stretches.set(value, (stretches.get(value) ?? 0) + 1);
    });
  }
  const seenShare = Math.min(1, size / Math.max(1, rows));
  let [all, once] = [0, 0];
  for (const count of stretches.values()) {
    all += count;
    if (count === 1) once++;
  }
  // Haas and Stokes' estimator, which is exact for a whole table.
  let distinct = all === 0 ? 0 : (all * counts.size) / (all - once + once * seenShare);
  if (seenShare < 1 && runs.length > 1 && values.every(Number.isInteger)) {
    const numbers = Float64Array.from(values as number[]).sort();
    distinct = Math.min(distinct, numbers[numbers.length - 1] - numbers[0] + 1 || 0);
  }

  const usual = values.length / Math.max(1, counts.size);
  const isAllKnown = counts.size <= MOST_COMMON && (seenShare === 1 || once === 0);
  const common = [...counts]
    .filter(([, count]) => isAllKnown || count > usual + DEVIATIONS * Math.sqrt(usual * (1 - seenShare)))
    .sort((a, b) => b[1] - a[1])
    .slice(0, MOST_COMMON);
  return {
    nullShare: size === 0 ? 0 : 1 - values.length / size,
    distinct,
    common: new Map(common.map(([value, count]) => [value, count / size])),
    values,
  };
}

const sum = (numbers: Iterable<number>): number => [...numbers].reduce((a, b) => a + b, 0);

/** The share of the rows whose value is neither NULL nor common. */
const rareShare = ({ nullShare, common }: ColumnStatistics): number =>
  Math.max(0, 1 - nullShare - sum(common.values()));

const rareCount = ({ distinct, common }: ColumnStatistics): number => Math.max(1, distinct - common.size);

export const shareOfValue = (column: ColumnStatistics, value: Sampled): number =>
  column.common.get(value) ?? rareShare(column) / rareCount(column);

/** The share of all pairs of rows that match, if the column with fewer values has only values of the other. */
export function shareOfMatches(a: ColumnStatistics, b: ColumnStatistics): number {
  const common = new Set([...a.common.keys(), ...b.common.keys()]);
  const [ofA, ofB] = [a, b].map((column) => {
    const rare = rareShare(column) / Math.max(rareCount(column), common.size - column.common.size);
    const shares = [...common].map((value) => column.common.get(value) ?? rare);
    return { shares, rest: Math.max(0, 1 - column.nullShare - sum(shares)) };
  });
  const ofCommon = sum(ofA.shares.map((share, index) => share * ofB.shares[index]));
  return ofCommon + (ofA.rest * ofB.rest) / Math.max(1, a.distinct - common.size, b.distinct - common.size);
}

/** The share of the rows whose value passes a test. */
export const shareWhere = ({ nullShare, values }: ColumnStatistics, test: (value: Sampled) => boolean): number =>
  ((1 - nullShare) * Math.max(0.5, values.filter(test).length)) / Math.max(1, values.length);
