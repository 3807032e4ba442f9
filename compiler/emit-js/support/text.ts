// SQLite's text functions, for generated code. Each gives NULL if any argument is NULL.
type Text = string | null;

const ASTRAL = /[\uD800-\uDBFF]/;

/** Code points, by an index that is cheap for text without surrogate pairs. */
const characters = (text: string): string | string[] => (ASTRAL.test(text) ? [...text] : text);

const joined = (part: string | string[]): string => (typeof part === 'string' ? part : part.join(''));

const NOT_ASCII = /[^\0-\x7f]/;

export const lower = (text: Text): Text =>
  text && (NOT_ASCII.test(text) ? text.replace(/[A-Z]+/g, (run) => run.toLowerCase()) : text.toLowerCase());

export const upper = (text: Text): Text => text && text.replace(/[a-z]+/g, (run) => run.toUpperCase());

export const length = (text: Text): number => (text === null ? NaN : characters(text).length);

function trimming(left: boolean, right: boolean) {
  return (text: Text, unwanted: Text = ' '): Text => {
    if (text === null || unwanted === null) return null;
    const all = characters(text);
    let [start, end] = [0, all.length];
    while (left && start < end && unwanted.includes(all[start])) start++;
    while (right && start < end && unwanted.includes(all[end - 1])) end--;
    return joined(all.slice(start, end));
  };
}

export const trim = trimming(true, true);
export const ltrim = trimming(true, false);
export const rtrim = trimming(false, true);

/** Positions start at 1, or count from the end; a negative count takes what comes before. */
export function substr(text: Text, position: number, count = Infinity): Text {
  if (text === null || Number.isNaN(position) || Number.isNaN(count)) return null;
  const all = characters(text);
  const at = position < 0 ? all.length + position : position - 1;
  return joined(all.slice(Math.max(0, Math.min(at, at + count)), Math.max(0, at, at + count)));
}

export function replace(text: Text, old: Text, replacement: Text): Text {
  if (text === null || old === null) return null;
  if (old === '') return text;
  return replacement === null ? null : text.split(old).join(replacement);
}

export function instr(text: Text, sought: Text): number {
  if (text === null || sought === null) return NaN;
  const at = text.indexOf(sought);
  return at < 0 ? 0 : length(text.slice(0, at)) + 1;
}

let lastPattern = '';
/** What lies between its `%`s, unless it has a `_`. */
let lastPieces: string[] | undefined = [''];

function hasPieces(text: string, pieces: readonly string[]): boolean {
  const last = pieces.length - 1;
  if (last === 0) return text === pieces[0];
  if (!text.startsWith(pieces[0])) return false;
  let at = pieces[0].length;
  for (let piece = 1; piece < last; piece++) {
    at = text.indexOf(pieces[piece], at);
    if (at < 0) return false;
    at += pieces[piece].length;
  }
  return text.length - pieces[last].length >= at && text.endsWith(pieces[last]);
}

/** Goes back only to the latest `%`, so no pattern takes more than the product of the two lengths. */
export function like(text: Text, pattern: Text): boolean | null {
  if (text === null || pattern === null) return null;
  if (pattern !== lastPattern) lastPieces = (lastPattern = pattern).includes('_') ? undefined : pattern.split('%');
  if (lastPieces) return hasPieces(text, lastPieces);
  const [have, want] = [characters(text), characters(pattern)];
  let [at, next, wildcard, resume] = [0, 0, -1, 0];
  while (at < have.length) {
    if (want[next] === '%') [wildcard, resume] = [next++, at];
    else if (want[next] === '_' || want[next] === have[at]) [at, next] = [at + 1, next + 1];
    else if (wildcard >= 0) [next, at] = [wildcard + 1, ++resume];
    else return false;
  }
  while (want[next] === '%') next++;
  return next === want.length;
}
