// What the stored values of a leaf column stand for.
import { createRequire } from 'node:module';
import type { SchemaElement } from 'hyparquet';
import { DEFAULT_PARSERS, parseFloat16 } from 'hyparquet/src/convert.js';
import type * as Lossless from 'lossless-json';
import { narrow, parseNumber, type Integer } from '../../../../compiler/values/number.ts';
import type { ColumnType } from '../../table.ts';
import { binaryText, type TextPack } from '../cells.ts';
import { dateText, Timestamps, type TimeKind, type TimeStyle } from './times.ts';

export interface Meaning {
  readonly type: ColumnType;
  /** A stored integer comes as a number where that is exact. */
  readonly value: (stored: never) => unknown;
  /** A quicker way to add a text and get its position. */
  readonly pack?: (stored: never, texts: TextPack) => number;
  /** For numbers that are the stored ones over this, which are converted in bulk. */
  readonly divisor?: number;
  /** The stored bytes are the text, if they are UTF-8. */
  readonly isBytes?: boolean;
  /** For dates and timestamps. */
  readonly micros?: (stored: never) => number;
  readonly time?: TimeKind;
}

export interface TimeSettings {
  readonly instants: Exclude<TimeStyle, 'local'>;
  /** Set by a table that knows better than its files whether timestamps are in UTC. It keeps microseconds. */
  readonly isInstant?: boolean;
}

const UNIT_DIGITS = { MILLIS: 3, MICROS: 6, NANOS: 9 };
const MICROS_DIGITS = 6;
const EXACT_POWERS_OF_TEN = 22;
const DIGITS_IN_64_BITS = 18;

export function meaningOf(element: SchemaElement, times: TimeSettings): Meaning {
  const { type, logical_type: logical, converted_type: converted = '' } = element;
  const annotation = logical?.type ?? converted.replace(/_(MILLIS|MICROS)$/, '');
  const digits = logical && 'unit' in logical ? UNIT_DIGITS[logical.unit] : converted.endsWith('MILLIS') ? 3 : 6;
  // The readers have made microseconds of it.
  if (type === 'INT96') return timestamp(MICROS_DIGITS, true, times);
  switch (annotation) {
    case 'DECIMAL':
      return decimal(logical?.type === 'DECIMAL' ? logical : element);
    case 'DATE':
      return {
        type: 'text',
        value: dateText,
        micros: (day: number) => day * 86_400e6,
        time: 'date',
      };
    case 'TIME': {
      const clock = new Timestamps(digits, 'local');
      const value = (ticks: Integer): string =>
        clock.text(ticks).replace('1970-01-01T', '').replace('1970-01-02T00', '24');
      return { type: 'text', value };
    }
    case 'TIMESTAMP':
      return timestamp(digits, logical?.type !== 'TIMESTAMP' || logical.isAdjustedToUTC, times);
    case 'UUID':
      return { type: 'text', value: DEFAULT_PARSERS.uuidFromBytes };
    case 'FLOAT16':
      return { type: 'real', value: parseFloat16 };
    case 'JSON':
      return { type: 'any', value: parseJson };
    case 'GEOMETRY':
    case 'GEOGRAPHY':
      return { type: 'any', value: DEFAULT_PARSERS.geometryFromBytes };
    case 'INTERVAL':
      return { type: 'text', value: intervalText };
  }
  if (type === 'BOOLEAN') return { type: 'boolean', value: (stored: boolean) => stored };
  if (type === 'FLOAT') return { type: 'real', value: shortestFloat };
  if (type === 'DOUBLE') return { type: 'real', value: Number, divisor: 1 };
  if (type !== 'INT32' && type !== 'INT64') return { type: 'text', value: binaryText, isBytes: type === 'BYTE_ARRAY' };
  const isUnsigned = logical?.type === 'INTEGER' ? !logical.isSigned : converted.startsWith('UINT');
  if (!isUnsigned) return { type: 'integer', value: (stored: Integer) => stored, divisor: 1 };
  if (type === 'INT32') return { type: 'integer', value: (stored: number) => stored >>> 0 };
  return { type: 'any', value: (stored: Integer) => (stored < 0 ? BigInt.asUintN(64, BigInt(stored)) : stored) };
}

function timestamp(digits: number, inUtc: boolean, times: TimeSettings): Meaning {
  const isInstant = times.isInstant ?? inUtc;
  const exactMicros = (ticks: Integer): Integer => {
    if (digits === MICROS_DIGITS) return ticks;
    if (digits < MICROS_DIGITS) return Math.abs(Number(ticks)) < 9e12 ? Number(ticks) * 1000 : BigInt(ticks) * 1000n;
    return narrow((BigInt(ticks) - (ticks < 0 ? 999n : 0n)) / 1000n);
  };
  const inMicros = times.isInstant !== undefined;
  const spelling = new Timestamps(inMicros ? MICROS_DIGITS : digits, isInstant ? times.instants : 'local');
  return {
    type: 'text',
    value: (ticks: Integer) => spelling.text(inMicros ? exactMicros(ticks) : ticks),
    pack: (ticks: Integer, texts) => spelling.pack(inMicros ? exactMicros(ticks) : ticks, texts),
    micros: (ticks: Integer) => Number(exactMicros(ticks)),
    time: isInstant ? 'instant' : 'local',
  };
}

/** Whole numbers keep every digit, as text past 64 bits. */
export const decimalType = (precision: number, scale: number): ColumnType =>
  scale > 0 ? 'real' : precision <= DIGITS_IN_64_BITS ? 'integer' : 'any';

function decimal({ precision = 0, scale = 0 }: { precision?: number; scale?: number }): Meaning {
  const divisor = scale <= EXACT_POWERS_OF_TEN ? Number(`1e${scale}`) : undefined;
  const value = (stored: Integer | Uint8Array): Integer => {
    const unscaled = typeof stored === 'object' ? bigEndian(stored) : stored;
    if (scale === 0) return unscaled;
    return typeof unscaled === 'number' && divisor ? unscaled / divisor : Number(`${unscaled}e-${scale}`);
  };
  return { type: decimalType(precision, scale), value, divisor };
}

function bigEndian(bytes: Uint8Array): Integer {
  let number = bytes[0] >= 0x80 ? -1 : 0;
  for (let at = 0; at < bytes.length; at++) number = number * 256 + bytes[at];
  if (Math.abs(number) < 2 ** 52) return number;
  const unsigned = bytes.reduce((sum, byte) => (sum << 8n) | BigInt(byte), 0n);
  return narrow(BigInt.asIntN(8 * bytes.length, unsigned));
}

const POWERS_OF_TEN = Array.from({ length: EXACT_POWERS_OF_TEN + 1 }, (_, power) => Number(`1e${power}`));

/** The shortest decimal that is this 32-bit float, so that 0.1 reads as 0.1 and not as 0.10000000149011612. */
function shortestFloat(float: number): number {
  if (!Number.isFinite(float) || (Number.isInteger(float) && Math.abs(float) < 2 ** 53)) return float;
  const magnitude = Math.floor(Math.log10(Math.abs(float)));
  for (let digits = 6; digits <= 9; digits++) {
    const scale = POWERS_OF_TEN[digits - 1 - magnitude] as number | undefined;
    const decimal = scale ? Math.round(float * scale) / scale : Number(float.toPrecision(digits));
    if (Math.fround(decimal) === float) return decimal;
  }
  return float;
}

function parseJson(bytes: Uint8Array): unknown {
  const text = binaryText(bytes);
  try {
    if (!/\d{16}/.test(text)) return JSON.parse(text);
    const { parse } = createRequire(import.meta.url)('lossless-json') as typeof Lossless;
    return parse(text, null, { parseNumber, onDuplicateKey: ({ newValue }) => newValue });
  } catch {
    return text;
  }
}

function intervalText({ buffer, byteOffset }: Uint8Array): string {
  const view = new DataView(buffer, byteOffset);
  return `P${view.getUint32(0, true)}M${view.getUint32(4, true)}DT${view.getUint32(8, true) / 1000}S`;
}
