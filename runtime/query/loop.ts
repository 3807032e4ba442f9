// Prints the operators between one source and one sink as a single loop, in which no row is copied.
import { templateOf } from '../../compiler/emit-js/query-memo.ts';
import { JsScope } from '../../compiler/emit-js/expression.ts';
import type { JsFunction, JsRow } from '../../compiler/emit-js/function.ts';
import { functionOver } from '../../compiler/emit-js/query-groups.ts';
import * as support from '../../compiler/emit-js/support/index.ts';
import { convert } from '../../compiler/ir/convert.ts';
import { type Expr, variable } from '../../compiler/ir/expr.ts';
import { isNull, isPresent } from '../../compiler/ir/logic.ts';
import type { Plan } from '../../compiler/plan/plan.ts';
import { evaluate } from '../engine/evaluate.ts';
import { JsonText } from '../stream/groups/results.ts';
import { plainValue } from '../stream/groups/values.ts';
import { type Binding, codeOf, js, type Row, soughtCodeOf } from './bindings.ts';
import { ROWS_AHEAD } from './memory/batch-texts.ts';
import { type CodeRows, mixCode, SEED } from './memory/code-rows.ts';
import type { TextTest } from './memory/text-list.ts';
import type { Run } from './run.ts';

/** Where a loop's rows come from. */
export interface Source {
  readonly plan: Plan;
  /** Ranges of `index`, for each of which the loop is run. */
  ranges(): AsyncIterable<readonly [number, number]> | Iterable<readonly [number, number]>;
  print(loop: Loop, next: (row: Row) => void): void;
}

/** Prints what happens to one row, and calls `next` where a row goes on. `continue` drops it. */
export interface Stage {
  readonly plan: Plan;
  print(loop: Loop, row: Row, next: (row: Row) => void): void;
}

export interface Pipeline {
  readonly source: Source;
  readonly stages: readonly Stage[];
}

/** A loop that `yields` pauses whenever its sink has a page of rows. */
export type Compiled = (from: number, to: number) => Iterable<void> | undefined;

/** How the codes of `withCodes` are used. */
export interface Lookup {
  /** Whether they are kept, or only sought. */
  readonly adds: boolean;
  /** How many rows the table has by now. */
  size(): number;
  /** Prints the number of the row that a search for some codes would try first, and then reads of that row's memory. */
  readonly touch?: { first(codes: string[]): string; places(number: string): string[] };
}

/** Prints a function that loops over a run of rows, and returns its name. */
type OverRun = (body: () => void, yields?: boolean) => string;

/** Calling them from one place keeps V8 from compiling each again as a part of its caller. */
function runAll(loops: readonly Compiled[], count: number): void {
  for (let index = 0; index < loops.length; index++) loops[index](0, count);
}

const ROWS_PER_GUARD = 4096;

const NULL_TESTS = new Map([isNull, isPresent].map((test) => [templateOf(test(variable('', 'text'))), test]));

/** The one variable that an expression reads: null if it reads none, and undefined if several. */
type Sole = string | null | undefined;

export class Loop {
  /** The function that is being printed. */
  code = functionOver();
  /** Gives the row whose columns expressions read, where they read any. */
  stored: ((code: JsFunction) => JsRow) | undefined;
  /** Lines that every function of the loop starts with. */
  readonly prologue: string[] = [];
  readonly declarations: string[] = [];
  /** What the loop is at: a number for each place that a row's values are read from. */
  private readonly cursors: string[] = [];
  private readonly bindings: Record<string, unknown>;
  private readonly resolved = new Map<Row, Map<Expr, Expr>>();
  private readonly soles = new Map<Expr, Sole>();
  /** Of the function being printed: its counters, and what it does once it has been through its rows. */
  private locals: string[] = [];
  private epilogue: string[] = [];
  private readonly outgrown: (() => boolean)[] = [];
  private names = 0;

  constructor(
    readonly run: Run,
    private readonly yields: boolean,
  ) {
    const { dictionary, guard } = run;
    this.bindings = { ...support, plainValue, JsonText, mixCode, runAll, dictionary, guard, run };
  }

  name(stem: string): string {
    return `${stem}${this.names++}`;
  }

  /** Returns the name by which generated code knows the value. */
  bind(value: unknown, stem: string): string {
    const name = this.name(stem);
    this.bindings[name] = value;
    return name;
  }

  bindAll(named: Readonly<Record<string, unknown>>): void {
    Object.assign(this.bindings, named);
  }

  cursor(value: string, name = this.name('at')): string {
    this.code.line(`const ${name} = ${value};`);
    this.cursors.push(name);
    return name;
  }

  values(values: readonly Expr[]): string[] {
    const scope = new JsScope(this.code, { values }, this.stored?.(this.code));
    return values.map((value) => scope.value(value));
  }

  constants(values: readonly Expr[], label: string): string[] {
    return this.values(values).map((value) => this.code.constant(label, value));
  }

  /** Drops the row unless each condition is true of it. */
  require(row: Row, conditions: readonly { readonly expr: Expr }[]): void {
    for (const { expr } of conditions) {
      const test = this.over(row, expr);
      this.code.line(
        `if (!${new JsScope(this.code, { tests: [test] }, this.stored?.(this.code)).test(test)}) continue;`,
      );
    }
  }

  hash(codes: readonly string[]): string {
    // The calls for a table's every column would nest too deep for V8's parser.
    const shallow = (hash: string, index: number): string =>
      index % 16 === 15 ? this.code.constant('hash', hash) : hash;
    return codes.reduce((hash, code, index) => `mixCode(${shallow(hash, index)}, ${code})`, String(SEED));
  }

  /** For an operator that grows with its rows. */
  guardMemory(): void {
    this.code.line(`if ((++grown & ${ROWS_PER_GUARD - 1}) === 0) guard();`);
  }

  /** No more rows are needed, from this loop or any other. */
  stop(): string {
    return '{ run.isStopped = true; break rows; }';
  }

  binding(row: Row, expr: Expr): Binding {
    return expr.kind === 'variable' ? (row.get(expr.name) as Binding) : { value: this.over(row, expr) };
  }

  /** An expression with the row's values in place of its variables. */
  over(row: Row, expr: Expr): Expr {
    if (expr.kind === 'variable') {
      const { value, type } = row.get(expr.name) as Binding;
      return convert(value, type ?? value.type);
    }
    if (expr.kind !== 'apply') return expr;
    const done = this.resolved.get(row) ?? new Map<Expr, Expr>();
    const result = done.get(expr) ??
      this.onText(row, expr) ?? { ...expr, operands: expr.operands.map((part) => this.over(row, part)) };
    this.resolved.set(row, done.set(expr, result));
    return result;
  }

  /** A condition on one text needs its position, and only seldom its string. */
  private onText(row: Row, condition: Expr & { kind: 'apply' }): Expr | undefined {
    const name = condition.type === 'boolean' ? this.soleOf(condition) : undefined;
    const listed = typeof name === 'string' && row.get(name)?.listed;
    if (!listed) return undefined;
    const nullTest = condition.operands[0].kind === 'variable' && NULL_TESTS.get(templateOf(condition));
    if (nullTest) return nullTest(listed.position);
    const code = functionOver([[name, 'given']]);
    code.line(`return ${new JsScope(code, { values: [condition] }).value(condition)};`);
    const test: TextTest = { index: this.run.textTests++, run: evaluate(`return (given) => ${code.body};`, support) };
    return js(`${listed.list}.holds($0, ${this.bind(test, 'test')})`, 'boolean', listed.position);
  }

  private soleOf(expr: Expr): Sole {
    if (expr.kind !== 'apply') return expr.kind === 'variable' ? expr.name : expr.kind === 'literal' ? null : undefined;
    if (!this.soles.has(expr)) {
      const names = new Set(expr.operands.map((part) => this.soleOf(part)).filter((name) => name !== null));
      this.soles.set(expr, names.size === 0 ? null : names.size === 1 ? [...names][0] : undefined);
    }
    return this.soles.get(expr);
  }

  /**
   * Prints `rest` for the codes of some values. Where it will look them up in a table that is too large for the cache,
   * the codes of a run of rows are worked out first and their places read, so that the misses overlap.
   */
  withCodes(values: readonly Binding[], { adds, size, touch }: Lookup, rest: (codes: string[]) => void): void {
    const codes = values.map(adds ? codeOf : soughtCodeOf);
    const isLarge = (): boolean => size() > this.run.cachedRows;
    if (!isLarge()) {
      this.outgrown.push(isLarge);
      return rest(this.constants(codes, 'key'));
    }
    const known = this.bind(new Float64Array(ROWS_AHEAD * codes.length), 'known');
    const firsts = this.bind(new Int32Array(ROWS_AHEAD), 'firsts');
    const places = codes.map((_, offset) => `${known}[index * ${codes.length} + ${offset}]`);
    const read = (): string[] => places.map((place) => this.code.constant('key', place));
    const passes = values.flatMap(({ listed }) => {
      if (listed?.list !== 'texts') return [];
      return (): void => {
        this.code.line(`texts.want(${this.values([listed.position])[0]});`);
        this.epilogue.push(`texts.lookUpWanted(${adds});`);
      };
    });
    passes.push(() => this.values(codes).forEach((code, offset) => this.code.line(`${places[offset]} = ${code};`)));
    if (touch) {
      passes.push(() => this.code.line(`${firsts}[index] = ${touch.first(read())};`));
      // Reads whose values went nowhere would be left out.
      const unused = this.bind(new Float64Array(ROWS_AHEAD), 'unused');
      passes.push(() => this.code.line(`${unused}[index] = ${touch.places(`${firsts}[index]`).join(' + ')};`));
    }
    this.handOver(ROWS_AHEAD, (run, count) => {
      const [list, loops] = [this.name('passes'), passes.map((pass) => run(pass))];
      const last = run(() => rest(read()), this.yields);
      this.declarations.push(`const ${list} = [${(this.yields ? loops : [...loops, last]).join(', ')}];`);
      return `runAll(${list}, ${count});${this.yields ? ` yield* ${last}(0, ${count});` : ''}`;
    });
  }

  /** For rows that go at the end of their table, so that only the dictionary is read at random. The first `required` values must not be NULL. */
  appendRow(rows: CodeRows, values: readonly Binding[], required = 0): void {
    const hasText = values.some(({ listed }) => listed?.list === 'texts');
    this.withCodes(values, { adds: true, size: () => (hasText ? this.run.dictionary.count : 0) }, (codes) => {
      for (const code of codes.slice(0, required)) this.code.line(`if (${code} !== ${code}) continue;`);
      const name = this.bind(rows, 'stored');
      const at = this.code.constant('at', `${name}.add()`);
      codes.forEach((code, offset) => this.code.line(`${name}.codes[${at} + ${offset}] = ${code};`));
      this.guardMemory();
    });
  }

  /** Whether a table has grown so that the loop should be printed again. */
  get isOutgrown(): boolean {
    return this.outgrown.some((isLarge) => isLarge());
  }

  compile({ source, stages }: Pipeline): Compiled {
    const plans = [source, ...stages].map(({ plan }) => plan);
    const next = (index: number) => (row: Row) =>
      this.measuring(plans[index], plans[index + 1], () => stages[index].print(this, row, next(index + 1)));
    const first = this.printFunction(() => source.print(this, next(0)), this.yields);
    return evaluate(`let grown = 0;\n${this.declarations.join('\n')}\nreturn ${first};`, this.bindings);
  }

  /** Reading the clock for every row would cost more than the work, so operators that are measured take turns. */
  private measuring(giver: Plan, taker: Plan, printTaker: () => void): void {
    const { profile } = this.run;
    if (!profile) return printTaker();
    const [own, other] = [giver, taker].map((plan) => this.bind(profile.of(plan), 'measure'));
    this.handOver(profile.rowsPerRun, (run, count) => {
      const call = `${this.yields ? 'yield* ' : ''}${run(printTaker, this.yields)}(0, ${count});`;
      return `${own}.rows += ${count}; run.profile.turnTo(${other}); ${call} run.profile.turnTo(${own});`;
    });
  }

  /** Ends the loop that is being printed. It notes its cursors for a run of rows, and then `steps` deal with them. */
  private handOver(rows: number, steps: (run: OverRun, count: string) => string): void {
    const cursors = [...this.cursors];
    const [waiting, count] = [this.bind(new Int32Array(rows * cursors.length), 'waiting'), this.name('count')];
    const placeOf = (row: string, offset: number): string => `${waiting}[${row} * ${cursors.length} + ${offset}]`;
    const run: OverRun = (body, yields = false) =>
      this.printFunction(() => {
        cursors.forEach((cursor, offset) => this.code.line(`const ${cursor} = ${placeOf('index', offset)};`));
        body();
      }, yields);
    const flush = `${steps(run, count)} ${count} = 0;`;
    cursors.forEach((cursor, offset) => this.code.line(`${placeOf(count, offset)} = ${cursor};`));
    this.code.line(`if (++${count} === ${rows}) { ${flush} if (run.isStopped) break rows; }`);
    this.locals.push(count);
    this.epilogue.push(flush);
  }

  private printFunction(body: () => void, yields: boolean): string {
    const outer = [this.code, this.locals, this.epilogue] as const;
    [this.code, this.locals, this.epilogue] = [functionOver(), [], []];
    const name = this.name('loop');
    this.code.block('rows: for (let index = from; index < to; index++)', body);
    const start = [...this.prologue, ...this.locals.map((local) => `let ${local} = 0;`)];
    const lines = [...start, this.code.body, ...this.epilogue];
    this.declarations.push(`function${yields ? '*' : ''} ${name}(from, to) {\n${lines.join('\n')}\n}`);
    [this.code, this.locals, this.epilogue] = outer;
    return name;
  }
}
