// A windowed query in a file: an event updates one row, that of its group and pane, and the view does the rest.
import { type Measure, ofOneEvent, type Slot, type Summary, withNeeds } from '../aggregates/aggregate.ts';
import { EVENTS } from '../aggregates/count.ts';
import { WINDOW_COLUMNS } from '../check/query.ts';
import { add, subtract } from '../ir/arithmetic.ts';
import { decodeKey, encodeKey } from '../ir/convert.ts';
import { column, type Expr, substitution, type ValueType } from '../ir/expr.ts';
import { and, choose, compare, isNull, TRUE } from '../ir/logic.ts';
import type { Assignment, Column, Expiry, GroupResult, Step, StoredQuery, Table } from '../ir/program.ts';
import type { Named } from '../policy.ts';
import type { Call, Hops, Query } from '../query.ts';
import type { Clock } from '../rules/clock.ts';
import { lowerDrift } from '../rules/drift.ts';
import { floorFrom, isoSecond, placeOf, secondAt, WINDOW } from '../rules/grid.ts';
import { cycleOf, MONTH } from '../values/ruler.ts';
import { type Builder, rowOf } from './builder.ts';
import { CELL, CELL_VALUE, cellsOf, sketchStep } from './sketches.ts';
import { mergeStep } from './summaries.ts';

/** A window is kept until `keep` after its end, and a pane as long as any of its windows. */
function expiryOf({ window: hops, keep }: Query): Expiry | undefined {
  if (keep === Infinity || typeof hops !== 'object' || !hops) return undefined;
  const horizon = (second: Expr): Expr =>
    floorFrom(hops.origin, hops.step, subtract(placeOf(hops, subtract(second, keep)), hops.length - hops.step));
  return { column: WINDOW, horizon };
}

function paneText({ pane, step, inMonths, zone }: Hops): string {
  if (inMonths) return `${pane / MONTH}mo, where _w counts ${MONTH} for each month since 1970`;
  return `${pane} seconds${cycleOf(step, zone) === null ? '' : ", where _w is a reading of the zone's clock"}`;
}

class QueryLowering {
  readonly steps: Step[] = [];
  /** Whether the event's pane has not expired. */
  readonly isKept: Expr;
  readonly passes: Expr;
  readonly stored: StoredQuery;
  private readonly hops: Hops | undefined;
  private readonly expiry: Expiry | undefined;
  private readonly key: Column[];
  private readonly eventKey: Expr[];
  private readonly measures = new Map<Measure, Measure>();
  private readonly sketches = new Map<string, Table>();

  constructor(
    private readonly builder: Builder,
    private readonly clock: Clock,
    private readonly query: Named & Query,
    /** Keeps its parameters apart from those of the stream's other queries. */
    private readonly prefix: string,
  ) {
    const hops = (this.hops = typeof query.window === 'object' && query.window ? query.window : undefined);
    const place = hops ? placeOf(hops, builder.event.second) : builder.event.second;
    const pane = hops ? [floorFrom(hops.origin, hops.pane, place)] : [];
    this.expiry = expiryOf(query);
    this.isKept = this.expiry ? compare('>=', place, this.expiry.horizon(clock.second)) : TRUE;
    this.passes = query.where ? this.workedOutOnce('where', query.where) : TRUE;
    const groupKey = query.keys.map(({ name, expr }): Column => ({ name, type: 'key', of: expr.type as ValueType }));
    this.key = [...(hops ? [WINDOW] : []), ...groupKey];
    this.eventKey = [...pane, ...query.keys.map(({ name, expr }) => this.workedOutOnce(name, encodeKey(expr)))];

    const slots = withNeeds([EVENTS, ...query.calls.flatMap((call) => call.aggregate.slots(this.measureOf(call)))]);
    const table = this.table(
      '',
      `For ${query.name}, a summary of each group${hops ? ` and ${paneText(hops)}` : ''}.`,
      [],
      slots,
    );
    const step = mergeStep(rowOf(table, this.eventKey), slots, ofOneEvent);
    this.steps.push({ ...step, comment: `Update ${query.name}.`, when: and(this.passes, this.isKept) });
    this.declareView(table);
    this.stored = { query, table, sketches: this.sketches, measures: this.measures };
  }

  private workedOutOnce(name: string, checked: Expr): Expr {
    const { event } = this.builder;
    const expr = event.afterAdmission(checked);
    if (expr.kind !== 'apply') return expr;
    return { ...event.carry(`_${this.prefix}_${name}`, expr), nullable: expr.nullable };
  }

  private measureOf({ measure }: Call): Measure {
    const lowered = this.measures.get(measure) ?? {
      ...measure,
      value: this.workedOutOnce(measure.name, measure.value),
      time: this.builder.event.time,
    };
    this.measures.set(measure, lowered);
    return lowered;
  }

  private table(suffix: string, comment: string, within: readonly Column[], columns: readonly Column[]): Table {
    const key = [...this.key, ...within];
    const kind = this.hops ? 'windowed' : key.length > 0 ? 'keyed' : 'single';
    const seed = kind === 'single' ? columns.map((slot) => (slot as Slot).ofNoEvent) : undefined;
    return this.builder.table(`${this.query.name}${suffix}`, {
      comment,
      kind,
      key,
      columns,
      seed,
      expiry: this.expiry,
    });
  }

  private resultOf(call: Call, overlaps: boolean): GroupResult {
    const measure = this.measureOf(call);
    const sketch = call.aggregate.sketch?.(measure);
    if (sketch && !this.sketches.has(sketch.name)) {
      const table = this.table(
        `_${sketch.name}`,
        `For ${this.query.name}, ${sketch.description}.`,
        [CELL],
        [CELL_VALUE],
      );
      const own = { ...sketch, name: `${this.prefix}_${sketch.name}` };
      this.sketches.set(sketch.name, table);
      this.steps.push(sketchStep(this.builder, table, this.eventKey, and(this.passes, this.isKept), own, measure));
    }
    const cells = cellsOf(sketch && this.sketches.get(sketch.name), overlaps ? sketch?.mergeSql : undefined);
    const [stored, folded, pane] = ['stored', 'folded', 'pane'].map(
      (row): Summary =>
        (slot) =>
          column(slot, row),
    );
    const folds = withNeeds(overlaps ? call.aggregate.slots(measure) : []).map((slot) => ({
      name: slot.name,
      initial: slot.ofNoEvent,
      next: choose(isNull(pane(EVENTS)), folded(slot), slot.merge(folded, pane)),
    }));
    return { name: call.name, value: call.aggregate.read(overlaps ? folded : stored, measure, cells), folds };
  }

  private declareView(table: Table): void {
    const { query, hops, expiry } = this;
    const overlaps = hops !== undefined && hops.pane < hops.length;
    const results = query.calls.map((call) => this.resultOf(call, overlaps));
    const keys = this.key
      .filter(({ of }) => of)
      .map((key): Assignment => [
        { name: key.name, type: key.of as ValueType },
        decodeKey(column(key, 'stored'), key.of as ValueType),
      ]);
    const types = new Map([
      ...keys.map(([{ name, type }]) => [name, type] as const),
      ...results.map(({ name, value }) => [name, value.type] as const),
    ]);
    const ofGroup = substitution((name) => column({ name, type: types.get(name) as ValueType }, 'grouped'));
    const start = column(WINDOW, 'grouped');
    this.builder.view(query, {
      kind: 'query',
      description: query.definition,
      columns: [...(hops ? WINDOW_COLUMNS.map((name) => ({ name })) : []), ...query.items],
      selects: [],
      grouped: {
        ...query,
        table,
        hops: overlaps ? hops : undefined,
        where:
          overlaps && expiry ? compare('>=', column(WINDOW, 'stored'), expiry.horizon(this.clock.second)) : undefined,
        window: hops && [WINDOW, column(WINDOW, 'stored')],
        keys,
        results,
        values: [
          ...(hops ? [start, add(start, hops.length)].map((place) => isoSecond(secondAt(hops, place), hops.zone)) : []),
          ...query.items.map(({ expr }) => ofGroup(expr)),
        ],
        having: query.having && ofGroup(query.having),
        order: query.order.map(({ expr, descending }) => ({ expr: ofGroup(expr), descending })),
      },
    });
  }
}

/** `isKept` has a condition for each query, which holds unless the event is too old for it. */
export function lowerQueries(
  builder: Builder,
  clock: Clock,
): { steps: Step[]; isKept: Expr[]; stored: StoredQuery[]; drift?: Table } {
  const { queries } = builder.stream;
  const lowered = new Map<Query, QueryLowering>(
    queries.map((query, index) => [query, new QueryLowering(builder, clock, query, `query${index + 1}`)]),
  );
  const all = [...lowered.values()];
  const drift = lowerDrift(builder, (query) => (lowered.get(query) as QueryLowering).passes);
  return {
    steps: [...all.flatMap(({ steps }) => steps), ...drift.steps],
    isKept: all.map(({ isKept }) => isKept),
    stored: all.map(({ stored }) => stored),
    drift: drift.table,
  };
}
