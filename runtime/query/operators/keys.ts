// Numbers the distinct rows that groups, DISTINCT and distinct counts meet.
import { withRoom } from '../../stream/groups/arrays.ts';
import type { Lookup, Loop } from '../loop.ts';
import { KeyTable } from '../memory/code-rows.ts';

/** A lone key that is a whole number below this is its own slot. */
const DIRECT_KEYS = 2 ** 23;

const isDirect = (key: string): string => `(${key} & ${DIRECT_KEYS - 1}) === ${key}`;

export class Keys extends KeyTable {
  private direct = new Int32Array(256);

  directEntry(key: number): number {
    return key < this.direct.length ? this.direct[key] : 0;
  }

  enterDirect(key: number): void {
    if (key >= this.direct.length) this.direct = withRoom(this.direct, key + 1);
    this.direct[key] = this.count;
  }

  /** `others` gives what else will be read, by the number that is found. */
  lookup(loop: Loop, others: (number: string) => string[] = () => []): Lookup {
    const table = loop.bind(this, 'keys');
    const first = (codes: string[]): string => {
      let entry = `${table}.slots[${loop.hash(codes)} >>> ${table}.shift]`;
      if (this.width === 1) entry = `${isDirect(codes[0])} ? ${table}.directEntry(${codes[0]} | 0) : ${entry}`;
      const found = loop.code.constant('found', `(${entry}) - 1 | 0`);
      return `${found} & ~(${found} >> 31)`;
    };
    const places = (number: string): string[] => [
      // A key that is its own slot is never compared.
      this.isHashed ? `${table}.codes[Math.imul(${number}, ${this.width})]` : '0',
      ...others(number),
    ];
    return { adds: true, size: () => this.count, touch: { first, places } };
  }

  /** Prints the search for a row of codes, and returns the name of its number. `onNew` is run where it is added. */
  print(loop: Loop, codes: readonly string[], onNew: string): string {
    const { code } = loop;
    const [table, number] = [loop.bind(this, 'keys'), loop.name('number')];
    const add = (): void => {
      code.line(`${number} = ${table}.count;`);
      code.line(`const at = ${table}.add();`);
      codes.forEach((key, offset) => code.line(`${table}.codes[at + ${offset}] = ${key};`));
      code.line(onNew);
    };
    code.line(`let ${number} = 0;`);
    if (this.width === 1) {
      const [key] = codes;
      code.block(`if (${isDirect(key)})`, () => {
        code.block(`if ((${number} = ${table}.directEntry(${key} | 0) - 1 | 0) < 0)`, () => {
          add();
          code.line(`${table}.enterDirect(${key} | 0);`);
        });
      });
      code.line('else');
    }
    code.block(
      `for (let slot = ${loop.hash(codes)} >>> ${table}.shift; ; slot = (slot + 1) & (${table}.slots.length - 1))`,
      () => {
        code.block(`if ((${number} = ${table}.slots[slot] - 1 | 0) < 0)`, () => {
          add();
          code.line(`${table}.enter(slot);`);
          code.line('break;');
        });
        const same = codes.map((key, offset) => {
          const known = code.constant('known', `${table}.codes[Math.imul(${number}, ${this.width}) + ${offset} | 0]`);
          return `(${known} === ${key} || (${known} !== ${known} && ${key} !== ${key}))`;
        });
        code.line(`if (${same.join(' && ') || true}) break;`);
      },
    );
    return number;
  }
}
