// Code that checks objects of an expected shape. It compares a member's name, with the punctuation around it, up to
// eight bytes a step, and leaves whatever it does not expect to the walker. Names are written into it only as numbers.
import { Byte } from '../bytes.ts';
import type { Key } from './keys.ts';
import type { Member, Shape, Spacing } from './shape.ts';

/** V8 is slow to optimise long functions, and gives up on very long ones. */
const MAX_EXPECTED = 80;
/** In a wider object, trying every name costs more than the walker does. */
const MAX_WIDTH = 48;
const MAX_NAME_LENGTH = 64;

const bytesOf = (text: string): DataView => new DataView(new TextEncoder().encode(text).buffer);

/**
 * Declares `object0(at)` for records, which returns where one ends or -1. The code uses `view`, `walker` and its
 * arrays, `keys` by slot, the functions of tokens.ts, and counts in `surprises[0]` the members that it did not expect.
 */
export class ObjectCode {
  readonly functions: string[] = [];
  private readonly expected: ReadonlySet<Member>;

  constructor(
    shape: Shape,
    root: Key,
    private readonly spacing: Spacing,
  ) {
    const repeated = worthExpecting(shape);
    this.expected = new Set(repeated.sort((a, b) => b.count - a.count).slice(0, MAX_EXPECTED));
    this.declare(shape, root, 1);
  }

  /**
   * `at` is on the comma before a member, and `head` holds the four bytes from there. The first member is made to look
   * like the others. Members that come in the expected order take one round of the loop.
   */
  private declare({ members }: Shape, key: Key | undefined, depth: number): string {
    const { comma } = this.spacing;
    const index = this.functions.push('') - 1;
    const attempts = members
      .filter((member) => this.expected.has(member))
      .map((member) => this.attempt(member, key?.members.get(member.name), depth));
    this.functions[index] =
      attempts.length === 0
        ? `const object${index} = (brace) => walker.value(brace, ${keyCode(key)}, ${depth - 1});`
        : `
      function object${index}(brace) {
        const first = (brace + ${1 - comma.length}) | 0;
        let at = first, end = 0;
        let head = (view.getInt32((brace + 1) | 0, true) << ${8 * comma.length}) | ${bytesOf(comma.padEnd(4, '\0')).getInt32(0, true)};
        for (;;) {
          const before = at;
          ${attempts.join('\n')}
          if ((head & 255) === ${Byte.CloseObject}) return (at + 1) | 0;
          if (at !== before) continue;
          if ((at = unexpected(at === first ? (brace + 1) | 0 : at, at === first, ${keyCode(key)}, ${depth})) < 0) return -1;
          head = view.getInt32(at, true);
          if ((head & 255) === ${Byte.CloseObject}) return (at + 1) | 0;
        }
      }`;
    return `object${index}`;
  }

  private attempt({ name, kinds, lengths, shape }: Member, key: Key | undefined, depth: number): string {
    const { comma, colon } = this.spacing;
    const only = kinds.size === 1 ? [...kinds][0] : undefined;
    const nested = shape.members.some((member) => this.expected.has(member)) && this.declare(shape, key, depth + 1);
    const opening = only === 'string' ? '"' : only === 'object' && nested ? '{' : '';
    const literal = bytesOf(comma + JSON.stringify(name) + colon + opening);
    const from = `(at + ${literal.byteLength - opening.length}) | 0`;

    const accept = 'head = view.getInt32((at = end), true);';
    if (only === 'string' && !lengths.has(-1)) {
      const note = key ? `starts[${key.slot}] = ${from}; ends[${key.slot}] = end;` : '';
      return `if (${this.matches(literal)}) {
        ${plainString(literal.byteLength, Math.min(...lengths), lengths.size === 1)}
        if (view.getUint8(end) === ${Byte.Quote}) { end = (end + 1) | 0; ${note} ${accept} }
      }`;
    }
    const walk = `walker.value(${from}, ${keyCode(key)}, ${depth})`;
    const noted = (read: string): string =>
      key ? `(starts[${key.slot}] = ${from}, ends[${key.slot}] = ${read})` : read;
    let read = walk;
    if (only === 'string') read = noted(`stringEnd(view, (at + ${literal.byteLength}) | 0)`);
    else if (only === 'number')
      read = noted(key ? `readNumber(view, ${from}, numbers, ${key.slot})` : `numberEnd(view, ${from})`);
    else if (nested) {
      read = noted(`${nested}(${from})`);
      if (!opening) read = `view.getUint8(${from}) === ${Byte.OpenObject} ? ${read} : ${walk}`;
    }
    return `if (${this.matches(literal)} && (end = ${read}) >= 0) ${accept}`;
  }

  /** A literal has at least four bytes. Its last piece may overlap the one before, but never the comma. */
  private matches(literal: DataView): string {
    const size = literal.byteLength;
    const tests = [`head === ${literal.getInt32(0, true)}`];
    for (let done = 4; done < size;) {
      const width = [8, 4, 1].find(
        (bytes) => size - bytes >= this.spacing.comma.length && (bytes < 8 || size - done > 4),
      )!;
      const offset = Math.min(done, size - width);
      const read = width === 8 ? 'getFloat64' : width === 4 ? 'getInt32' : 'getUint8';
      // Bytes that spell NaN equal nothing, which leaves that member to the walker.
      tests.push(`view.${read}((at + ${offset}) | 0, true) === ${literal[read](offset, true)}`);
      done = offset + width;
    }
    return tests.join(' && ');
  }
}

/** Each member comes before its own. */
function worthExpecting({ members }: Shape): Member[] {
  const repeated = members.filter(({ count, name }) => count > 1 && name.length <= MAX_NAME_LENGTH);
  return repeated.length > MAX_WIDTH ? [] : repeated.flatMap((member) => [member, ...worthExpecting(member.shape)]);
}

/** Has the top bit of the first byte that is a quote, a backslash or a control character, as in `plainEnd`. */
const specials = (word: string): string =>
  `(((${word} ^ 0x02020202) - 0x21212121) | ((${word} ^ 0x5c5c5c5c) - 0x01010101)) & ~${word} & 0x80808080`;

/** Moves `end` to the first such byte from `at + offset` on. */
function plainString(offset: number, length: number, isFixed: boolean): string {
  // Where the length can be foreseen, a branch lets the processor go on before it has looked at the bytes.
  const inWord = isFixed
    ? `if ((marks & ${(2 ** (8 * (length % 4) + 8) - 1) | 0}) === ${(0x80 << (8 * (length % 4))) | 0}) end = (end + ${length % 4}) | 0; else`
    : '';
  return `
    let marks = 0;
    for (end = (at + ${offset}) | 0; ; end = (end + 4) | 0) {
      const word = view.getInt32(end, true);
      if ((marks = ${specials('word')}) !== 0) break;
    }
    ${inWord} end = (end + ((31 - Math.clz32(marks ^ (marks - 1))) >> 3)) | 0;`;
}

const keyCode = (key: Key | undefined): string => (key ? `keys[${key.slot}]` : 'undefined');
