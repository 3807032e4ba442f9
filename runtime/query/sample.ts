// Reads the samples from which the planner has its statistics.
import { variablesOf } from '../../compiler/ir/expr.ts';
import { type ColumnStatistics, type Sampled, statisticsOf } from '../../compiler/plan/statistics.ts';
import type { Predicate, Relation, TableQuery, UsedColumn } from '../../compiler/tables.ts';
import { TEXT_UNIT, WIDE } from '../../compiler/emit-js/contract.ts';
import { BatchTexts } from './memory/batch-texts.ts';
import { Dictionary } from './memory/dictionary.ts';
import { tableOf } from './operators/scan.ts';

const BOTH_TABLES = 0b11;
const MOST_ROWS = 8192;

async function sampleOf(relation: Relation, used: readonly UsedColumn[]): Promise<ColumnStatistics[]> {
  const table = tableOf({ relation });
  const request = { columns: used.map(({ column }) => column) };
  const dictionary = new Dictionary();
  const runs = used.map((): (Sampled | null)[][] => []);
  let rows = 0;
  for await (const { count, cells, wide, texts } of table.sample?.(request) ?? table.scan(request)) {
    const list = new BatchTexts(texts, dictionary);
    const taken = Math.min(count, MOST_ROWS - rows);
    request.columns.forEach(({ type }, index) => {
      if (table.sample || rows === 0) runs[index].push([]);
      const run = runs[index].at(-1) as (Sampled | null)[];
      for (let row = 0, at = 1 + index; row < taken; row++, at += 1 + used.length) {
        const cell = cells[at];
        const isItself = type === 'any' ? Math.abs(cell) < TEXT_UNIT : cell === cell && cell !== WIDE;
        run.push(type === 'text' ? list.text(cell) : isItself ? cell : list.decoded(cell, wide, at));
      }
    });
    if ((rows += taken) === MOST_ROWS) break;
  }
  return runs.map((own) => statisticsOf(own, table.rows));
}

/** Unless estimates are shown, only what the plan depends on is sampled: for one join, just the size of each side. */
export async function gatherStatistics(
  checked: TableQuery,
  areShown: boolean,
): Promise<Map<UsedColumn, ColumnStatistics>> {
  const { relations, joins, where, written, query, columns } = checked;
  const matters = ({ reads }: Predicate): boolean =>
    areShown || joins.length > 1 || (joins.length === 1 && reads !== BOTH_TABLES);
  const conditions = [...joins.flatMap(({ on }) => on), ...where].filter(matters);
  const grouped = areShown ? [...written.keys, ...(query.distinct ? written.items : [])] : [];
  const wanted = new Set([
    ...conditions.flatMap(({ expr }) => [...variablesOf(expr)].map((name) => columns.get(name))),
    ...grouped.map((node) => checked.columnAt(node)),
  ]);
  const statistics = new Map<UsedColumn, ColumnStatistics>();
  for (const relation of relations) {
    const own = [...wanted].filter((used): used is UsedColumn => used?.relation === relation);
    if (own.length > 0) (await sampleOf(relation, own)).forEach((known, index) => statistics.set(own[index], known));
  }
  return statistics;
}
