import { pathText } from '../../compiler/check/names.ts';
import type { Path } from '../../grammar/syntax.ts';

/** A name as a policy must spell it after `from`. */
export const spelled = (name: string): string =>
  /^[\p{L}_][\p{L}\p{N}_]*$/u.test(name) ? name : `"${name.replaceAll('"', '""')}"`;

export const spelledPath = (path: Path): string => path.map((step) => spelled(String(step))).join('.');

/** Reads a path from a command line, where a name needs quotes only to keep a dot or a bracket in it. */
export function parsePath(text: string): Path {
  const steps = text.matchAll(/\[(\d+)\]|"([^"]*)"|`([^`]*)`|(?:(?!\[\d+\])[^.])+/g);
  return [...steps].map(([bare, index, quoted, ticked]) => (index ? Number(index) : (quoted ?? ticked ?? bare)));
}

export type Getter = (record: object) => unknown;

/** Reads the value at `path`, or else under its flat name. Undefined where a record has neither. */
export function getter(path: Path): Getter {
  const flat = pathText(path);
  const own = (value: unknown, step: string | number): unknown =>
    typeof value === 'object' &&
    value !== null &&
    Array.isArray(value) === (typeof step === 'number') &&
    Object.hasOwn(value, step)
      ? (value as Record<string | number, unknown>)[step]
      : undefined;
  if (path.length === 1) return (record) => own(record, flat);
  return (record) => path.reduce(own, record) ?? own(record, flat);
}
