// Users' regular expressions, matched so that none can take long.
import type { RE2JS } from 're2js';
import { UsageError } from '../errors.ts';
import { NotLoaded } from '../input/faults.ts';

let library: typeof RE2JS | undefined;

export const loadPatterns = (): Promise<unknown> => import('re2js').then((module) => (library = module.RE2JS));

/** May throw `NotLoaded`. */
export function compilePattern(source: string): RE2JS {
  if (!library) throw new NotLoaded(loadPatterns());
  try {
    return library.compile(source, library.DOTALL);
  } catch (error) {
    throw new UsageError(`a regular expression in the policy cannot be used: ${(error as Error).message}`);
  }
}

/** The part of the syntax that RE2 and JavaScript read alike: a boundary, or a set of characters with its count. */
const ATOM =
  /(\\b|\^|\$)|(\\[dw]|\\[^\w\s]|\[\^?(?:\\[dw]|\\[^\w\s]|[^\\[\]])+\]|\\S|[^\\[\]{}()|*+?])(?:([*+?])|\{(\d+)(,\d*)?\})?/y;

const ASCII = Array.from({ length: 129 }, (_, code) => String.fromCharCode(code));

/**
 * Whether JavaScript's matcher, which backtracks, has just one way to go at each place: the pattern is a row of sets,
 * and none whose count is open shares a character with what follows. An attempt then takes linear time.
 */
export function isSinglePath(source: string): boolean {
  if (!/^[ -~]+$/.test(source)) return false;
  let open: string[] = [];
  for (ATOM.lastIndex = 0; ATOM.lastIndex < source.length;) {
    const [, boundary, set, sign, least, range] = ATOM.exec(source) ?? [];
    if (boundary) continue;
    if (set === undefined) return false;
    const members = ASCII.filter((character) => new RegExp(set, 's').test(character));
    if (members.some((member) => open.includes(member))) return false;
    const mayBeEmpty = sign === '*' || sign === '?' || Number(least) === 0;
    open = [...(mayBeEmpty ? open : []), ...(sign || range ? members : [])];
  }
  return true;
}

const NOT_PRINTABLE_ASCII = /[^ -~]/;

/** A function that replaces every match which is not empty. May throw `NotLoaded`. */
export function replacer(source: string, replacement: string): (text: string) => string {
  const replace = (match: string): string => match && replacement;
  const native = isSinglePath(source) ? new RegExp(source, 'g') : undefined;
  // Only these sets can match other characters, which the two matchers count and class differently.
  const readsAlike = !/\\S|\[\^|(?<!\\)\./.test(source);
  const pattern = native && readsAlike ? undefined : compilePattern(source);
  return (text) =>
    native && (readsAlike || !NOT_PRINTABLE_ASCII.test(text))
      ? text.replace(native, replace)
      : pattern!.matcher(text).replaceAll(replace);
}
