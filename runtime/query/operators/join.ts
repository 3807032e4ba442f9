// A hash join: one side is held in chains of rows by their keys, and the other streams past it.
import { conditionsOf, inputsOf, type Join, type Plan } from '../../../compiler/plan/plan.ts';
import type { Operand, Predicate } from '../../../compiler/tables.ts';
import { type Binding, type Row, storedBinding } from '../bindings.ts';
import type { Loop, Pipeline, Source, Stage } from '../loop.ts';
import { type Chains, chainsOf } from '../memory/chains.ts';
import { CodeRows } from '../memory/code-rows.ts';
import { rangesTo, type Run, through } from '../run.ts';

export async function hashJoin(plan: Join, run: Run, open: (side: Plan) => Promise<Pipeline[]>): Promise<Pipeline[]> {
  const [streamed, built] = inputsOf(plan);
  const join = new HashJoin(plan, run.estimator.rows(built));
  const what = `the rows that are hashed to join on ${plan.on.map(({ text }) => text).join(' AND ')}`;
  await run.fill(await open(built), join.build, what, () => join.finishBuild());
  const probes = through(await open(streamed), join.probe);
  return join.keepsBuilt ? [...probes, { source: join.unmatched, stages: [] }] : probes;
}

class HashJoin {
  /** Whether the side that a LEFT JOIN keeps is the hashed one. Its unmatched rows then come last. */
  readonly keepsBuilt: boolean;
  private readonly keys: readonly { readonly built: Operand; readonly streamed: Operand }[];
  private readonly others: readonly Predicate[];
  /** Each is its keys, and then the values that are held. */
  private readonly rows: CodeRows;
  private chains!: Chains;
  private matched!: Uint8Array;
  private held: Binding[] = [];
  /** The side that streams, where it has no row. */
  private absent: Row = new Map();

  constructor(
    private readonly plan: Join,
    expectedRows: number,
  ) {
    const { keys, others } = plan.isNestedLoop ? { keys: [], others: plan.on } : conditionsOf(plan);
    this.keys = keys.map(([left, right]) =>
      plan.build === 'left' ? { built: left, streamed: right } : { built: right, streamed: left },
    );
    this.others = others;
    this.keepsBuilt = plan.isLeft && plan.build === 'left';
    this.rows = new CodeRows(keys.length + plan.held.length, expectedRows);
    this.rows.codes.fill(NaN, this.rows.add(), this.rows.width);
  }

  get build(): Stage {
    return { plan: this.plan, print: (loop, row) => this.printBuild(loop, row) };
  }

  get probe(): Stage {
    return { plan: this.plan, print: (loop, row, next) => this.printProbe(loop, row, next) };
  }

  get unmatched(): Source {
    return {
      plan: this.plan,
      ranges: () => rangesTo(this.rows.count, 1),
      print: (loop, next) => {
        loop.code.line(`if (${loop.bind(this.matched, 'matched')}[index] === 1) continue;`);
        next(new Map([...this.absent, ...this.builtRow(loop, 'index').row]));
      },
    };
  }

  private printBuild(loop: Loop, row: Row): void {
    const keys = this.keys.map(({ built }) => loop.binding(row, built.expr));
    this.held = this.plan.held.map((name) => row.get(name) as Binding);
    loop.appendRow(this.rows, [...keys, ...this.held], this.keepsBuilt ? 0 : keys.length);
  }

  finishBuild(): void {
    this.chains = chainsOf(this.rows, this.keys.length);
    this.matched = new Uint8Array(this.keepsBuilt ? this.rows.count : 0);
  }

  private builtRow(loop: Loop, number: string): { row: Row; codeAt: (offset: number) => string } {
    const { rows, keys, held } = this;
    const [codes, at] = [loop.bind(rows.codes, 'codes'), loop.cursor(`Math.imul(${number}, ${rows.width})`)];
    const codeAt = (offset: number): string => `${codes}[${at} + ${offset} | 0]`;
    const row = new Map(
      this.plan.held.map((name, index) => [name, storedBinding(held[index], codeAt(keys.length + index))]),
    );
    return { row, codeAt };
  }

  private firstMatch(loop: Loop, keys: readonly string[]): string {
    const { heads, least } = this.chains;
    const name = loop.bind(heads, 'heads');
    if (least === undefined) return `${name}[${loop.hash(keys)} >>> ${Math.clz32(heads.length) + 1}]`;
    const head = loop.code.constant('head', `${keys[0]} - ${least}`);
    // Taking the least away may round a fraction off.
    return `(${head} >= 0 && ${head} < ${heads.length} && Math.floor(${keys[0]}) === ${keys[0]} ? ${name}[${head} | 0] : 0)`;
  }

  private printProbe(loop: Loop, row: Row, next: (row: Row) => void): void {
    const { rows, chains } = this;
    this.absent = new Map([...row].map(([name, binding]) => [name, storedBinding(binding, 'NaN')]));
    const places = (match: string): string[] => {
      const codes = loop.bind(rows.codes, 'codes');
      const ends = [0, rows.width - 1].map((offset) => `${codes}[Math.imul(${match}, ${rows.width}) + ${offset} | 0]`);
      return chains.next ? [...ends, `${loop.bind(chains.next, 'next')}[${match}]`] : ends;
    };
    const keys = this.keys.map(({ streamed }) => loop.binding(row, streamed.expr));
    const touch = { first: (sought: string[]) => this.firstMatch(loop, sought), places };
    loop.withCodes(keys, { adds: false, size: () => rows.count, touch }, (sought) =>
      this.printMatches(loop, row, sought, next),
    );
  }

  /** Where the side that streams is kept, a row without a match meets row 0. */
  private printMatches(loop: Loop, row: Row, sought: readonly string[], next: (row: Row) => void): void {
    const { code } = loop;
    const { chains } = this;
    const keepsStreamed = this.plan.isLeft && !this.keepsBuilt;
    const [match, isFound, isDone] = ['match', 'isFound', 'isDone'].map((stem) => loop.name(stem));
    const first = `${match} = ${this.firstMatch(loop, sought)}`;
    const step = `${match} = ${chains.next ? `${loop.bind(chains.next, 'next')}[${match}]` : 0}`;
    const head = keepsStreamed
      ? `for (let ${first}, ${isFound} = false, ${isDone} = false; !${isDone}; ${isDone} = ${match} === 0, ${step})`
      : `for (let ${first}; ${match} !== 0; ${step})`;
    code.block(head, () => {
      const found = this.builtRow(loop, match);
      const pair = new Map([...row, ...found.row]);
      const test = (): void => {
        if (chains.least === undefined)
          sought.forEach((key, index) => code.line(`if (${found.codeAt(index)} !== ${key}) continue;`));
        loop.require(pair, this.others);
      };
      if (keepsStreamed) {
        code.block(`if (${match} !== 0)`, () => {
          test();
          code.line(`${isFound} = true;`);
        });
        code.line(`else if (${isFound}) break;`);
      } else test();
      if (this.keepsBuilt) code.line(`${loop.bind(this.matched, 'matched')}[${match}] = 1;`);
      next(pair);
    });
  }
}
