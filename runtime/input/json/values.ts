// What a JSON value becomes in a cell.
import type * as Lossless from 'lossless-json';
import type { FieldType } from '../../../compiler/policy.ts';
import { LARGEST_REAL, parseNumber } from '../../../compiler/values/number.ts';
import { NotLoaded } from '../faults.ts';
import type { Getter } from '../paths.ts';

/** Where a value was parsed from, for what `JSON.parse` may have lost of it. */
export interface Source {
  /** Of a number. */
  spelling(): string | undefined;
  /** Of an array or an object, with its numbers as they were written. */
  json(): string | undefined;
}

/** A number comes as its spelling where the type keeps more than a double does. */
export function exactly(value: unknown, type: FieldType, source: Source): unknown {
  if (typeof value === 'boolean' && type === 'text') return String(value);
  if (typeof value !== 'number' || type === 'real' || (type !== 'text' && !isLarge(value))) return value;
  const spelling = source.spelling();
  if (spelling === undefined || type !== 'any') return spelling ?? value;
  const number = parseNumber(spelling)!;
  return typeof number === 'bigint' || (/[.eE]/.test(spelling) && Math.abs(number) <= LARGEST_REAL) ? number : spelling;
}

const isLarge = (number: number): boolean => Math.abs(number) > Number.MAX_SAFE_INTEGER;

const holdsLargeNumber = (value: unknown): boolean =>
  typeof value === 'number'
    ? isLarge(value)
    : typeof value === 'object' && Object.values(value ?? {}).some(holdsLargeNumber);

export const jsonOf = (value: object, source: Source): string =>
  (holdsLargeNumber(value) && source.json()) || JSON.stringify(value);

let lossless: typeof Lossless | undefined;

export const loadLossless = (): Promise<unknown> => import('lossless-json').then((module) => (lossless = module));

/** Parses `text` again, keeping digits, when that is first asked for. The sources may throw `NotLoaded`. */
export function sourcesIn(text: string): (get: Getter) => Source {
  let parsed: unknown;
  const exact = (get: Getter): unknown => {
    if (!lossless) throw new NotLoaded(loadLossless());
    return get((parsed ??= lossless.parse(text, null, { onDuplicateKey: ({ newValue }) => newValue })) as object);
  };
  return (get) => ({
    spelling: () => (exact(get) as Partial<Lossless.LosslessNumber> | undefined)?.value,
    json() {
      const value = exact(get);
      return lossless!.stringify(value);
    },
  });
}

/** The source of a value that is all of `text`. */
export const sourceOf = (text: string): Source => ({
  spelling: () => text,
  json: () => sourcesIn(text)((value) => value).json(),
});
