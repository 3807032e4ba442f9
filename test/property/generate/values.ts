// Values that tend to find faults.
import type { FieldType, Input } from '../../reference/model.ts';

const [MIN, MAX] = [-(2n ** 63n), 2n ** 63n - 1n];

// U+FF5E sorts before the emoji by code point, and after it by UTF-16 unit.
export const TEXTS = [
  ...['a', 'b', '', 'A', 'ab', ' a b ', 'é', 'É', 'ß', '日本語', '😀', '～', 'a😀b', "it's", '"', '\\', '%', '_', 'a%'],
  ...['12', '012', '-3', '12.5', '1e3', '50%', ' 7 ', 'NULL', '$&', '${a}', '*/', '--', '\ta', '\u2028', '__proto__'],
  ...['9007199254740993', '-9223372036854775808', '9223372036854775808'],
];

export const INTEGERS = [
  ...[1n, 0n, 2n, -1n, 3n, -2n, 5n, 7n, 10n, -7n, 100n, 1000n, 2n ** 31n, -(2n ** 31n) - 1n, 2n ** 32n + 1n],
  ...[3037000500n, 2n ** 53n - 1n, 2n ** 53n, 2n ** 53n + 1n, -(2n ** 53n) - 1n, 2n ** 62n, -(2n ** 62n)],
  ...[MAX, MAX - 1n, MIN, MIN + 1n],
];

export const REALS = [
  ...[1, 0, 0.5, -1, 2.5, -2.5, 0.1, 0.2, 0.3, 1 / 3, -0.75, 100, 99.99, 1000, 1e-7, 0.49999999999999994],
  ...[1e9 + 1, 1e9 + 2, 2 ** 52 + 1, 2 ** 53, 2 ** 63, -(2 ** 63), 1e19, 1e60, 1e120, -1e120, 1e-120, 1e-300],
];

/** Usable, though not of the field's own type. Decimal text is exact in binary, as old SQLite builds need. */
export const CONVERTED: Record<FieldType, Input[]> = {
  text: [200, 200n, -0, -5n, 2 ** 53, MAX, MIN, 'line\nbreak'],
  integer: [3, -0, '4', '-4', '5.0', '1e3', '6%', ' 7 ', '+8', 2 ** 60, '9007199254740993', String(MAX), String(MIN)],
  real: [3n, -0, '12.5', '12.5%', '-0.25', '.5', '5.', '1e3', ' 2 ', '-0', MAX, 2n ** 53n + 1n],
};

/** What a field without a type holds besides its usual values. `true`, `false` and `[1]` are JSON where they can be. */
export const DRIFTING: Input[] = ['n/a', '7', '12.5%', 'true', '', 'false', '2.50', '[1]', 0n, 0.25];

export const UNTYPED: Input[] = [
  ...[...DRIFTING, ...TEXTS, ...INTEGERS, ...REALS, ...Object.values(CONVERTED).flat()],
  ...['200', '1', '0', '-', '1e999', '0x10', 'a,b', 'TRUE', 0.0001, 0.00005, 123456.654321, 1e9 + 0.5, 0.1 + 0.2],
];

const BLOB = Buffer.from('12');

export const UNUSABLE: Record<FieldType | 'time', Input[]> = {
  text: [1.5, BLOB, 'a\0b', Infinity, 1e30],
  integer: [
    'n/a',
    0.02,
    '1.5',
    BLOB,
    2 ** 63,
    '9223372036854775808',
    -Infinity,
    '12abc',
    '0x10',
    '%',
    '1%%',
    ' ',
    '1\0',
  ],
  real: ['n/a', Infinity, -Infinity, 1e121, '1e999', BLOB, '1,5', 'NaN', 'Infinity', '1e', '-', '1 2', '1%\0x'],
  time: [
    'soon',
    '60\0',
    '',
    '2021-02-31T00:00:00Z',
    '2021-01-01T25:00:00Z',
    BLOB,
    Infinity,
    9e10,
    -9e10,
    '1600-01-01T00:00:00Z',
  ],
};
