// Most of a stream's events have the same keys in the same order. For those, generated code writes the tape.
import { evaluate } from '../../engine/evaluate.ts';
import { MEMBER_BYTES, NUMBER, QUOTE_BYTES, SCALAR_BYTES, type Tape } from './tape.ts';

/** Like `Tape.putObject`, but it returns -1 and writes nothing for an event with other keys. */
type Put = (tape: Tape, event: object) => number;

/** What lies beyond these is left to the tape's own walk. */
const MAX_MEMBERS = 100;
const MAX_DEPTH = 4;

/** So many events in a row must differ before another shape is learnt. It doubles, so that learning never dominates. */
const FIRST_PATIENCE = 8;

const isPlain = (value: unknown): value is object =>
  typeof value === 'object' && value !== null && !Array.isArray(value) && !('toJSON' in value);

function generate(sample: object): Put {
  const keyLists: string[][] = [];
  let members = 0;

  const walkJs = (depth: number): string => `tape.itemCount = item; tape.numberCount = number;
    size += tape.put(value, ${depth});
    item = tape.itemCount; number = tape.numberCount; numbers = tape.numbersWithRoom(${MAX_MEMBERS});`;

  function valueJs(value: unknown, depth: number): string {
    if (typeof value === 'string')
      return `if (typeof value === 'string') { items[item++] = value; size += value.length + ${QUOTE_BYTES}; } else { ${walkJs(depth)} }`;
    if (typeof value === 'number')
      return `if (typeof value === 'number') { items[item++] = ${NUMBER}; numbers[number++] = value; size += ${SCALAR_BYTES}; } else { ${walkJs(depth)} }`;
    return isPlain(value) && depth < MAX_DEPTH ? objectJs(value, depth + 1, walkJs(depth)) : walkJs(depth);
  }

  function objectJs(object: object, depth: number, otherwise: string): string {
    const keys = Object.keys(object);
    if (members + keys.length > MAX_MEMBERS) return otherwise;
    members += keys.length;
    const list = keyLists.push(keys) - 1;
    const membersJs = Object.entries(object).map(
      ([key, value]) => `{ const value = object[${JSON.stringify(key)}]; ${valueJs(value, depth)} }`,
    );
    return `matched = -1;
      if (typeof value === 'object' && value !== null && !Array.isArray(value) && value.toJSON === undefined) {
        matched = 0;
        for (const key in value) if (matched === ${keys.length} || key !== keys${list}[matched++]) { matched = -1; break; }
      }
      if (matched === ${keys.length}) {
        const object = value;
        items[item++] = keys${list};
        size += ${keys.reduce((size, key) => size + key.length + MEMBER_BYTES, 0)};
        ${membersJs.join('\n')}
      } else { ${otherwise} }`;
  }

  const source = `return (tape, value) => {
    const { items } = tape;
    let item = tape.itemCount, number = tape.numberCount, numbers = tape.numbersWithRoom(${MAX_MEMBERS}), size = 0, matched;
    ${objectJs(sample, 1, 'return -1;')}
    tape.itemCount = item; tape.numberCount = number;
    return size;
  };`;
  return evaluate<Put>(source, Object.fromEntries(keyLists.map((keys, list) => [`keys${list}`, keys])));
}

export class Recorder {
  private put: Put = () => -1;
  private misses = 0;
  private patience = FIRST_PATIENCE;

  /** Returns about the length of the event's JSON. */
  record(tape: Tape, row: number, event: object): number {
    tape.seek(row);
    // Listing the keys of a rare shape is slow, so a run of misses does not do it twice for each.
    const isWorthTrying = this.misses < FIRST_PATIENCE || this.misses % FIRST_PATIENCE === 0;
    let size = isWorthTrying ? this.put(tape, event) : -1;
    if (size >= 0) this.misses = 0;
    else {
      size = tape.putObject(event, 1);
      if (++this.misses === this.patience) this.learn(event);
    }
    tape.finish(row);
    return size;
  }

  private learn(event: object): void {
    this.put = generate(event);
    this.misses = 0;
    this.patience *= 2;
  }
}
