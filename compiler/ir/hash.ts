// Hashing with steps that are exact in a double and in SQLite's integers.
import { absolute, add, decompose, floorDivide, multiply, remainder } from './arithmetic.ts';
import { holdsText } from './any.ts';
import { convert, isHeldAsReal, truncate } from './convert.ts';
import { apply, Binding, type Expr, labelled } from './expr.ts';
import { choose, compare } from './logic.ts';

export const WORD = 2 ** 32;

const MIX_MULTIPLIER = 0x45d9f3b;

/** Primes: `hash * TEXT_MULTIPLIER` stays below 2 ** 53. */
export const TEXT_MULTIPLIER = 65_599;
export const TEXT_MODULUS = 137_000_000_003;
export const INTEGER_MODULUS = 2 ** 53 - 111;

export const lowWord = (x: Expr): Expr => apply({ sql: `($0 & ${WORD - 1})`, js: '$0 >>> 0' }, 'whole', [x]);

const foldHalves = (x: Expr): Expr =>
  apply(
    { sql: '($0 | ($0 >> 16)) - ($0 & ($0 >> 16))', binding: Binding.sum, js: '($0 ^ ($0 >>> 16)) >>> 0' },
    'whole',
    [x],
  );

const spread = (x: Expr): Expr =>
  apply({ sql: `($0 * ${MIX_MULTIPLIER} & ${WORD - 1})`, js: `Math.imul($0, ${MIX_MULTIPLIER}) >>> 0` }, 'whole', [x]);

/** A well-mixed 32-bit word from the low 32 bits of a whole number. */
export function mix(x: Expr): Expr {
  const round = (word: Expr): Expr => labelled('mixed', spread(foldHalves(word)));
  return labelled('mixed', foldHalves(round(round(labelled('word', lowWord(x))))));
}

const TEXT_DIGEST_SQL = `(WITH RECURSIVE walk(at, digest) AS (
  SELECT 1, 1 UNION ALL
  SELECT at + 1, (digest * ${TEXT_MULTIPLIER} + unicode(substr(#0, at, 1))) % ${TEXT_MODULUS} FROM walk WHERE at <= length(#0)
) SELECT digest FROM walk WHERE at > length(#0))`;

/** For where an `any` is known to hold no text. JavaScript may work out both branches, and need not read text for this. */
const numberIn = (x: Expr): Expr =>
  apply({ sql: '$0', js: "typeof $0 === 'string' || $0 === null ? NaN : $0" }, 'number', [x], true);

/** A whole number that two different values rarely share. */
function digest(x: Expr): Expr {
  if (x.type === 'any') return choose(holdsText(x), digest(convert(x, 'text')), digest(numberIn(x)));
  if (x.type === 'number') return choose(isHeldAsReal(x), digest(convert(x, 'real')), digest(truncate(x)));
  if (x.type === 'text') return apply({ sql: TEXT_DIGEST_SQL, js: 'textDigest($0)', costly: true }, 'whole', [x]);
  if (x.type !== 'real') {
    return apply(
      { sql: `CAST(#0 AS INTEGER) % ${INTEGER_MODULUS}`, binding: Binding.product, js: 'integerDigest($0)' },
      'whole',
      [x],
    );
  }
  const { exponent, fraction } = decompose(absolute(x));
  const scale = mix(convert(add(multiply(exponent, 2), compare('<', x, 0)), 'whole'));
  return choose(compare('=', x, 0), 0, add(convert(multiply(fraction, 2 ** 52), 'whole'), scale));
}

/** `32 + highBits` well-mixed bits of a value that is not NULL. */
export function hash(x: Expr, highBits: number): Expr {
  const whole = labelled('digest', digest(x));
  const high = floorDivide(whole, WORD);
  const first = mix(add(lowWord(whole), mix(add(high, 1))));
  const second = mix(add(add(first, high), 0x9e3779b9));
  return add(multiply(remainder(second, 2 ** highBits), WORD), first);
}

/** How many bits a word needs: 0 for 0. The half keeps SQLite's logarithm away from the edges. */
export const bitLength = (word: Expr): Expr =>
  apply({ sql: 'CAST(log2($0 + 0.5) + 1 AS INTEGER)', js: '32 - Math.clz32($0)' }, 'whole', [word]);
