import { planLines } from '../../../compiler/plan/explain.ts';
import { UsageError } from '../../errors.ts';
import { memoryGuard } from '../../query/memory/guard.ts';
import { type Answer, answer } from '../../query/query.ts';
import { openCatalog } from '../../query/sources/catalog.ts';
import { describeDrift } from '../../tailq/notes.ts';
import { parseZone } from '../../zone.ts';
import type { QueryArguments } from '../commands/query.ts';
import { splitColumns, splitPresets } from '../options.ts';
import { distinctNames, jsonLineMaker, jsonText } from '../output/json.ts';
import { printLines, printText, RowPrinter } from '../output/print.ts';
import { withProgress } from '../progress.ts';
import { note, printable } from '../terminal.ts';

function tablePaths(given: readonly string[]): Record<string, string> {
  const paths = new Map<string, string>();
  for (const pair of given) {
    const [, name, path] = /^([^=]+)=(.+)$/s.exec(pair) ?? [];
    if (!path) throw new UsageError(`--table takes a name and a path, such as orders=${pair || 'orders.csv'}`);
    if (paths.has(name)) throw new UsageError(`--table ${name} is given twice`);
    paths.set(name, path);
  }
  return Object.fromEntries(paths);
}

/** A flag's values: one for all tables, and those that are written as TABLE=VALUE. */
function byTable(flag: string, given: readonly string[] = []): { all?: string; of(table: string): string | undefined } {
  const values = new Map<string | undefined, string>();
  for (const typed of given) {
    const [, table, value] = /^(?:([^=,]+)=)?(.*)$/s.exec(typed)!;
    if (values.has(table?.toLowerCase())) throw new UsageError(`${flag} is given twice for ${table ?? 'all tables'}`);
    values.set(table?.toLowerCase(), value);
  }
  return { all: values.get(undefined), of: (table) => values.get(table.toLowerCase()) };
}

function versionOf(given: string | undefined): number | undefined {
  if (given === undefined) return undefined;
  if (/^\d{1,15}$/.test(given)) return Number(given);
  throw new UsageError(`--version: "${given}" is not a version; they are numbered from 0`);
}

async function printResult({ columns, pages }: Answer, given: QueryArguments): Promise<void> {
  const printer = new RowPrinter(columns, given);
  for await (const page of pages) if (columns.length > 0) await printer.print(page);
  printer.finish();
}

/** The rows come first, so that any number of them can be printed. */
async function printJsonReport(result: Answer, hasRun: boolean): Promise<void> {
  const lineOf = jsonLineMaker(result.columns);
  await printText(`{"columns":${jsonText(distinctNames(result.columns))},${hasRun ? '"rows":[' : ''}`);
  let comma = '';
  for await (const page of result.pages) {
    await printText(comma + page.map(lineOf).join());
    comma = ',';
  }
  await printText(`${hasRun ? '],' : ''}"plan":${jsonText(result.plan())}}\n`);
}

async function printPlan(result: Answer): Promise<void> {
  for await (const page of result.pages) void page;
  await printLines(planLines(result.plan()).map(printable));
}

export async function run(given: QueryArguments): Promise<void> {
  const { data, db, time, format, analyze = false } = given;
  const mode = analyze ? 'analyze' : given.explain ? 'explain' : undefined;
  if (mode && given.csv) throw new UsageError(`a plan has no CSV; give --${mode} alone, or with --json`);
  const settings = {
    time,
    zone: parseZone('--zone', given.zone),
    mode,
    reorder: !given['no-reorder'],
    pushdown: !given['no-pushdown'],
  } as const;
  const guard = memoryGuard('--max-memory', given['max-memory']);
  const [encoding, columns] = [byTable('--encoding', given.encoding), byTable('--columns', given.columns)];
  const catalog = openCatalog({
    data,
    db,
    tables: tablePaths(given.table ?? []),
    version: versionOf(given.version),
    format,
    encoding: encoding.all,
    columns: splitColumns(columns.all),
    set: splitPresets(given.set),
    optionsOf: (name) => ({
      encoding: encoding.of(name),
      columns: splitColumns(columns.of(name)),
    }),
    timeFormat: given['time-format'],
  });
  try {
    await withProgress(async (progress) => {
      const result = await answer(given.sql, catalog, { ...settings, guard, progress });
      await (!mode ? printResult(result, given) : given.json ? printJsonReport(result, analyze) : printPlan(result));
      const { notes, drift } = result.findings();
      for (const text of [...notes, ...drift.map(describeDrift)]) note(text);
    });
  } finally {
    await catalog.close();
  }
}
