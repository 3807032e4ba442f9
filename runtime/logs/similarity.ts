// Whether a masked message belongs to a template of its length. A score below 0 says that it does not.
import { Kind, kindOf, namesState } from './words.ts';

export const WILDCARD = '<*>';

export const tokensOf = (text: string): string[] => (text === '' ? [] : text.split(' '));

const keyOf = (word: string): string | undefined =>
  word.includes(`=${WILDCARD}`) ? word.slice(0, word.indexOf('=')) : undefined;

/** Whether two words in the same place are too unlike two values of a variable. `inRun`: their neighbours differ too. */
function areApart(a: string, b: string, before: string | undefined, inRun: boolean): boolean {
  if (keyOf(a) !== keyOf(b)) return true;
  const kinds = [kindOf(a), kindOf(b)];
  if (kinds.includes(Kind.Grammar)) return true;
  if (inRun) return kinds.includes(Kind.Telling);
  return !kinds.includes(Kind.Other) && !namesState(before, a) && !namesState(before, b);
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
  if (share < least) return -1;
  const differs = (at: number): boolean => template[at] !== message[at] && template[at] !== WILDCARD;
  const isApart = (word: string, at: number): boolean =>
    differs(at) && areApart(word, message[at], message[at - 1], differs(at - 1) || differs(at + 1));
  return template.some(isApart) ? -1 : share;
}

const NAME = /^[a-z][a-z_-]*:?$/;
const isName = (word: string): boolean => word === WILDCARD || (NAME.test(word) && kindOf(word) === Kind.Other);

/** So many words must follow a first word before it can be taken for a name. */
const WORDS_AFTER_NAME = 2;

/** Drain tells messages apart by their first word. That would give "alice signed in" a template for each user. */
export function mayStartWithName(message: readonly string[], least: number): boolean {
  const words = message.filter((word, at) => at > 0 && word !== WILDCARD).length;
  return words >= WORDS_AFTER_NAME && words / (words + 1) >= least && isName(message[0]);
}

/** 0 for a template that is the message but for a name at its start. */
export function twinship(template: readonly string[], message: readonly string[]): number {
  for (let at = 1; at < template.length; at++) if (template[at] !== message[at]) return -1;
  return isName(template[0]) ? 0 : -1;
}
