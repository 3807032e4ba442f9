import { type Explained, planLines } from '../../compiler/plan/explain.ts';
import { distinctNames } from '../cli/output/json.ts';
import { UsageError } from '../errors.ts';
import { asOutOfMemory } from '../query/memory/limit.ts';
import { withObjects } from '../query/objects.ts';
import { answer, type QuerySettings } from '../query/query.ts';
import type { CatalogOptions } from '../query/sources/catalog.ts';
import { parseZone } from '../zone.ts';
import { host } from './node-host.ts';
import { type DriftReport, driftReports, plain, type StreamRow } from './stream/rows.ts';

export interface QueryOptions
  extends Omit<CatalogOptions, 'tables'>, Pick<QuerySettings, 'time' | 'reorder' | 'pushdown'> {
  /** By name, each table's path or its rows. */
  readonly tables?: Readonly<Record<string, string | readonly object[]>>;
  /** Where windows begin, and how times without an offset are read. The default is UTC. */
  readonly zone?: string;
  /** Gives the plan and no rows. */
  readonly explain?: boolean;
  /** Gives the plan too, with each operator's actual rows and time. */
  readonly analyze?: boolean;
  /** Bytes, or a size such as `'2GB'`. */
  readonly maxMemory?: string | number;
}

export interface TableResult<Row = StreamRow> {
  readonly columns: string[];
  readonly rows: Row[];
  readonly drift: DriftReport[];
  /** What to know of the input, such as lines that could not be read. */
  readonly notes: string[];
  /** With `explain` or `analyze`: the operators, and the same as the command prints them. */
  readonly plan?: Explained & { readonly text: string };
}

/** Answers one SELECT over files, tables or arrays. Rejects with a `PolicyError` for a mistake in it. */
export async function query<Row = StreamRow>(sql: string, options: QueryOptions = {}): Promise<TableResult<Row>> {
  const { tables = {}, explain, analyze, maxMemory, time, zone, reorder, pushdown, ...sources } = options;
  const entries = Object.entries(tables);
  const [odd] = entries.find(([, table]) => typeof table !== 'string' && !Array.isArray(table)) ?? [];
  if (odd !== undefined) throw new UsageError(`tables.${odd} must be a path or an array of objects`);
  const paths = entries.filter((entry): entry is [string, string] => typeof entry[1] === 'string');
  const arrays = entries.filter((entry): entry is [string, object[]] => Array.isArray(entry[1]));
  const guard = host.memoryGuard('maxMemory', maxMemory);
  const files = host.openCatalog({ ...sources, tables: Object.fromEntries(paths) });
  const catalog = withObjects(Object.fromEntries(arrays), files, sources.timeFormat);
  try {
    const mode = analyze ? 'analyze' : explain ? 'explain' : undefined;
    const result = await answer(sql, catalog, { time, zone: parseZone('zone', zone), reorder, pushdown, guard, mode });
    const columns = distinctNames(result.columns);
    // A copy has the same shape, and a column named __proto__ stays a column.
    const blank: StreamRow = Object.fromEntries(columns.map((name) => [name, null]));
    const rows: Row[] = [];
    for await (const page of result.pages) {
      for (const values of page) {
        const row = { ...blank };
        for (let column = 0; column < columns.length; column++) row[columns[column]] = plain(values[column]);
        rows.push(row as Row);
      }
      guard();
    }
    const { notes, drift } = result.findings();
    const plan = mode && result.plan();
    return {
      columns,
      rows,
      drift: driftReports(drift),
      notes,
      ...(plan && { plan: { ...plan, text: planLines(plan).join('\n') } }),
    };
  } catch (error) {
    throw asOutOfMemory(error, 'its result');
  } finally {
    await catalog.close();
  }
}
