// Files whose types are stated. There, a line that is unreadable or does not fit is a `Failure`.
import { statSync } from 'node:fs';
import { pathText } from '../../../../compiler/check/names.ts';
import { Failure } from '../../../errors.ts';
import { recordText } from '../../../input/batch.ts';
import { excerpt } from '../../../input/faults.ts';
import type { Batch, Column, ScanRequest, Table } from '../../table.ts';
import { readableRows, typeCells, type Misfits } from './cells.ts';
import { readerOf, TextFile } from './file.ts';
import { hireHelpers } from './helpers.ts';
import { jsonState } from './json-survey.ts';
import { readOpening } from './opening.ts';
import { Pass, type Parsed } from './read.ts';
import { Sampler } from './sample.ts';
import { named, planTable, Report, type DeclaredType, type Opening } from './source.ts';
import type { Typing } from './survey.ts';

export function declaredTyping(path: Column['path'], type: DeclaredType, format: Opening['format']): Typing {
  const boolean: Typing['field'] =
    format === 'csv' ? { type: 'integer', guess: { type: 'boolean', currency: undefined } } : { type: 'any' };
  return { path, type, field: type === 'boolean' ? boolean : { type }, isFinal: true };
}

const A_VALUE = { integer: 'an integer', real: 'a number', text: 'text', boolean: 'true or false', any: 'usable' };

/** Throws for the first record that is unreadable, does not fit a declared type, or has one of the `other` faults. */
export function refuseUnfit(
  name: string,
  { batch, linesBefore }: Parsed,
  misfits: Misfits,
  other: readonly (readonly [row: number, string])[] = [],
): void {
  const unfit = [...misfits].flatMap(([row, { path, type, isFinal }]) =>
    isFinal ? [[row, `the value of "${pathText(path)}" is not ${A_VALUE[type]}`] as const] : [],
  );
  const [first] = [...(batch.faults ?? []), ...unfit, ...other].sort(([a], [b]) => a - b);
  if (!first) return;
  const [row, reason] = first;
  throw new Failure(
    `${name}: line ${linesBefore + batch.rows.lines[row]}: ${reason}\n  ${excerpt(recordText(batch, row))}`,
  );
}

export interface DeclaredFiles extends Pick<Table, 'description' | 'columns' | 'rows'> {
  readonly paths: readonly string[];
}

interface Prepared {
  readonly typings: readonly Typing[];
  readonly sizes: readonly number[];
  readonly bytes: number;
  readonly setting: Readonly<ConstructorParameters<typeof Sampler>>;
}

/** JSON-lines files as one table. */
export async function declaredJsonTable({ paths, ...table }: DeclaredFiles): Promise<Table> {
  const prepare = ({ columns, time }: ScanRequest): Prepared => {
    const typings = columns.map(({ path, type }) => declaredTyping(path, type as DeclaredType, 'jsonl'));
    const plan = planTable(typings, time, { format: 'jsonl' });
    const sizes = paths.map((path) => statSync(path).size);
    const bytes = sizes.reduce((sum, size) => sum + size, 0);
    return {
      typings,
      sizes,
      bytes,
      setting: [plan, jsonState(plan), Math.max(1, bytes / Math.max(1, table.rows))] as const,
    };
  };

  async function* scan(request: ScanRequest): AsyncGenerator<Batch> {
    const { typings, bytes, setting } = prepare(request);
    const dismiss = hireHelpers(bytes);
    const pass = new Pass(...setting);
    try {
      for (const path of paths) {
        for await (const parsed of withFile(path, (file) => pass.read(file, { offset: 0, line: 1 }))) {
          refuseUnfit(path, parsed, typeCells(parsed, typings));
          yield readableRows(parsed, 1 + typings.length);
        }
      }
    } finally {
      pass.close();
      dismiss();
    }
  }

  async function* sample({ columns }: ScanRequest): AsyncGenerator<Batch> {
    const { typings, sizes, bytes, setting } = prepare({ columns });
    const sampler = new Sampler(...setting);
    const places = sampler.places(bytes);
    for (let part = 0, before = 0; part < paths.length; before += sizes[part++]) {
      const own = places.map((place) => place - before).filter((place) => place >= 0 && place < sizes[part]);
      if (own.length === 0) continue;
      for await (const parsed of withFile(paths[part], ({ origin }) => sampler.at(readerOf(origin.fd), own))) {
        typeCells(parsed, typings);
        yield readableRows(parsed, 1 + typings.length);
      }
    }
  }

  return { ...table, times: paths.length > 0 ? await timesIn(paths[0]) : [], scan, sample };
}

async function timesIn(path: string): Promise<readonly string[]> {
  const file = await TextFile.open(path, undefined);
  try {
    return (await readOpening(file, { format: 'jsonl' }, new Report(path))).times;
  } catch (error) {
    throw named(path, error);
  } finally {
    file.close();
  }
}

async function* withFile(path: string, read: (file: TextFile) => AsyncIterable<Parsed>): AsyncGenerator<Parsed> {
  const file = await TextFile.open(path, undefined);
  try {
    yield* read(file);
  } finally {
    file.close();
  }
}
