import { identifier } from '../../compiler/emit-sql/quote.ts';
import type { Compiled } from '../../compiler/index.ts';
import { DECLINED } from '../../compiler/ir/program.ts';
import type { Stream } from '../../compiler/policy.ts';
import { toTime } from '../../compiler/values/time.ts';
import type { SqlValue, Store } from '../store/store.ts';
import { readClock, readClosedThrough } from './advance.ts';
import { isoTime } from './iso-time.ts';
import { countTemplates } from './templates.ts';

/** The first column names the kind of thing that each row describes. */
export interface Section {
  readonly columns: string[];
  readonly rows: SqlValue[][];
}

export interface FileStats {
  readonly sections: readonly Section[];
  readonly warnings: readonly string[];
}

const USUAL_ANOMALY_SHARE = 0.01;

const timeText = (micros: number | undefined): string | null => (micros === undefined ? null : isoTime(micros));

const all = (store: Store, sql: string): SqlValue[][] => [...store.prepare(sql).rows()];

const rowCount = (store: Store, name: SqlValue): SqlValue =>
  all(store, `SELECT count(*) FROM ${identifier(String(name))}`)[0][0];

/** The sections that take no longer for a larger file. */
export function quickSections(store: Store, { policy }: Compiled): Section[] {
  const bytes = all(store, 'SELECT page_count * page_size FROM pragma_page_count, pragma_page_size')[0][0];
  const senders = all(store, 'SELECT source, seq, events, newest FROM _precomputing_sources ORDER BY source');
  return [
    { columns: ['file', 'bytes', 'rejects'], rows: [[store.path, bytes, rowCount(store, '_precomputing_rejects')]] },
    {
      columns: ['stream', 'clock'],
      rows: policy.streams.map(({ name }) => [name, timeText(readClock(store, name))]),
    },
    {
      columns: ['exact', 'closed_through', ...DECLINED],
      rows: policy.streams.filter(({ exact }) => exact).map(({ name }) => exactRow(store, name)),
    },
    {
      columns: ['source', 'seq', 'events', 'newest'],
      rows: senders.map(([source, seq, events, newest]) => [source, seq, events, timeText(toTime(newest))]),
    },
    ...(policy.logs ? [templateSection(store)] : []),
  ];
}

export function fileStats(store: Store, compiled: Compiled): FileStats {
  const { policy, views } = compiled;
  const tables = all(
    store,
    `SELECT tbl_name, sum(pgsize) FROM dbstat('main', 1) JOIN sqlite_master USING (name)
    GROUP BY 1 ORDER BY 2 DESC, 1`,
  );
  const sections: Section[] = [
    ...quickSections(store, compiled),
    {
      columns: ['view', 'rows'],
      rows: views.filter(({ kind }) => kind !== 'clock').map(({ name }) => [name, rowCount(store, name)]),
    },
    { columns: ['table', 'rows', 'bytes'], rows: tables.map(([name, size]) => [name, rowCount(store, name), size]) },
  ];
  return { sections, warnings: policy.streams.flatMap((stream) => anomalyWarnings(store, stream)) };
}

function exactRow(store: Store, stream: string): SqlValue[] {
  const count = store.prepare(`SELECT n FROM ${identifier(`${stream}_refused`)} WHERE reason = ?`);
  return [stream, readClosedThrough(store, stream), ...DECLINED.map((reason) => count.row([reason])?.[0] ?? 0)];
}

function templateSection(store: Store): Section {
  const { templates, retired, lines } = countTemplates(store);
  return { columns: ['templates', 'retired', 'lines'], rows: [[templates, retired, lines]] };
}

/** Judges by the rollup that is kept longest, since the anomalies kept whole are capped. */
function anomalyWarnings(store: Store, { name, anomalies, rollups }: Stream): string[] {
  if (anomalies.length === 0 || rollups.length === 0) return [];
  const longest = rollups.reduce((best, rollup) => (rollup.keep >= best.keep ? rollup : best));
  const sql = `SELECT total(anomalies) / total(n) FROM ${identifier(`${name}_${longest.name}`)}`;
  const share = Number(store.prepare(sql).row()![0]);
  if (share <= USUAL_ANOMALY_SHARE) return [];
  return [
    `${(share * 100).toFixed(1)}% of the events in ${name} are anomalies. Baselines know no seasons or trends: ` +
      'raise z, or judge the "log" or the "change" of the value.',
  ];
}
