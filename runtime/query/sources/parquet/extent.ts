// The least and greatest value of a column in a row group, as its writer noted them.
import type { SchemaElement, Statistics } from 'hyparquet';
import type { Extent } from '../../../../compiler/plan/bounds.ts';
import type { ColumnType } from '../../table.ts';
import { meaningOf } from './meaning.ts';

/** The library gives reals and decimals a little otherwise than they are read. */
const SLACK = 1e-6;

/** Of every text that starts with the same date. */
export const extentOfDay = (time: string): Extent => ({ low: time.slice(0, 10), high: `${time.slice(0, 10)}~` });

/** It may be wider than the values are. The older `min` and `max` are not used, as writers ordered them differently. */
export function extentOf(element: SchemaElement, wanted: ColumnType, statistics: Statistics = {}): Extent {
  const { type, time } = meaningOf(element, { instants: 'short' });
  if (type !== wanted) return {};
  const isString = element.logical_type?.type === 'STRING' || element.converted_type === 'UTF8';
  const bound = (value: unknown, outward: 1 | -1): Extent['low'] => {
    if (time && value instanceof Date) {
      const day = new Date(Number(value) + outward).toJSON() as string | null;
      return day && /^\d/.test(day) ? extentOfDay(day)[outward > 0 ? 'high' : 'low'] : undefined;
    }
    // A writer may have cut a long text short within a character.
    if (typeof value === 'string') return isString && !value.includes('\uFFFD') ? value : undefined;
    if (type !== 'integer' && type !== 'real') return undefined;
    if (typeof value === 'bigint') return type === 'integer' ? value : undefined;
    if (typeof value !== 'number' || !Number.isFinite(value)) return undefined;
    if (type === 'integer' && Number.isSafeInteger(value)) return value;
    return value + outward * (Math.abs(value) * SLACK + 2 ** -149);
  };
  const [low, high] = [bound(statistics.min_value, -1), bound(statistics.max_value, 1)];
  // A far year has a sign and so sorts first, and a NaN at one end spoils the other.
  return low === undefined || high === undefined ? {} : { low, high };
}
