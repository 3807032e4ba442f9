// Each aggregate, recounted from all of its events, with no more slack than rounding or an estimate needs.
import { around, type Expected } from './expected.ts';
import { compare, isLogarithm } from './expression.ts';
import { fitsInteger } from './inputs.ts';
import type { Counted, Field, Value } from './model.ts';

type Numeric = bigint | number;

const LOGARITHM_ERROR = 8 * Number.EPSILON;
/** The square of a smaller deviation is zero in a double. */
const SMALLEST_DEVIATION = 1e-150;

const total = (numbers: number[]): number => numbers.reduce((sum, number) => sum + number, 0);
const integerTotal = (integers: bigint[]): bigint => integers.reduce((sum, integer) => sum + integer, 0n);

/** One of the field's own values, as a view should show it. */
export function shown(field: Field, value: Value): Expected {
  if (typeof value !== 'number') return value;
  if (isLogarithm(field.expr)) return around(value, Math.abs(value) * LOGARITHM_ERROR);
  return field.type === 'integer' ? around(value, 0) : value;
}

function roundingSlack(values: Numeric[], field: Field): number {
  const relative = values.length * Number.EPSILON + (isLogarithm(field.expr) ? LOGARITHM_ERROR : 0);
  return relative * total(values.map((value) => Math.abs(Number(value))));
}

/** Few enough binary digits add up without rounding, in any order. */
function sumSlack(values: Numeric[], field: Field): number {
  const isShort = (value: Numeric) => Math.abs(Number(value)) < 2 ** 30 && Number.isInteger(Number(value) * 2 ** 8);
  return values.every(isShort) && !isLogarithm(field.expr) ? 0 : roundingSlack(values, field);
}

function sum(values: Numeric[], field: Field): Expected {
  if (values.every((value) => typeof value === 'bigint')) {
    // Whether a running sum overflows depends on its order, unless neither sign can overflow alone.
    const bySign = [values.filter((value) => value > 0), values.filter((value) => value < 0)];
    if (bySign.map(integerTotal).every(fitsInteger)) return integerTotal(values);
  }
  return around(total(values.map(Number)), sumSlack(values, field));
}

function stddev(values: Numeric[], field: Field): Expected {
  if (values.length < 2) return null;
  const shifted = values.map((value) => Number(value) - Number(values[0]));
  const mean = total(shifted) / values.length;
  const deviation = Math.sqrt(total(shifted.map((value) => (value - mean) ** 2)) / (values.length - 1));
  const slack = (4 * roundingSlack(values, field)) / values.length + 1e-12 * deviation + SMALLEST_DEVIATION;
  return { low: Math.max(0, deviation - slack), high: deviation + slack };
}

function percentile(digits: string, sorted: Numeric[], field: Field, accuracy: number): Expected {
  const scale = 10 ** Math.max(2, digits.length);
  const rank = digits === '100' ? sorted.length : Math.max(1, Math.ceil((Number(digits) * sorted.length) / scale));
  const [least, exact, greatest] = [sorted[0], sorted[rank - 1], sorted.at(-1)].map(Number);
  const { low, high } = around(exact, digits === '100' ? 0 : Math.abs(exact) * accuracy * (1 + 1e-9));
  const slack = isLogarithm(field.expr) ? Math.abs(exact) * 2 * LOGARITHM_ERROR : 0;
  return { low: Math.max(low, least) - slack, high: Math.min(high, greatest) + slack };
}

function distinct(values: Value[], accuracy: number): Expected {
  const count = new Set(values).size;
  return count < 2 || accuracy === 0 ? BigInt(count) : { low: Math.max(1, 0.94 * count - 2), high: 1.06 * count };
}

/** `events` are in arrival order. `accuracy` is a fraction, and with 0 nothing is an estimate. */
export function aggregate(name: string, events: Counted[], field: Field | undefined, accuracy: number): Expected {
  if (!field) return BigInt(events.length);
  const values = events
    .toSorted((a, b) => a.micros - b.micros)
    .map((event) => event.fields.get(field.name) as Numeric | null)
    .filter((value) => value !== null);
  if (name === 'count') return BigInt(values.length);
  if (name === 'distinct') return distinct(values, accuracy);
  if (values.length === 0) return null;
  const sorted = values.toSorted(compare);
  switch (name) {
    case 'sum':
      return sum(values, field);
    case 'avg':
      return around(total(values.map(Number)) / values.length, (2 * sumSlack(values, field)) / values.length);
    case 'min':
      return shown(field, sorted[0]);
    case 'max':
      return shown(field, sorted.at(-1)!);
    case 'first':
      return shown(field, values[0]);
    case 'last':
      return shown(field, values.at(-1)!);
    case 'stddev':
      return stddev(values, field);
    default:
      return percentile(name.slice(1), sorted, field, accuracy);
  }
}
