// What a file has of one stream. It only reads. Times are microseconds.
import { EVENTS } from '../../compiler/aggregates/count.ts';
import { expressionSql } from '../../compiler/emit-sql/expression.ts';
import { identifier } from '../../compiler/emit-sql/quote.ts';
import type { Expr } from '../../compiler/ir/expr.ts';
import { and, isNull, TRUE } from '../../compiler/ir/logic.ts';
import type { StreamProgram, Table } from '../../compiler/ir/program.ts';
import { EVENT_TIME, storedField } from '../../compiler/lower/event.ts';
import { SLICE } from '../../compiler/lower/panes.ts';
import type { InputField, Stream } from '../../compiler/policy.ts';
import { ARRIVALS, CLOCK, EARLIEST_LEAP, LATEST_EVENT } from '../../compiler/rules/clock.ts';
import { WINDOW } from '../../compiler/rules/grid.ts';
import { type Gap, sinceOf } from '../read/gaps.ts';
import type { Store } from '../store/store.ts';
import { itemsOf, type Reading, ruleTable, type Summary } from './summaries.ts';
import { Cut, rawHorizon } from './windows.ts';

export class Past {
  readonly stream: Stream;
  readonly clock: number | undefined;
  readonly events: number;
  readonly rawTables: readonly Table[];
  /** Most questions cost a scan, and a plan asks them more than once. */
  private readonly answers = new Map<string, number | undefined>();

  constructor(
    private readonly store: Store,
    readonly program: StreamProgram,
    readonly gaps: readonly Gap[],
  ) {
    this.stream = program.stream;
    this.clock = this.ask(CLOCK.name, program.state);
    this.events = this.ask(ARRIVALS.name, program.state)!;
    this.rawTables = ['raw', 'raw_ahead'].flatMap((suffix) => ruleTable(program, suffix) ?? []);
  }

  ask(what: string, table: Table, where: readonly Expr[] = []): number | undefined {
    const sql = `SELECT ${what} FROM ${identifier(table.name)} AS stored WHERE ${expressionSql(and(TRUE, ...where))}`;
    if (!this.answers.has(sql)) {
      const [value] = this.store.prepare(sql).row()!;
      this.answers.set(sql, value === null ? undefined : Number(value));
    }
    return this.answers.get(sql);
  }

  rows(tables: readonly Table[], where?: readonly Expr[]): number {
    return tables.reduce((sum, table) => sum + this.ask('count(*)', table, where)!, 0);
  }

  /** A time after every event so far, as far as the file can tell. Leaping events are ahead of the clock. */
  get end(): number {
    const { program, stream, clock } = this;
    if (this.events === 0) return -Infinity;
    const ends = [clock!, this.ask(EARLIEST_LEAP.name, program.state) ?? -Infinity];
    const finest = program.rollups.toSorted((a, b) => Cut.of(a.rollup).hops.step - Cut.of(b.rollup).hops.step).at(0);
    const ahead = this.rawTables.at(-1);
    if (ahead) {
      ends.push(this.ask(`max(${EVENT_TIME.name})`, ahead) ?? -Infinity, sinceOf(this.gaps, stream.name, 'rows') - 1);
    } else if (stream.leap < Infinity && finest) {
      const since = sinceOf(this.gaps, `${stream.name}_${finest.rollup.name}`, 'rows');
      ends.push(this.latestIn(finest.table, Cut.of(finest.rollup)), since - 1);
    } else if (program.state.columns.includes(LATEST_EVENT)) ends.push(this.ask(LATEST_EVENT.name, program.state)!);
    return Math.max(...ends) + 1;
  }

  /** A pane holds no event that is ahead of the clock, so it does not matter here. */
  private latestIn(table: Table, cut: Cut): number {
    const last = this.ask(`max(${WINDOW.name})`, table);
    if (last === undefined) return -Infinity;
    if (!table.columns.some(({ name }) => name === '_until')) return cut.endOf(cut.timeAt(last)) - 1;
    return this.ask('max(_until)', table, cut.between(cut.timeAt(last))) ?? -Infinity;
  }

  /** From when a reading has every event, but for what has expired. */
  since({ view, part, field }: Reading): number {
    const parts = [sinceOf(this.gaps, view, 'rows'), sinceOf(this.gaps, view, 'field', field)];
    return Math.max(...parts, sinceOf(this.gaps, view, part, field));
  }

  /** Before this, a summary may have events under NULL in place of one of its keys. */
  keyedFrom({ name, keyNames }: Summary, index: number): number {
    return sinceOf(this.gaps, name, 'key', keyNames[index]);
  }

  /** From when nothing has expired. Only if that is after `needed` is it worth counting whether anything has. */
  keptFrom({ cut, table, where, isPaned, readings }: Summary, needed: number): number {
    const horizon = cut?.horizon(this.clock) ?? -Infinity;
    if (this.events === 0) return -Infinity;
    if (horizon <= needed || where || !itemsOf(readings).some(({ slot }) => slot === EVENTS)) return horizon;
    const total = `total(${EVENTS.name})`;
    const inPanes = isPaned
      ? this.ask(`${total} FILTER (WHERE ${SLICE.name} >= ${cut!.stored(horizon)})`, this.program.panes!)!
      : 0;
    return this.ask(total, table)! + inPanes === this.events ? -Infinity : horizon;
  }

  /** From when the file has every event whole. */
  get rawFrom(): number {
    if (this.events === 0) return -Infinity;
    if (this.rawTables.length === 0) return Infinity;
    const from = Math.max(rawHorizon(this.stream, this.clock), sinceOf(this.gaps, this.stream.name, 'rows'));
    return from > -Infinity && this.rows(this.rawTables) === this.events ? -Infinity : from;
  }

  /** From when raw events have an input. With `isRequired`, it must also never be missing. */
  inputFrom(input: InputField, isRequired: boolean): number {
    const since = sinceOf(this.gaps, this.stream.name, 'field', input.name);
    if (!isRequired || input.required) return since;
    const lastLacking = (table: Table): number =>
      this.ask(`max(${EVENT_TIME.name})`, table, [isNull(storedField(input))]) ?? -Infinity;
    return Math.max(since, ...this.rawTables.map((table) => lastLacking(table) + 1));
  }

  /** From when each of a summary's rows lies within one row of another cut, looking back as far as `needed`. */
  nestsFrom({ table, cut }: Summary, coarser: Cut, needed: number): number {
    const last = this.store.prepare(
      `SELECT max(${WINDOW.name}) FROM ${identifier(table.name)} WHERE ${WINDOW.name} < ?`,
    );
    // Only the last row before each of the coarser edges can cross it.
    for (let edge = Infinity; edge > needed;) {
      const [stored] = last.row([edge === Infinity ? edge : cut!.stored(cut!.ceil(edge))])!;
      if (stored === null) break;
      const start = cut!.timeAt(Number(stored));
      if (cut!.endOf(start) > coarser.endOf(start)) return cut!.endOf(start);
      edge = coarser.startOf(start);
    }
    return -Infinity;
  }
}
