// The only place where users' names, text and numbers become SQL.

const KEYWORDS = new Set(
  `abort action add after all alter always analyze and as asc attach autoincrement before begin between by cascade case
  cast check collate column commit conflict constraint create cross current current_date current_time current_timestamp
  database default deferrable deferred delete desc detach distinct do drop each else end escape except exclude exclusive
  exists explain fail false filter first following for foreign from full generated glob group groups having if ignore
  immediate in index indexed initially inner insert instead intersect into is isnull join key last left like limit match
  materialized natural no not nothing notnull null nulls of offset on or order others outer over partition plan pragma
  preceding primary query raise range recursive references regexp reindex release rename replace restrict returning right
  rollback row rows savepoint select set table temp temporary then ties to transaction trigger true unbounded union
  unique update using vacuum values view virtual when where window with within without`.split(/\s+/),
);

export const identifier = (name: string): string =>
  /^[A-Za-z_]\w*$/.test(name) && !KEYWORDS.has(name.toLowerCase()) ? name : `"${name.replaceAll('"', '""')}"`;

export const textLiteral = (text: string): string => `'${text.replaceAll("'", "''")}'`;

const COMMENT_WIDTH = 110;

/** Wrapped, and with nothing in it that could end the comment. */
export function comment(text: string): string {
  const lines = [''];
  for (const word of text.split(/[\s\p{Cc}]+/u)) {
    if (lines[lines.length - 1].length + word.length > COMMENT_WIDTH) lines.push('');
    lines[lines.length - 1] += ` ${word}`;
  }
  return lines
    .filter(Boolean)
    .map((line) => `--${line}`)
    .join('\n');
}

const EXACT_POWERS_OF_TEN = 15;

/** Before 3.53 SQLite can misread a decimal by one bit, so all but the plainest are written as exact operations. */
export function realLiteral(value: number): string {
  if (Number.isInteger(value) && Math.abs(value) < 1e15) return `${value}.0`;
  if (Number.isInteger(value * 16) && Math.abs(value) < 1e9) return String(value);
  for (let places = 1; places <= EXACT_POWERS_OF_TEN; places++) {
    const scale = Number(`1e${places}`);
    const digits = Math.round(value * scale);
    if (Math.abs(digits) < 1e15 && digits / scale === value) return `(${digits} / ${scale}.0)`;
  }
  let [digits, exponent] = [value, 0];
  for (; !Number.isInteger(digits); exponent--) digits *= 2;
  for (; digits % 2 === 0; exponent++) digits /= 2;
  const powerOfTwo = (power: number): string => `${2n ** BigInt(power)}`;
  if (exponent <= 0 && exponent > -63) return `(CAST(${digits} AS REAL) / ${powerOfTwo(-exponent)})`;
  return `(${digits} * pow(2, ${exponent}))`;
}
