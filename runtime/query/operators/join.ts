// A hash join: one side is held in chains of rows by their keys, and the other streams past it.
import { conditionsOf, type Join } from '../../../compiler/plan/plan.ts';
import { type Binding, codeOf, type Row, soughtCodeOf, storedBinding } from '../bindings.ts';
import type { Loop, Pipeline, Source, Stage } from '../loop.ts';
import { CodeRows, hashOf } from '../memory/code-rows.ts';
import { rangesTo, type Run, through } from '../run.ts';

/** Whole numbers index the chains directly while that takes no more than so many entries a row. */
const SPARSEST = 8;

/** Rows are numbered from 1. Row 0 is all NULL, and ends every chain. */
interface Chains {
  readonly heads: Int32Array;
  /** Null where no chain has a second row. */
  readonly next: Int32Array | null;
  /** The least key, where the heads are by key. Otherwise they are by hash. */
  readonly least: number | undefined;
}

/** The range of a key that has only whole numbers. */
function wholeRange({ codes, width, count }: CodeRows): [number, number] {
  let [least, greatest] = [Infinity, -Infinity];
  for (let at = width; at < count * width; at += width) {
    const code = codes[at];
    if (code < least) least = code;
    if (code > greatest) greatest = code;
    if (Math.floor(code) < code) return [-Infinity, Infinity];
  }
  return least <= greatest ? [least, greatest] : [0, 0];
}

function chainsOf(rows: CodeRows, keys: number): Chains {
  const { codes, width, count } = rows;
  const [least, greatest] = keys === 1 ? wholeRange(rows) : [-Infinity, Infinity];
  const isDirect = greatest - least < SPARSEST * count + 1024 && Number.isSafeInteger(least);
  const heads = new Int32Array(isDirect ? greatest - least + 1 : 2 ** (33 - Math.clz32(count)));
  const next = new Int32Array(count);
  const shift = Math.clz32(heads.length) + 1;
  let isUnique = true;
  // From the back, so that a chain has its rows in their order.
  for (let row = count - 1; row > 0; row--) {
    const first = codes[row * width];
    if (keys > 0 && first !== first) continue;
    const head = isDirect ? (first - least) | 0 : hashOf(codes, row * width, keys) >>> shift;
    if (heads[head] !== 0) {
      next[row] = heads[head];
      isUnique = false;
    }
    heads[head] = row;
  }
  return { heads, next: isUnique ? null : next, least: isDirect ? least : undefined };
}

function firstMatch(loop: Loop, { heads, least }: Chains, keys: readonly string[]): string {
  const name = loop.bind(heads, 'heads');
  if (least === undefined) return `${name}[${loop.hash(keys)} >>> ${Math.clz32(heads.length) + 1}]`;
  const head = loop.code.constant('head', `${keys[0]} - ${least}`);
  // Taking the least away may round a fraction off.
  return `(${head} >= 0 && ${head} < ${heads.length} && Math.floor(${keys[0]}) === ${keys[0]} ? ${name}[${head} | 0] : 0)`;
}

export async function hashJoin(
  plan: Join,
  run: Run,
  open: (side: Join['left']) => Promise<Pipeline[]>,
): Promise<Pipeline[]> {
  const { keys, others } = plan.isNestedLoop ? { keys: [], others: plan.on } : conditionsOf(plan);
  const [built, streamed] = plan.build === 'left' ? [0, 1] : [1, 0];
  const sides = [plan.left, plan.right];
  const keepsBuilt = plan.isLeft && plan.build === 'left';
  const keepsStreamed = plan.isLeft && !keepsBuilt;
  const rows = new CodeRows(keys.length + plan.held.length, run.estimator.rows(sides[built]));
  const { width } = rows;
  rows.codes.fill(NaN, rows.add(), width);

  let held: Binding[] = [];
  const build: Stage = {
    plan,
    print(loop, row) {
      const { code } = loop;
      held = plan.held.map((name) => row.get(name) as Binding);
      const keyCodes = loop.constants(
        keys.map((key) => codeOf(loop.binding(row, key[built].expr))),
        'key',
      );
      if (!keepsBuilt) for (const key of keyCodes) code.line(`if (${key} !== ${key}) continue;`);
      const codes = [...keyCodes, ...loop.values(held.map(codeOf))];
      const name = loop.bind(rows, 'built');
      const at = code.constant('at', `${name}.add()`);
      codes.forEach((value, offset) => code.line(`${name}.codes[${at} + ${offset}] = ${value};`));
      loop.guardMemory();
    },
  };
  const what = `the rows that are hashed to join on ${plan.on.map(({ text }) => text).join(' AND ')}`;
  const chains = await run.fill(await open(sides[built]), build, what, () => chainsOf(rows, keys.length));
  const matched = new Uint8Array(keepsBuilt ? rows.count : 0);

  const builtRow = (loop: Loop, number: string): { row: Row; keyAt: (index: number) => string } => {
    const [codes, at] = [loop.bind(rows.codes, 'codes'), loop.cursor(`Math.imul(${number}, ${width})`)];
    const keyAt = (offset: number): string => `${codes}[${at} + ${offset} | 0]`;
    return {
      row: new Map(plan.held.map((name, index) => [name, storedBinding(held[index], keyAt(keys.length + index))])),
      keyAt,
    };
  };

  let absent: Row = new Map();
  const probe: Stage = {
    plan,
    print(loop, row, next) {
      const { code } = loop;
      absent = new Map([...row].map(([name, binding]) => [name, storedBinding(binding, 'NaN')]));
      const sought = loop.constants(
        keys.map((key) => soughtCodeOf(loop.binding(row, key[streamed].expr))),
        'key',
      );
      const [match, isFound, isDone] = ['match', 'isFound', 'isDone'].map((stem) => loop.name(stem));
      const first = `${match} = ${firstMatch(loop, chains, sought)}`;
      const step = `${match} = ${chains.next ? `${loop.bind(chains.next, 'next')}[${match}]` : 0}`;
      const head = keepsStreamed
        ? `for (let ${first}, ${isFound} = false, ${isDone} = false; !${isDone}; ${isDone} = ${match} === 0, ${step})`
        : `for (let ${first}; ${match} !== 0; ${step})`;
      code.block(head, () => {
        const found = builtRow(loop, match);
        const pair = new Map([...row, ...found.row]);
        const test = (): void => {
          if (chains.least === undefined)
            sought.forEach((key, index) => code.line(`if (${found.keyAt(index)} !== ${key}) continue;`));
          loop.require(pair, others);
        };
        if (keepsStreamed) {
          code.block(`if (${match} !== 0)`, () => {
            test();
            code.line(`${isFound} = true;`);
          });
          code.line(`else if (${isFound}) break;`);
        } else test();
        if (keepsBuilt) code.line(`${loop.bind(matched, 'matched')}[${match}] = 1;`);
        next(pair);
      });
    },
  };
  const unmatched: Source = {
    plan,
    ranges: () => rangesTo(rows.count, 1),
    print(loop, next) {
      loop.code.line(`if (${loop.bind(matched, 'matched')}[index] === 1) continue;`);
      next(new Map([...absent, ...builtRow(loop, 'index').row]));
    },
  };
  return [...through(await open(sides[streamed]), probe), ...(keepsBuilt ? [{ source: unmatched, stages: [] }] : [])];
}
