// What a migration could not fill: the parts of views that lack events from before some time.
import { sameName } from '../../compiler/check/names.ts';
import { COVERAGE_TABLE } from '../../compiler/emit-sql/catalog.ts';
import { hasTable } from '../store/schema.ts';
import type { Store } from '../store/store.ts';

/** `stream` says only when a stream was added: unlike the others, it can still be given all of its history. */
export type PartKind = 'rows' | 'key' | 'field' | 'percentiles' | 'anomalies' | 'stream';

export interface Gap {
  readonly view: string;
  readonly part: PartKind;
  /** Empty unless the part is a key's or a field's. */
  readonly field: string;
  /** It has every event from this time on, in microseconds. */
  readonly since: number;
}

export function readGaps(store: Store): Gap[] {
  if (!hasTable(store, COVERAGE_TABLE)) return [];
  const rows = store.prepare(`SELECT view, part, field, since FROM ${COVERAGE_TABLE}`).rows();
  return Array.from(rows, ([view, part, field, since]) => ({ view, part, field, since }) as Gap);
}

/** -Infinity where the part lacks nothing of its own. */
export const sinceOf = (gaps: readonly Gap[], view: string, part: PartKind, field = ''): number =>
  gaps.find((gap) => gap.part === part && sameName(gap.view, view) && sameName(gap.field, field))?.since ?? -Infinity;
