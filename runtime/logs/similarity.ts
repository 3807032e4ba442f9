// Whether a masked message belongs to a template of its length. A score below 0 says that it does not.
import { hashOf } from '../engine/ids.ts';
import { Kind, kindOf, namesState } from './words.ts';

export const WILDCARD = '<*>';

export const tokensOf = (text: string): string[] => (text === '' ? [] : text.split(' '));

const keyOf = (word: string): string | undefined =>
  word.includes(`=${WILDCARD}`) ? word.slice(0, word.indexOf('=')) : undefined;

/** Whether the message differs from the template in words that are too unlike two values of a variable. */
function areApart(template: readonly string[], message: readonly string[]): boolean {
  const differs = (at: number): boolean => template[at] !== message[at] && template[at] !== WILDCARD;
  return template.some((word, at) => {
    if (!differs(at)) return false;
    const kinds = [kindOf(word), kindOf(message[at])];
    if (keyOf(word) !== keyOf(message[at]) || kinds.includes(Kind.Grammar)) return true;
    if (differs(at - 1) || differs(at + 1)) return kinds.includes(Kind.Telling);
    return !kinds.includes(Kind.Other) && !namesState(template, at) && !namesState(message, at);
  });
}

/**
 * Drain's measure, the share of places where the message has the template's word, must reach `least`. A place that is
 * masked in both says nothing, so it is left out. A template that need not be widened ranks above all that must.
 */
export function similarity(template: readonly string[], message: readonly string[], least: number): number {
  const mostMisses = template.length - Math.floor(least * template.length);
  let same = 0;
  let misses = 0;
  let fits = true;
  for (let at = 0; at < template.length; at++) {
    const word = template[at];
    if (word === message[at]) same += word === WILDCARD ? 0 : 1;
    else if (++misses > mostMisses && !fits) return -1;
    else fits &&= word === WILDCARD;
  }
  const share = misses === 0 ? 1 : same / (same + misses);
  // A template that has been widened must still take the lines that widened it.
  if (fits) return share >= least / 2 ? 1 + share : -1;
  return share < least || areApart(template, message) ? -1 : share;
}

/** Small integers, of which only the wildcard's is 0. */
export const hashesOf = (words: readonly string[]): number[] =>
  words.map((word) => (word === WILDCARD ? 0 : (hashOf(word) >> 2) | 1));

/**
 * False only where `similarity` is below 0, for the template whose hashes start at `from`. Most are, and hashes tell so
 * several times as fast as words.
 */
export function mayBeSimilar(
  hashes: readonly number[],
  from: number,
  message: readonly number[],
  least: number,
): boolean {
  let same = 0;
  let fixed = 0;
  for (let at = 0; at < message.length; at++) {
    const hash = hashes[from + at];
    if (hash === 0) continue;
    fixed++;
    if (hash === message[at]) same++;
  }
  return same === fixed || same / fixed >= least;
}

const NAME = /^[([]?[a-z][a-z_-]*[)\]]?:?$/;
const isName = (word: string): boolean => word === WILDCARD || (NAME.test(word) && kindOf(word) === Kind.Other);

/** Drain tells messages apart by their first word. That would give "alice signed in" a template for each user. */
export const mayStartWithName = (message: readonly string[]): boolean => message.length > 2 && isName(message[0]);

/** For a template that starts with another name. It takes more to match: at most one other word may differ. */
export function twinship(template: readonly string[], message: readonly string[], least: number): number {
  let same = 0;
  let misses = 0;
  for (let at = 1; at < template.length; at++) {
    if (template[at] === WILDCARD) continue;
    if (template[at] === message[at]) same++;
    else if (++misses > 1) return -1;
  }
  const isEnough = same >= 2 + 2 * misses;
  return isEnough && isName(template[0]) ? similarity(template, message, least) : -1;
}
