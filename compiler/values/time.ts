// What counts as a time, in JavaScript and in SQL. Both give whole microseconds since 1970.
import { hasNulSql, parseNumber } from './number.ts';
import { DIAL_SQL, dialOf, isUtc, UTC, type Zone } from './zone.ts';

export const MICROS = 1_000_000;

/** Microseconds between these are exact in a double. */
export const EARLIEST_TIME = Date.UTC(1700, 0, 1) * 1000;
export const LATEST_TIME = Date.UTC(2250, 0, 1) * 1000;

export const TIME_FORMS = 'ISO 8601 or an epoch number, in the years 1700 to 2249';

/** Epoch numbers below each magnitude count in units of so many microseconds; larger ones are nanoseconds. */
const SECONDS_BELOW = 1e11;
const MILLIS_BELOW = 1e14;
const MICROS_BELOW = 1e17;

const inRange = (micros: number): number | undefined =>
  micros >= EARLIEST_TIME && micros < LATEST_TIME ? micros : undefined;

export function epochToTime(epoch: number | bigint): number | undefined {
  const size = Math.abs(Number(epoch));
  if (size < MICROS_BELOW) {
    const unit = size < SECONDS_BELOW ? MICROS : size < MILLIS_BELOW ? 1000 : 1;
    const whole = Math.floor(Number(epoch));
    return inRange(whole * unit + Math.floor((Number(epoch) - whole) * unit + 0.5));
  }
  if (!(size < 2 ** 63)) return undefined;
  const nanos = BigInt(epoch);
  return inRange(Number(nanos / 1000n) - (nanos % 1000n < 0n ? 1 : 0));
}

const ISO_TIME =
  /^ *(\d{4})-(\d\d)-(\d\d)(?:[T ](\d\d):(\d\d)(?::(\d\d)(?:[.,](\d+))?)? *(Z|UTC|([+-])(\d\d)(?::?(\d\d))?)?)? *$/i;

/** The instant of a local time. One that happens twice is the earlier, and a skipped one moves forward. */
export const fromLocal = (micros: number, zone: Zone): number =>
  micros - dialOf(zone).offsetFor(Math.floor(micros / MICROS)) * MICROS;

function isoToTime(text: string, zone: Zone): number | undefined {
  const parts = ISO_TIME.exec(text);
  if (!parts) return undefined;
  const [, year, month, day, hour, minute, second, , , , offsetHours, offsetMinutes] = parts.map((part) =>
    Number(part ?? 0),
  );
  const date = new Date(Date.UTC(year, month - 1, day));
  if (date.getUTCFullYear() !== year || date.getUTCMonth() !== month - 1) return undefined;
  if (hour > 23 || minute > 59 || second > 59 || offsetHours > 23 || offsetMinutes > 59) return undefined;
  const offset = (parts[9] === '-' ? -1 : 1) * (offsetHours * 60 + offsetMinutes);
  const fraction = Number((parts[7] ?? '').slice(0, 6).padEnd(6, '0'));
  const time = date.getTime() * 1000 + ((hour * 60 + minute - offset) * 60 + second) * MICROS + fraction;
  return inRange(parts[8] === undefined ? fromLocal(time, zone) : time);
}

/** Undefined where `value` is unusable as a time. A `Date` is taken too. The zone is for text without an offset. */
export function toTime(value: unknown, zone = UTC): number | undefined {
  if (typeof value === 'number' || typeof value === 'bigint') return epochToTime(value);
  if (typeof value !== 'string') {
    return Object.prototype.toString.call(value) === '[object Date]' ? inRange(Number(value) * 1000) : undefined;
  }
  const epoch = parseNumber(value);
  return epoch === undefined ? isoToTime(value, zone) : epochToTime(epoch);
}

// The Julian day is only good to about 40 microseconds, and SQLite reads the clock in milliseconds.
export const NOW_SQL = `CAST((julianday('now') - 2440587.5) * 86400000 + 0.5 AS INTEGER) * 1000`;

const epochSql = (x: string): string => `(
  SELECT CASE
    WHEN unit IS NULL THEN CAST(n AS INTEGER) / 1000 - (n % 1000 < 0)
    ELSE CAST(floor(n) AS INTEGER) * unit + CAST((n - floor(n)) * unit + 0.5 AS INTEGER) END
  FROM (SELECT n, CASE WHEN abs(n * 1.0) < ${SECONDS_BELOW} THEN ${MICROS} WHEN abs(n * 1.0) < ${MILLIS_BELOW} THEN 1000
                       WHEN abs(n * 1.0) < ${MICROS_BELOW} THEN 1 END AS unit
        FROM (SELECT CAST(${x} AS NUMERIC) AS n)))`;

const AS_WRITTEN_SQL = `strftime('%s', day) + substr(clock, 2, 2) * 3600 + substr(clock, 5, 2) * 60 + substr(clock, 8, 2)`;
const STATED_OFFSET_SQL = `iif(zone GLOB '-*', -60, 60) * (substr(zone, 2, 2) * 60 + iif(length(zone) > 3, substr(zone, -2), 0))`;

// SQLite's own parser rounds fractions, takes 31 February and refuses +0200, so it only sees the checked date.
const isoSql = (x: string, zone: Zone): string => `(
  WITH iso AS (SELECT upper(trim(${x})) AS t),
    head AS (SELECT t, CASE WHEN length(t) = 10 THEN 10 WHEN substr(t, 17, 1) = ':' THEN 19 ELSE 16 END AS size FROM iso),
    split AS (SELECT substr(t, 1, 10) AS day, substr(t, 11, size - 10) AS clock, substr(t, size + 1) AS rest, size FROM head),
    tail AS (SELECT *, iif(size = 19 AND rest GLOB '[.,][0-9]*', ltrim(substr(rest, 2), '0123456789'), rest) AS zone
             FROM split LIMIT -1 OFFSET 0),
    parts AS (SELECT day, clock || substr(' 00:00:00', length(clock) + 1) AS clock, ltrim(zone) AS zone,
                     substr(rest, 2, max(length(rest) - length(zone) - 1, 0)) AS fraction
              FROM tail WHERE length(clock) IN (0, 6, 9) AND length(day || clock) = size LIMIT -1 OFFSET 0)
  SELECT (${AS_WRITTEN_SQL}
          - ${isUtc(zone) ? STATED_OFFSET_SQL : `iif(zone = '', ${DIAL_SQL.offsetFor('written')},\n            ${STATED_OFFSET_SQL})`}) * ${MICROS}
         + substr(fraction || '000000', 1, 6)
  FROM ${isUtc(zone) ? 'parts' : `(SELECT *, ${AS_WRITTEN_SQL} AS written FROM parts)`}
  WHERE day GLOB '[12][0-9][0-9][0-9]-[01][0-9]-[0-3][0-9]' AND date(day, '+0 days') = day
    AND clock GLOB '[T ][0-2][0-9]:[0-5][0-9]:[0-5][0-9]' AND substr(clock, 2, 2) < '24'
    AND (zone IN ('', 'Z', 'UTC') OR substr(zone, 2, 2) < '24' AND (zone GLOB '[+-][0-2][0-9]'
      OR zone GLOB '[+-][0-2][0-9][0-5][0-9]' OR zone GLOB '[+-][0-2][0-9]:[0-5][0-9]')))`;

const indented = (sql: string): string => sql.replaceAll('\n', '\n  ');

/** NULL where `x` is no time; the caller checks the range. A NULL is stamped now. */
export const toTimeSql = (x: string, zone = UTC): string => `CASE
  WHEN ${x} BETWEEN 0 AND ${SECONDS_BELOW - 1} AND ${x} = CAST(${x} AS INTEGER) THEN CAST(${x} AS INTEGER) * ${MICROS}
  WHEN ${x} IS NULL THEN ${NOW_SQL}
  WHEN ${x} > '' AND ${hasNulSql(x)} THEN NULL
  WHEN ${x} = CAST(${x} AS NUMERIC) THEN ${indented(epochSql(x))}
  WHEN typeof(${x}) = 'text' THEN ${indented(isoSql(x, zone))}
END`;
