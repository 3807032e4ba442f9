import { Binding, type Expr, fillTemplate } from '../ir/expr.ts';
import type { Row } from '../ir/program.ts';
import { hasNulSql, isIntegerSql, isRealSql, isTextSql, LARGEST_REAL, settledSql } from '../values/number.ts';
import { toTimeSql } from '../values/time.ts';
import { clauses, list, subquery } from './layout.ts';
import { identifier, realLiteral, textLiteral } from './quote.ts';

/** A shared part is repeated until that adds so many nodes, which is about what the subquery to name it costs. */
const MOST_REPEATED = 15;

/** Up to 3.45 the parser's stack holds 100 entries, of which the statement around an expression takes some. */
const PARSER_STACK_SHARE = 30;
const STACK_PER_CALL = 6;
const STACK_PER_PARENTHESIS = 3;

const TIGHTEST = 9;

interface Printed {
  readonly sql: string;
  readonly binding: number;
  readonly size: number;
  readonly stack: number;
  /** It reads the definitions up to this level. */
  readonly level: number;
}

const atom = (sql: string, size = 1, level = 0): Printed => ({ sql, binding: TIGHTEST, size, stack: 0, level });

/**
 * Prints expressions that are evaluated together. SQL has no local variables, so a part that is shared and large, or
 * nested too deeply, becomes a column in a chain of one-row common tables.
 */
export class SqlScope {
  private readonly uses = new Map<Expr, number>();
  private readonly printed = new Map<Expr, Printed>();
  private readonly levels: string[][] = [];
  private readonly names = new Set<string>();

  constructor(roots: readonly Expr[]) {
    for (const root of roots) this.countUse(root);
    for (const root of roots) this.print(root);
  }

  sql(expr: Expr): string {
    return this.print(expr).sql;
  }

  /** Fit to stand beside AND. */
  conjunct(expr: Expr): string {
    const { sql, binding } = this.print(expr);
    return binding < Binding.and ? `(${sql})` : sql;
  }

  /** Whether it can only be evaluated inside `select`. */
  needsDefinitions(expr: Expr): boolean {
    return this.print(expr).level > 0;
  }

  /** OFFSET keeps SQLite from flattening the chain, which would repeat the work. */
  select(values: readonly Expr[], where?: Expr): string {
    const step = (level: number): string => `_step${level + 1}`;
    const tables = this.levels.map((definitions, level) => {
      const select =
        level === 0
          ? list('SELECT', definitions)
          : clauses(list('SELECT', ['*', ...definitions]), `FROM ${step(level - 1)} LIMIT -1 OFFSET 0`);
      return `${step(level)} AS ${subquery(select)}`;
    });
    return clauses(
      tables.length > 0 && list('WITH', tables),
      list(
        'SELECT',
        values.map((value) => this.sql(value)),
      ),
      tables.length > 0 && `FROM ${step(tables.length - 1)}`,
      where && `WHERE ${this.sql(where)}`,
    );
  }

  private countUse(expr: Expr): string {
    this.uses.set(expr, (this.uses.get(expr) ?? 0) + 1);
    if (expr.kind !== 'apply' || expr.operator.sealed || this.uses.get(expr) !== 1) return '';
    return fillTemplate(expr.operator.sql, (index) => this.countUse(expr.operands[index]));
  }

  private print(expr: Expr): Printed {
    let printed = this.printed.get(expr);
    if (printed) return printed;
    printed = this.printNode(expr);
    const repeats = (this.uses.get(expr) ?? 1) - 1;
    const isShared = repeats > 0 && repeats * (printed.size - 1) > MOST_REPEATED;
    if (isShared || printed.stack > PARSER_STACK_SHARE) printed = this.define(expr.label, printed);
    this.printed.set(expr, printed);
    return printed;
  }

  /** No table has a column that starts like these names. */
  private define(label: string | undefined, { sql, level }: Printed): Printed {
    const base = `_the_${label !== undefined && /^\w+$/.test(label) ? label.toLowerCase() : 'part'}`;
    let name = base;
    for (let copy = 2; this.names.has(name); copy++) name = `${base}${copy}`;
    this.names.add(name);
    (this.levels[level] ??= []).push(`${sql} AS ${name}`);
    return atom(name, 1, level + 1);
  }

  private printNode(expr: Expr): Printed {
    const costly = (sql: string): Printed => ({ ...atom(sql, Infinity), stack: PARSER_STACK_SHARE - STACK_PER_CALL });
    switch (expr.kind) {
      case 'literal':
        return atom(literalSql(expr));
      case 'variable':
        return atom(`NEW.${identifier(expr.name)}`);
      case 'column':
        return atom(`${expr.row ? `${expr.row}.` : ''}${identifier(expr.name)}`);
      case 'input':
        return expr.input.type === 'time' && expr.form === 'value' ? costly(inputSql(expr)) : atom(inputSql(expr), 2);
      case 'lookup':
        return costly(
          subquery(
            clauses(
              `SELECT ${expressionSql(expr.value)}`,
              `FROM ${identifier(expr.table.name)}`,
              `WHERE ${matchSql(expr)}`,
            ),
          ),
        );
      case 'inPane':
        return costly(
          subquery(
            clauses(
              `SELECT ${expressionSql(expr.value)}`,
              `FROM ${identifier(expr.table.name)} AS pane`,
              `WHERE ${expressionSql(expr.on)}`,
            ),
          ),
        );
      case 'cells':
        return atom(cellsSql(expr));
      case 'apply':
        return this.printOperation(expr);
    }
  }

  private printOperation({ operator, operands }: Expr & { kind: 'apply' }): Printed {
    if (operator.sealed) return atom(`(${expressionSql(operands[0])})`);
    if (operator.sql === '$0') return this.print(operands[0]);
    const binding = operator.binding ?? TIGHTEST;
    const isPlain = /^(NOT )?\$0( [^$#%]+| % )?(\$1)?$/.test(operator.sql);
    const total = { size: operator.costly ? Infinity : 1, stack: 0, level: 0 };
    const sql = fillTemplate(operator.sql, (index, mark) => {
      const operand = this.print(operands[index]);
      const groupsLeft = index === 0 && binding !== Binding.comparison;
      const isBare =
        mark === '#' || operand.binding === TIGHTEST || (isPlain && operand.binding >= binding + (groupsLeft ? 0 : 1));
      // A long run of one operator needs no stack, but SQLite also limits how deep the tree is.
      const stack = !isPlain ? STACK_PER_CALL : isBare ? (groupsLeft ? 0.5 : 2) : STACK_PER_PARENTHESIS;
      total.size += operand.size;
      total.stack = Math.max(total.stack, operand.stack + stack);
      total.level = Math.max(total.level, operand.level);
      return isBare ? operand.sql : `(${operand.sql})`;
    });
    return { ...total, sql, binding };
  }
}

/** One expression that stands by itself. */
export function expressionSql(expr: Expr): string {
  const scope = new SqlScope([expr]);
  return scope.needsDefinitions(expr) ? subquery(scope.select([expr])) : scope.sql(expr);
}

/** The condition that finds a row. Keys are numbers and atoms, which bind more tightly than `=`. */
export const matchSql = ({ table, key }: Row): string =>
  table.key.map(({ name }, index) => `${identifier(name)} = ${expressionSql(key[index])}`).join(' AND ');

/** A view over hopping windows has this table of how far each of a window's panes is from its start. */
export const PANE_OFFSETS = '_pane_offsets';

function cellsSql({ table, overPanes }: Expr & { kind: 'cells' }): string {
  const group = table.key.slice(0, -1).map(({ name }, index) => {
    const [cell, stored] = ['cells', 'stored'].map((row) => `${row}.${identifier(name)}`);
    return overPanes && index === 0
      ? `${cell} IN (SELECT ${stored} + _offset FROM ${PANE_OFFSETS})`
      : `${cell} = ${stored}`;
  });
  const from = `FROM ${identifier(table.name)} AS cells${group.length > 0 ? ` WHERE ${group.join(' AND ')}` : ''}`;
  return overPanes ? `FROM (SELECT _cell, ${overPanes}(_value) AS _value ${from} GROUP BY _cell)` : from;
}

function literalSql({ value, type }: Expr & { kind: 'literal' }): string {
  if (value === null) return 'NULL';
  if (typeof value === 'string') return textLiteral(value);
  if (typeof value === 'boolean') return String(Number(value));
  if (type === 'real') return realLiteral(Number(value));
  return String(BigInt(value));
}

function inputSql({ input: { name, type, zone }, form, nullable }: Expr & { kind: 'input' }): string {
  const x = `NEW.${identifier(name)}`;
  const isUsable = { real: isRealSql, integer: isIntegerSql, text: isTextSql };
  if (form === 'missing') return `(${x} IS NULL OR ${x} = '')`;
  if (type === 'time') return toTimeSql(x, zone);
  if (type === 'any') {
    const isUnusable = `iif(typeof(${x}) = 'text', ${hasNulSql(x)}, ${x} NOT BETWEEN -${LARGEST_REAL} AND ${LARGEST_REAL})`;
    return form === 'unusable' ? isUnusable : `iif(typeof(${x}) = 'real', ${settledSql(x)}, ${x})`;
  }
  if (form === 'unusable') return `(NOT ${isUsable[type](x)}${type === 'text' ? '' : ` AND ${x} <> ''`})`;
  const number = nullable ? `nullif(${x}, '')` : x;
  const value = {
    real: `CAST(${number} AS REAL)`,
    integer: `CAST(CAST(${number} AS NUMERIC) AS INTEGER)`,
    text: `iif(typeof(${x}) = 'real', CAST(CAST(${x} AS INTEGER) AS TEXT), CAST(${x} AS TEXT))`,
  }[type];
  return form === 'key' ? `ifnull(${value}, x'')` : value;
}
