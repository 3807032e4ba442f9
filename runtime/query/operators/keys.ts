// Numbers the distinct rows that groups, DISTINCT and distinct counts meet.
import type { Loop } from '../loop.ts';
import { KeyTable } from '../memory/code-rows.ts';

/** A lone key that is a whole number below this is its own slot. Memory that is never touched costs nothing. */
const DIRECT_KEYS = 2 ** 23;

export class Keys extends KeyTable {
  private readonly direct = new Int32Array(this.width === 1 ? DIRECT_KEYS : 0);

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
      const [direct, [key]] = [loop.bind(this.direct, 'direct'), codes];
      code.block(`if ((${key} & ${DIRECT_KEYS - 1}) === ${key})`, () => {
        code.block(`if ((${number} = ${direct}[${key} | 0] - 1 | 0) < 0)`, () => {
          add();
          code.line(`${direct}[${key} | 0] = ${number} + 1;`);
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
