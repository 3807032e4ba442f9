import { rowsLoopJs } from '../../../compiler/emit-js/query-events.ts';
import * as support from '../../../compiler/emit-js/support/index.ts';
import type { InputField } from '../../../compiler/policy.ts';
import type { Query } from '../../../compiler/query.ts';
import type { Events } from '../../engine/events.ts';
import { isStar, restoreKinds } from './display.ts';
import { EventLoop } from './event-loop.ts';
import type { Operation } from './operation.ts';
import { Ordering } from './ordering.ts';
import { fieldsOf } from './record.ts';
import { JsonText, type Tally, type Value } from './results.ts';
import { identityOf, type Plain, plainValue } from './values.ts';

/** A query without grouping: a row for each event. */
export class Selection implements Operation {
  private readonly loop: EventLoop;
  private readonly ordering: Ordering;

  constructor(
    private readonly query: Query,
    inputs: readonly InputField[],
  ) {
    const ordering = (this.ordering = new Ordering(query, (row) =>
      query.items.map((item, index) => (isStar(item) ? recordIdentity : identityOf)(row[index])).join(),
    ));
    let arrivals = 0;
    const keep = (row: Plain[]): void => {
      row.push(arrivals++);
      ordering.add(row);
    };
    this.loop = new EventLoop(rowsLoopJs(query, inputs), { ...support, plainValue, keep });
  }

  add(events: Events, from: number, to: number, tally: Tally): void {
    this.loop.add(events, from, to, tally);
  }

  read(_start: number, tally: Tally): ReturnType<Operation['read']> {
    const { items } = this.query;
    const kept = this.ordering.result();
    const rows: Value[][] = kept.map((row) => row.slice(0, items.length));
    restoreKinds(this.query, tally, rows);
    const star = items.findIndex(isStar);
    if (star < 0) return { columns: items.map(({ name }) => name), rows, folded: null, trimmed: null };

    const records = kept.map((row) => ({ arrival: row.at(-1) as number, fields: fieldsOf(String(row[star])) }));
    const found = new Set<string>();
    for (const { fields } of records.toSorted((a, b) => a.arrival - b.arrival))
      for (const name of fields.keys()) found.add(name);
    const names = [...found];
    return {
      columns: items.flatMap((item) => (isStar(item) ? names : item.name)),
      rows: rows.map((row, index) =>
        items.flatMap((item, column) =>
          isStar(item) ? names.map((name) => records[index].fields.get(name) ?? null) : [row[column]],
        ),
      ),
      folded: null,
      trimmed: null,
    };
  }

  release(): void {}
}

/** Neither the order of the fields nor those that are null make a difference. */
function recordIdentity(record: Plain): string {
  const fields = [...fieldsOf(String(record))].filter(([, value]) => value !== null);
  const identities = fields.map(
    ([name, value]) =>
      JSON.stringify(name) +
      identityOf(
        typeof value === 'string' ? support.integerOrText(value) : value instanceof JsonText ? value.text : value,
      ),
  );
  return `{${identities.sort().join()}}`;
}
