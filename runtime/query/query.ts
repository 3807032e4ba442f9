// From a query's text to its rows: open its tables, check, plan and run, and start again where a table's types change.
import { checkAccuracy } from '../../compiler/check/stream.ts';
import { checkTableQuery, sourcesOf } from '../../compiler/check/tables.ts';
import { explained } from '../../compiler/index.ts';
import { Estimator } from '../../compiler/plan/estimate.ts';
import { explain, type Explained } from '../../compiler/plan/explain.ts';
import { scansOf } from '../../compiler/plan/plan.ts';
import { type PlannerSettings, planQuery } from '../../compiler/plan/planner.ts';
import type { Schema, TableQuery } from '../../compiler/tables.ts';
import { UTC, type Zone } from '../../compiler/values/zone.ts';
import { Mistake, PolicyError, suggest } from '../../grammar/diagnostics.ts';
import { parseTableQuery } from '../../grammar/parse.ts';
import type { Name } from '../../grammar/syntax.ts';
import { counted } from '../cli/terminal.ts';
import { Failure } from '../errors.ts';
import { parsePath } from '../input/paths.ts';
import { TIME_NAMES } from '../input/times.ts';
import type { Drift, Value } from '../stream/groups/results.ts';
import { execute, resultColumns } from './execute.ts';
import { asOutOfMemory } from './memory/limit.ts';
import { requestOf, tableOf } from './operators/scan.ts';
import { Profile } from './profile.ts';
import { Run, type RunOptions } from './run.ts';
import { gatherStatistics } from './sample.ts';
import { type Catalog, type Table, TypesChanged } from './table.ts';

/** A result of up to this weight waits for its scans to end, which spares reading a table twice to be sure of it. */
const MOST_WEIGHT_HELD = 200_000;

const MOST_TABLES_LISTED = 12;

export interface QuerySettings extends PlannerSettings, Omit<RunOptions, 'profile'> {
  /** The column that holds the time, or `arrival` for the order of the rows. */
  readonly time?: string;
  readonly zone?: Zone;
  /** `explain` does not run the query. */
  readonly mode?: 'explain' | 'analyze';
}

export interface Answer {
  readonly columns: readonly string[];
  /** It can be read once. The first page is a long one, and is empty only where the result is. */
  readonly pages: AsyncIterable<Value[][]>;
  /** These are complete once the pages have been read. */
  plan(): Explained;
  findings(): { readonly notes: string[]; readonly drift: Drift[] };
}

/** Says which of a query's tables has changed. */
class Changed extends Error {
  constructor(
    readonly old: Table,
    readonly table: Table,
  ) {
    super();
  }
}

function watched(table: Table): Table {
  const named = (error: unknown): never => {
    throw error instanceof TypesChanged ? new Changed(table, error.table) : error;
  };
  const { description, columns, rows, times } = table;
  const [nested, sample] = [table.nested?.bind(table), table.sample?.bind(table)];
  return {
    description,
    columns,
    rows,
    times,
    nested,
    sample,
    async *scan(request) {
      try {
        yield* table.scan(request);
      } catch (error) {
        named(error);
      }
    },
    confirm: table.confirm && (async (request) => table.confirm?.(request).catch(named)),
  };
}

async function openTable(catalog: Catalog, { text: name, span }: Name, text: string): Promise<Table> {
  const table = await catalog.open(name);
  if (table) return table;
  const names = await catalog.names();
  const how = `--table ${name}=PATH, or its folder with --data`;
  const listed = `${names.slice(0, MOST_TABLES_LISTED).join(', ')}${names.length > MOST_TABLES_LISTED ? ', ...' : ''}`;
  const hint = suggest(
    name,
    names,
    names.length > 0 ? `choose from ${listed}, or name its file with ${how}` : `name its file with ${how}`,
  );
  throw new PolicyError(new Mistake(`unknown table "${name}"`, span, hint), text, 'query');
}

/** Throws a `PolicyError` for a mistake in the query. The caller closes the catalog. */
export async function answer(text: string, catalog: Catalog, settings: QuerySettings = {}): Promise<Answer> {
  const select = explained(text, 'query', () => parseTableQuery(text));
  const opened = new Map<string, Table>();
  let tables: Table[] = [];
  for (const { name } of explained(text, 'query', () => sourcesOf(select))) {
    opened.set(name.text, opened.get(name.text) ?? (await openTable(catalog, name, text)));
    tables.push(opened.get(name.text) as Table);
  }
  const time = settings.time === undefined ? undefined : settings.time === 'arrival' ? null : parsePath(settings.time);
  const options = { text, accuracy: checkAccuracy(undefined), zone: settings.zone ?? UTC, time, timeNames: TIME_NAMES };
  const check = (schemas: readonly Schema[]): TableQuery =>
    explained(text, 'query', () => checkTableQuery(select, schemas, options));
  for (;;) {
    try {
      const notes = (): string[] => [...new Set([catalog, ...tables].flatMap((source) => source.notes?.() ?? []))];
      return await start(await checkSurely(tables.map(watched), check), settings, notes);
    } catch (error) {
      if (!(error instanceof Changed)) throw error;
      tables = tables.map((table) => (table === error.old ? error.table : table));
    }
  }
}

/** A mistake is reported only once no guess is to blame for it. */
async function checkSurely(
  tables: readonly Table[],
  check: (schemas: readonly Schema[]) => TableQuery,
): Promise<TableQuery> {
  const mistakeWith = (schemas: readonly Schema[]): string | undefined => {
    try {
      return void check(schemas);
    } catch (error) {
      return (error as Error).message;
    }
  };
  try {
    return check(tables);
  } catch (error) {
    const untyped = tables.map((table) => ({
      ...table,
      columns: table.columns.map(({ path }) => ({ path, type: 'any' as const })),
    }));
    const mayLackColumns =
      /^unknown|is not a column|^a window needs a column/.test((error as PolicyError).reason) &&
      tables.some(({ nested }) => nested);
    if (mayLackColumns || mistakeWith(untyped) !== (error as Error).message)
      for (const table of tables) await table.confirm?.();
    throw error;
  }
}

async function start(checked: TableQuery, settings: QuerySettings, notes: () => string[]): Promise<Answer> {
  const { mode } = settings;
  const { query } = checked;
  const statistics = await gatherStatistics(checked, mode !== undefined);
  const estimator = new Estimator(checked, (column) => statistics.get(column));
  const plan = planQuery(checked, estimator, settings);
  const stopsEarly = plan.kind === 'Limit' && !query.isGrouped && query.order.length === 0;
  const rowsNeeded = query.limit && (stopsEarly ? query.offset + query.limit : Infinity);
  const profile = mode === 'analyze' ? new Profile(rowsNeeded) : undefined;
  const run = new Run(checked, estimator, { ...settings, profile });
  const columns = resultColumns(checked);

  // No row may be shown that rests on a wrong guess.
  const rest = execute(plan, run);
  const held: Value[][][] = [];
  try {
    while (mode !== 'explain' && run.resultWeight < MOST_WEIGHT_HELD) {
      const { done, value: page } = await rest.next();
      if (done) break;
      held.push(page);
    }
    if (mode !== 'explain') for (const scan of scansOf(plan)) await tableOf(scan).confirm?.(requestOf(scan, checked));
  } catch (error) {
    await rest.return(undefined);
    throw asOutOfMemory(error);
  }
  async function* pages(): AsyncGenerator<Value[][]> {
    try {
      yield held.splice(0).flat();
      if (mode !== 'explain') yield* rest;
    } catch (error) {
      throw error instanceof Changed
        ? new Failure(`${error.old.description} changed while it was being read`)
        : asOutOfMemory(error);
    } finally {
      await rest.return(undefined);
    }
  }
  return {
    columns,
    pages: pages(),
    plan: () => explain(plan, checked, estimator, profile?.of),
    findings: () => ({
      notes: [
        ...notes(),
        ...(run.tally.untimed > 0
          ? [`${counted(run.tally.untimed, 'row')} had no time in ${checked.time?.label}, and so no window`]
          : []),
      ],
      drift: query.drifting
        .map(({ input }, index) => ({ input, ...run.tally.drift[index] }))
        .filter(({ converted, rejected }) => converted + rejected > 0),
    }),
  };
}
