import type { Aggregate } from './aggregate.ts';
import { count } from './count.ts';
import { distinct } from './distinct.ts';
import { first, last, max, min } from './extremes.ts';
import { percentile } from './percentile.ts';
import { stddev } from './stddev.ts';
import { avg, sum } from './sum.ts';

/** What a rollup shows of each value, in the order of its columns. */
export const ROLLUP_AGGREGATES: readonly Aggregate[] = [sum, avg, min, max, first, last, stddev];
export const ROLLUP_PERCENTILES = ['p50', 'p90', 'p95', 'p99'].map((name) => percentile(name) as Aggregate);

export const AGGREGATES: readonly Aggregate[] = [count, ...ROLLUP_AGGREGATES, distinct, ...ROLLUP_PERCENTILES];

export const aggregateNamed = (name: string): Aggregate | undefined =>
  AGGREGATES.find((aggregate) => aggregate.name === name) ?? percentile(name);

/** What other systems call them, for hints. */
export const AGGREGATE_SYNONYMS = new Map(
  Object.entries({
    maximum: 'max',
    minimum: 'min',
    latest: 'last',
    stdev: 'stddev',
    mean: 'avg',
    average: 'avg',
    median: 'p50',
    total: 'sum',
    unique: 'distinct',
    approx_count_distinct: 'distinct',
    percentile: 'p99',
    quantile: 'p99',
    stddev_samp: 'stddev',
  }),
);
