// What can be read from the file. Each read makes its reply's text, so that the server only passes it on.
import type { Compiled } from '../../../compiler/index.ts';
import { suggest } from '../../../grammar/diagnostics.ts';
import type { Rows } from '../../cli/output/cell.ts';
import { jsonLines } from '../../cli/output/json.ts';
import { excerpt } from '../../input/faults.ts';
import { readRange, type RangeOptions } from '../../read/range/range.ts';
import { read } from '../../read/read.ts';
import { findRelation } from '../../read/relations.ts';
import { prepareSelect } from '../../read/select.ts';
import { fileStats, quickSections } from '../../read/stats.ts';
import type { Store } from '../../store/store.ts';
import { readPanel } from '../dashboard/panels.ts';
import { Refusal } from '../refusal.ts';

export interface OpenFile {
  readonly store: Store;
  readonly compiled: Compiled;
}

export const MAX_REPLY_BYTES = 16 * 2 ** 20;

/** An array with an object for each row. */
export function jsonArray(rows: Rows): string {
  const lines: string[] = [];
  let size = 0;
  for (const line of jsonLines(rows)) {
    if ((size += Buffer.byteLength(line) + 1) > MAX_REPLY_BYTES)
      throw new Refusal(
        422,
        'a result is limited to 16 MiB; ask for fewer rows, with a filter or with LIMIT in /v1/query',
      );
    lines.push(line);
  }
  return `[${lines.join(',')}]`;
}

const PLURALS: Readonly<Record<string, string>> = {
  stream: 'streams',
  source: 'sources',
  view: 'views',
  table: 'tables',
};
const SINGLE_ROWS = ['file', 'templates'];

/** Each runs in one transaction. Arguments cross to another process as JSON. */
export const READS = {
  /** The views that `answer` reads. */
  views: ({ compiled }: OpenFile): string =>
    JSON.stringify(
      compiled.views.map(({ name, kind, stream, description, columns }) => ({
        name,
        kind,
        stream,
        description,
        columns,
      })),
    ),

  answer({ store, compiled }: OpenFile, { name, where }: { name: string; where: Record<string, string> }): string {
    if (findRelation(store, compiled, name)) return jsonArray(read(store, compiled, name, where));
    const names = compiled.views.map((view) => view.name);
    throw new Refusal(404, `there is no answer or view "${excerpt(name)}"; ${suggest(name, names)}`);
  },

  range({ store, compiled }: OpenFile, { stream, options }: { stream: string; options: RangeOptions }): string {
    const result = readRange(store, compiled, stream, options);
    return `{"coverage":${JSON.stringify(result.coverage)},"rows":${jsonArray(result)}}`;
  },

  query: ({ store, compiled }: OpenFile, sql: string): string => jsonArray(prepareSelect(store, compiled, sql)),

  dashboard: ({ store, compiled }: OpenFile, { panel, query }: { panel: string; query: string }): string =>
    readPanel(store, compiled, panel, query),

  stats({ store, compiled }: OpenFile, withSizes: boolean): string {
    const { sections, warnings } = withSizes
      ? fileStats(store, compiled)
      : { sections: quickSections(store, compiled), warnings: undefined };
    const members = sections.map((section) => {
      const [kind] = section.columns;
      const rows = jsonArray(section);
      return `"${PLURALS[kind] ?? kind}":${SINGLE_ROWS.includes(kind) ? rows.slice(1, -1) : rows}`;
    });
    return `{${members.join(',')}${warnings ? `,"warnings":${JSON.stringify(warnings)}` : ''}}`;
  },
};

export type ReadName = keyof typeof READS;
export type Asked<Name extends ReadName> = Parameters<(typeof READS)[Name]>[1];
