import { TIME } from '../../../compiler/check/expression.ts';
import { TEXT_UNIT } from '../../../compiler/emit-js/contract.ts';
import type { Scan } from '../../../compiler/plan/plan.ts';
import type { ColumnType } from '../../../compiler/tables.ts';
import { type Binding, js } from '../bindings.ts';
import type { Source } from '../loop.ts';
import { BatchTexts } from '../memory/batch-texts.ts';
import type { Run } from '../run.ts';
import type { Batch, ScanRequest, Table } from '../table.ts';
import { countDrift } from './drift.ts';

export const tableOf = ({ relation }: Pick<Scan, 'relation'>): Table => relation.schema as Table;

export const requestOf = ({ relation, columns, bounds }: Scan, { time, query }: Run['checked']): ScanRequest => ({
  columns: columns.map(({ column }) => column),
  time: time?.relation === relation ? { ...time.column, zone: query.zone } : undefined,
  bounds,
  wantsAll: relation.showsAll,
});

function cellBinding(type: ColumnType, place: string): Binding {
  const cell = js(`cells[${place}]`, 'real');
  if (type === 'real') return { value: cell };
  if (type === 'text') {
    const [code, sought] = [true, false].map((adds) => js(`texts.id($0, ${adds})`, 'real', cell));
    return { value: js('texts.text($0)', type, cell), code, sought, listed: { list: 'texts', position: cell } };
  }
  if (type === 'any') {
    const value = js(`Math.abs($0) < ${TEXT_UNIT} ? $0 : texts.decoded($0, wide, ${place})`, type, cell);
    return { value, code: js(`texts.codeOf($0, wide, ${place})`, 'real', cell), kind: cell };
  }
  const code = js(`$0 === -Infinity ? +dictionary.codeOf(wide.get(${place})) : $0 + 0`, 'real', cell);
  return { value: js(`$0 === -Infinity ? wide.get(${place}) : $0`, 'integer', cell), code };
}

export function scan(plan: Scan, run: Run): Source {
  const [table, request] = [tableOf(plan), requestOf(plan, run.checked)];
  const lists = new WeakMap<Batch['texts'], BatchTexts>();
  const current = {
    cells: new Float64Array(0) as Batch['cells'],
    wide: new Map() as Batch['wide'],
    texts: new BatchTexts([], run.dictionary),
  };
  return {
    plan,
    async *ranges() {
      let done = 0;
      run.progress?.start(table.description, table.rows, 'rows');
      for await (const { count, cells, wide, texts } of table.scan(request)) {
        const list = lists.get(texts) ?? new BatchTexts(texts, run.dictionary);
        lists.set(texts, list);
        Object.assign(current, { cells, wide, texts: list.update() });
        yield [0, count];
        run.progress?.update(Math.min(table.rows, (done += count)));
      }
    },
    print(loop, next) {
      loop.prologue.push(`const { cells, texts, wide } = ${loop.bind(current, 'batch')};`);
      const at = loop.cursor(`Math.imul(index, ${1 + plan.columns.length})`);
      const row = new Map(
        plan.columns.map(({ name, column }, place) => [name, cellBinding(column.type, `${at} + ${1 + place} | 0`)]),
      );
      if (request.time) row.set(TIME, { value: js(`cells[${at}]`, 'whole') });
      countDrift(loop, row, true);
      next(row);
    },
  };
}
