import type { Column, Table } from '../ir/program.ts';
import { ABSENT, layoutOf, rowLayout, type Shelf } from './contract.ts';

/** Users' names only ever appear in generated code as plain letters and digits, or as string literals. */
export const jsName = (prefix: string, name: string): string => `${prefix}${name.replace(/\W/g, '')}`;

export const SHELVES: readonly Shelf[] = ['numbers', 'integers', 'texts'];

/**
 * Where a procedure's parameters are passed: arrays of its own, since a number in an argument would be boxed. With a
 * `capacity`, it holds that many sets of them, of which the variable `slot` picks one.
 */
export class JsFrame {
  readonly declarations: string[];
  readonly cells: Map<string, string>;
  readonly hasSlots: boolean;
  /** A text may still be the negative cell that `Events.late` makes it from. */
  readonly holdsLateTexts?: boolean = true;

  constructor(name: string, parameters: readonly Column[], capacity = 1) {
    const { places, widths } = layoutOf(parameters);
    this.hasSlots = capacity > 1;
    // The mask shows V8 that the index is in bounds.
    const at = (shelf: Shelf, offset: number): string =>
      this.hasSlots ? `(slot & ${capacity - 1}) * ${widths[shelf]} + ${offset}` : `${offset}`;
    this.cells = new Map(
      places.map(({ column, shelf, offset }) => [column.name, `${name}_${shelf}[${at(shelf, offset)}]`]),
    );
    this.declarations = [
      `const ${name}_numbers = new Float64Array(${capacity * widths.numbers});`,
      `const ${name}_integers = Array.from({ length: ${capacity * widths.integers} }, () => NaN);`,
      `const ${name}_texts = Array.from({ length: ${capacity * widths.texts} }, () => null);`,
    ];
  }
}

const finderName = (table: Table): string => `find${table.key.length}of${rowLayout(table).widths.numbers}`;

/** Makes the first probe, which nearly always hits, for all tables of one shape. */
export function finderSource(table: Table): string {
  const key = table.key.map((_, index) => `key${index}`);
  const hash = key.reduce((mixed, part) => `mixKey(${mixed}, ${part} | 0)`, '0');
  return `function ${finderName(table)}(table, ${key.join(', ')}) {
  const row = table.slots[${hash} >>> table.shift] - 1;
  const at = Math.imul(row, ${rowLayout(table).widths.numbers});
  if (row >= 0 && ${key.map((part, index) => `table.numbers[at + ${index}] === ${part}`).join(' && ')}) return row;
  ${key.map((part, index) => `table.sought[${index}] = ${part};`).join(' ')}
  return table.find();
}`;
}

/** The lines of one function, and the names in it. */
export class JsFunction {
  private readonly lines: string[] = [];
  /** For each open block, the cells that it has read into constants. */
  private readonly reads = [new Map<string, string>()];
  private count = 0;

  constructor(
    readonly tableName: (table: Table) => string,
    readonly frame?: JsFrame,
  ) {}

  get body(): string {
    return `{\n${this.lines.join('\n')}\n}`;
  }

  line(text: string): void {
    this.lines.push(`${'  '.repeat(this.reads.length)}${text}`);
  }

  block(head: string, body: () => void): void {
    this.line(`${head} {`);
    this.reads.push(new Map());
    body();
    this.reads.pop();
    this.line('}');
  }

  constant(label: string | undefined, value: string): string {
    const name = `${label?.replace(/[^A-Za-z]/g, '') || 'part'}_${++this.count}`;
    this.line(`const ${name} = ${value};`);
    return name;
  }

  /** Reads what will not change under the same `identity` at most once. */
  readOnce(identity: string, label: string, cell: string): string {
    const name = this.reads.find((read) => read.has(identity))?.get(identity) ?? this.constant(label, cell);
    this.reads[this.reads.length - 1].set(identity, name);
    return name;
  }

  variable(name: string): string {
    const cell = this.frame?.cells.get(name) as string;
    return this.readOnce(cell, name, cell);
  }

  /** A cell of the event that starts at `at`. */
  input(cell: number): string {
    return this.readOnce(`input ${cell}`, 'cell', `cells[at + ${cell} | 0]`);
  }

  /** Finds a row in memory, loading it if need be. It may turn out to be absent. */
  find(table: Table, key: readonly string[]): JsRow {
    const name = this.tableName(table);
    if (table.kind === 'single') return this.row(table, name);
    const found = table.kind === 'ids' ? `${name}.find(${key[0]})` : `${finderName(table)}(${name}, ${key.join(', ')})`;
    return this.row(table, name, this.constant('row', found));
  }

  /** `owner` and `number` are the JavaScript for the table and the row. A single row has no number. */
  row(table: Table, owner: string, number?: string): JsRow {
    return new JsRow(this, `row${++this.count}`, table, owner, number);
  }
}

/** A row's cells, for one step. They are good until another row of the table is sought, which may move the arrays. */
export class JsRow {
  /** A single row always exists and is always saved, so it has no state to keep. */
  readonly state?: string;
  readonly exists?: string;

  constructor(
    private readonly code: JsFunction,
    private readonly identity: string,
    readonly table: Table,
    readonly owner: string,
    readonly number?: string,
  ) {
    if (number === undefined) return;
    this.state = `${owner}.states[${number}]`;
    this.exists = `${this.state} !== ${ABSENT}`;
  }

  cell(name: string): string {
    const { places, widths } = rowLayout(this.table);
    const { shelf, offset } = places.find(({ column }) => column.name === name) as (typeof places)[number];
    if (this.number === undefined) return `${this.owner}_${shelf}[${offset}]`;
    const cells = this.code.readOnce(`${this.identity} ${shelf}`, shelf, `${this.owner}.${shelf}`);
    const at = this.code.readOnce(`${this.identity} at ${shelf}`, 'at', `Math.imul(${this.number}, ${widths[shelf]})`);
    return `${cells}[${at} + ${offset} | 0]`;
  }

  read(name: string): string {
    return this.code.readOnce(`${this.identity}.${name}`, name, this.cell(name));
  }
}
