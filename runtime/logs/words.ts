// A little English, to tell the wording of a message from the names in it.

export const enum Kind {
  /** It holds a sentence together, and is never a variable's value. */
  Grammar,
  /** It tells what happened. Two of these in one place make two templates. */
  Telling,
  /** It may be a name. */
  Other,
}

const listed = (words: string): string[] => words.split(/\s+/);

const GRAMMAR =
  listed(`the an is are was were be been has have had does did will would cannot could should not and or but
  to from for with without of by at into onto while when because after before than this that too already still`);

const QUALITIES = listed(`up down on off in out no ok done hit miss success successful failure error warning timeout
  valid invalid true false online offline active inactive available unavailable healthy unhealthy reachable unreachable
  ready busy idle full empty high low above below slow fast large small long short missing broken bad good new old stale
  incoming outgoing inbound outbound minimum maximum internal external unknown unable duplicate corrupt
  found lost sent left won begun written taken given shut kept held built chosen paid sold used`);

const VERBS = listed(`accept acquire add allocate allow apply approve attach authenticate begin bind cancel change close
  commit complete connect create decode decrypt delete deny detach disable disconnect discard drop enable encode encrypt
  end enter evict expire fail fetch find finish flush free get grant ignore increase decrease insert join kill leave
  load lock lose modify mount move open pause pull push put read receive register reject release reload remove rename
  renew reset restart restore resume retry revoke rotate run save send set skip start stop subscribe succeed suspend
  unload unlock unmount unregister unsubscribe update upload download validate verify view wait write`);

function formsOf(verb: string): string[] {
  const stem = verb.replace(/e$/, '');
  return [verb, `${verb}s`, `${stem}ed`, `${stem}ing`, `${verb}${verb.at(-1)}ing`];
}

const KINDS = new Map<string, Kind>([
  ...GRAMMAR.map((word) => [word, Kind.Grammar] as const),
  ...[...QUALITIES, ...VERBS.flatMap(formsOf)].map((word) => [word, Kind.Telling] as const),
]);

/** Shorter words with these endings are as likely to be names. */
const PARTICIPLE_OR_ADVERB = /^[A-Za-z]{4,}(?:ed|ED)$|^[A-Za-z]{6,}ly$|^[A-Z][a-z]{4,}ing$/;

const BEFORE_STATE = /^(to|from|as|state|status|->|=>):?$/i;

/** Whether the word is a value of something that changes, as in "moved to paid" but not "failed to start". */
export function namesState(words: readonly string[], at: number): boolean {
  const next = words.at(at + 1) ?? '';
  const endsPhrase = !/^[a-z]/i.test(next) || kindOf(next) === Kind.Grammar;
  return at > 0 && BEFORE_STATE.test(words[at - 1]) && endsPhrase && !VERBS.includes(words[at]);
}

export function kindOf(token: string): Kind {
  const word = token.replace(/^[([]|[)\].,:;!]{1,3}$/g, '');
  const lower = word.toLowerCase();
  const kind = KINDS.get(lower) ?? (PARTICIPLE_OR_ADVERB.test(word) ? Kind.Telling : Kind.Other);
  // In capitals it may be a code, such as AT or BE.
  return kind === Kind.Grammar && word !== lower ? Kind.Telling : kind;
}
