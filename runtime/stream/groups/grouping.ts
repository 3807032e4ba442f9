import { groupsLoopJs } from '../../../compiler/emit-js/query-events.ts';
import { groupLayout } from '../../../compiler/emit-js/query-groups.ts';
import { variablesOf } from '../../../compiler/ir/expr.ts';
import type { InputField } from '../../../compiler/policy.ts';
import type { Query } from '../../../compiler/query.ts';
import type { Events } from '../../engine/events.ts';
import { restoreKinds } from './display.ts';
import { EventLoop } from './event-loop.ts';
import { FirstCome } from './first-come.ts';
import { Folding } from './folding.ts';
import { Groups } from './groups.ts';
import type { AggregationOptions, Operation } from './operation.ts';
import { Ordering } from './ordering.ts';
import type { Pane, Panes } from './panes.ts';
import { OTHER, type Tally, type Value } from './results.ts';
import type { Room } from './room.ts';
import { SpaceSaving } from './space-saving.ts';
import { identityOf } from './values.ts';

export const DEFAULT_MAX_GROUPS = 1_000_000;

/** Keys that no row has are forgotten between runs of this many events. */
const EVENTS_PER_RUN = 2048;

/** A grouped query: a row for each window and key. */
export class Grouping implements Operation {
  private readonly groups: Groups;
  private readonly folding: Folding;
  private readonly room: Room;
  private readonly loop: EventLoop;
  private readonly columns: readonly string[];
  /** The items that depend on keys alone. */
  private readonly keyColumns: readonly number[];

  constructor(
    private readonly query: Query,
    inputs: readonly InputField[],
    private readonly panes: Panes,
    { maxGroups = DEFAULT_MAX_GROUPS, top }: AggregationOptions,
  ) {
    const layout = groupLayout(query);
    const groups = (this.groups = new Groups(query, layout));
    const folding = (this.folding = new Folding(groups, panes));
    const room = (this.room = top
      ? new SpaceSaving(groups, panes, folding, top, maxGroups)
      : new FirstCome(groups, panes, folding, maxGroups));
    this.loop = new EventLoop(groupsLoopJs(query, inputs, layout), { ...groups.bindings, panes, room });
    this.columns = query.items.map(({ name }) => name);
    this.keyColumns = query.items.flatMap(({ expr }, column) => {
      const names = [...variablesOf(expr)];
      return names.length > 0 && !names.some((name) => layout.results.has(name)) ? column : [];
    });
    // Without GROUP BY, all of time has its one row even if no event comes.
    if (query.keys.length === 0) for (const pane of panes.all()) groups.enter(pane, 0);
  }

  add(events: Events, from: number, to: number, tally: Tally): void {
    const { groups } = this;
    for (let start = from; start < to; start += EVENTS_PER_RUN) {
      this.loop.add(events, start, Math.min(to, start + EVENTS_PER_RUN), tally);
      if (!groups.keys.needsSweep) continue;
      this.loop.forgetTexts();
      groups.keys.sweep((keep) => {
        for (const { rows } of this.panes.all()) for (const row of rows) keep(groups.groupOf(row));
      });
    }
  }

  read(start: number, tally: Tally): ReturnType<Operation['read']> {
    const { query, groups, columns } = this;
    const gathered = this.room.gather(this.panes.within(start), this.panes.endOf(start));
    const ordering = new Ordering(query, (row) => row.slice(0, columns.length).map(identityOf).join());
    for (const summary of gathered.rows) {
      const row = groups.code.read(summary, groups.keys.valuesOf(groups.groupOf(summary)));
      if (row) ordering.add(row);
    }
    const other =
      gathered.other === null
        ? null
        : groups.code.read(
            gathered.other,
            query.keys.map(() => null),
          );
    for (const row of gathered.scratch) groups.discard(row);

    const ordered = ordering.result(other);
    const rows: Value[][] = ordered.map((row) => row.slice(0, columns.length));
    if (ordered.at(-1) === other) for (const column of this.keyColumns) rows[rows.length - 1][column] = OTHER;
    restoreKinds(query, tally, rows);
    return { columns, rows, folded: gathered.folded, trimmed: gathered.trimmed };
  }

  release(pane: Pane): void {
    this.room.release(pane);
    this.folding.forget(pane);
    // The free rows are a stack, so the next pane gets them in rising order.
    for (let place = pane.rows.length - 1; place >= 0; place--) this.groups.leave(pane.rows[place]);
  }
}
