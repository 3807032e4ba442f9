import { TEMPLATES_TABLE } from '../../compiler/emit-sql/catalog.ts';
import type { Policy } from '../../compiler/policy.ts';
import { toTime } from '../../compiler/values/time.ts';
import { UsageError } from '../errors.ts';
import type { SqlValue, Store } from '../store/store.ts';
import { isoTime } from './iso-time.ts';
import type { Result } from './read.ts';

/** A file's log templates, those with the most lines first. */
export function readTemplates(store: Store, { logs }: Policy): Result {
  if (!logs) throw new UsageError(`${store.path} has no templates, as its policy has no "logs" block`);
  const select = store.prepare(
    `SELECT template, n, first, last, text FROM ${TEMPLATES_TABLE} ORDER BY n DESC, template`,
  );
  function* rows(): Generator<SqlValue[]> {
    for (const [template, lines, first, last, text] of select.rows())
      yield [template, lines, isoTime(toTime(first)!), isoTime(toTime(last)!), text];
  }
  return { columns: select.columns(), rows: rows() };
}

export interface TemplateCounts {
  readonly templates: number;
  readonly retired: number;
  readonly lines: number;
}

export function countTemplates(store: Store): TemplateCounts {
  const sql = `SELECT count(*), count(*) - count(branch), total(n) FROM ${TEMPLATES_TABLE}`;
  const [templates, retired, lines] = store.prepare(sql).row()!.map(Number);
  return { templates, retired, lines };
}
