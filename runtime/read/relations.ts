import { sameName } from '../../compiler/check/names.ts';
import { identifier } from '../../compiler/emit-sql/quote.ts';
import type { Compiled } from '../../compiler/index.ts';
import type { Field, Policy } from '../../compiler/policy.ts';
import { isUtc } from '../../compiler/values/zone.ts';
import type { Store } from '../store/store.ts';

/** What a policy says of a file's views. */
export interface Declared {
  readonly views: Compiled['views'];
  readonly policy: Pick<Policy, 'streams'>;
}

/** For a file that has views but no policy, as a spill has. */
export const NOTHING_DECLARED: Declared = { views: [], policy: { streams: [] } };

/** A view or table that can be read by name. */
export interface Relation {
  readonly name: string;
  readonly columns: readonly string[];
  readonly order: readonly string[];
  /** The stream's own fields that are columns here. */
  readonly fields: readonly Field[];
  /** Whether equal `order` columns mean one row. */
  readonly unique: boolean;
  readonly ofPolicy: boolean;
  /** Whether its `period` is an hour with an offset. */
  readonly hasLocalHours?: boolean;
}

export function relationNames(store: Store): string[] {
  const names = store.prepare(`SELECT name FROM sqlite_master WHERE type IN ('table', 'view') ORDER BY name`);
  return Array.from(names.rows(), ([name]) => String(name));
}

export function findRelation(store: Store, compiled: Declared, wanted: string): Relation | undefined {
  const view = compiled.views.find(({ name }) => sameName(name, wanted));
  if (view) {
    const stream = compiled.policy.streams.find(({ name }) => name === view.stream)!;
    const summarises = view.kind === 'answer' || view.kind === 'rollup';
    const fields = summarises ? stream.keys : view.kind === 'query' ? [] : [...stream.inputs, ...stream.computed];
    return {
      ...view,
      fields: fields.filter(({ name }) => (summarises ? view.order : view.columns).includes(name)),
      unique: summarises,
      ofPolicy: true,
      hasLocalHours:
        !isUtc(stream.zone) && stream.answers.some(({ name, period }) => name === view.name && period === 'hour'),
    };
  }
  const name = relationNames(store).find((other) => sameName(other, wanted));
  if (name === undefined) return undefined;
  const columns = store.prepare(`SELECT * FROM ${identifier(name)}`).columns();
  return { name, columns, order: [], fields: [], unique: false, ofPolicy: false };
}
