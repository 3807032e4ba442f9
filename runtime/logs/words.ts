// Words that tell what happened. Where two messages differ in a pair of them, they are about different things.

const OUTCOMES = new Set(
  `up down on off in out to from not no ok open close start stop begin end done add remove create delete read write
  send sent receive get put set hit miss success successful successfully failure fail error warning timeout complete
  valid invalid true false online offline active inactive available unavailable healthy unhealthy reachable unreachable
  ready busy idle full empty high low above below before after found missing lost reset broken bad good new old
  added used moved freed saved ended aged left won begun written taken given shut kept held built
  starting stopping opening closing sending receiving reading writing adding removing creating deleting updating
  connecting disconnecting loading unloading saving entering leaving enabling disabling waiting running retrying
  skipping mounting unmounting`.split(/\s+/),
);

/** Shorter words that end in -ed are as likely to be names. */
const PARTICIPLE = /^[a-z]{4,}ed$/;

export function tellsOutcome(token: string): boolean {
  const word = token.replace(/^[([]|[)\].,:;!]{1,3}$/g, '').toLowerCase();
  return OUTCOMES.has(word) || PARTICIPLE.test(word);
}
