// Tables whose rows are objects in memory.
import { sameName } from '../../compiler/check/names.ts';
import { MISSING } from '../../compiler/emit-js/contract.ts';
import { toInteger } from '../../compiler/values/number.ts';
import type { Path } from '../../grammar/syntax.ts';
import { UsageError } from '../errors.ts';
import { retrying } from '../input/faults.ts';
import { getter } from '../input/paths.ts';
import {
  isUsableReal,
  newCells,
  rowsPerBatch,
  setCell,
  TextPack,
  timeReaderFor,
  TELLING_ROWS,
  timesAmong,
} from './sources/cells.ts';
import type { Batch, Catalog, Column, ColumnType, ScanRequest, Table } from './table.ts';

const SAMPLE = { runs: 32, rows: 128 };

/** A date is its ISO text, and what no cell can hold is NULL. */
function valueOf(given: unknown): unknown {
  if (typeof given === 'number') return isUsableReal(given) ? given : null;
  if (typeof given === 'bigint') return toInteger(given) ?? String(given);
  if (given instanceof Date) return given.toJSON();
  return typeof given === 'function' || typeof given === 'symbol' ? null : (given ?? null);
}

function typeOf(value: unknown): ColumnType {
  if (typeof value === 'number') return Number.isSafeInteger(value) ? 'integer' : 'real';
  return typeof value === 'bigint'
    ? 'integer'
    : typeof value === 'string'
      ? 'text'
      : typeof value === 'boolean'
        ? 'boolean'
        : 'any';
}

class ObjectTable implements Table {
  readonly columns: readonly Column[];
  readonly times: readonly string[];

  constructor(
    readonly description: string,
    private readonly objects: readonly object[],
    private readonly timeFormat: string | undefined,
  ) {
    const names = new Set<string>();
    for (const [index, object] of objects.entries()) {
      if (typeof object !== 'object' || object === null || Array.isArray(object))
        throw new UsageError(`${description}[${index}] is not an object, such as { id: 1 }`);
      for (const name of Object.keys(object)) names.add(name);
    }
    this.columns = [...names].map((name) => this.nested([name]) ?? { path: [name], type: 'any' });
    this.times = timesAmong(
      objects
        .slice(0, TELLING_ROWS)
        .flatMap((object) => Object.entries(object).map(([name, value]) => [name, valueOf(value)] as const)),
    );
  }

  get rows(): number {
    return this.objects.length;
  }

  nested(path: Path): Column | undefined {
    const get = getter(path);
    const types = new Set<ColumnType>();
    let isWide = false;
    for (const object of this.objects) {
      const value = valueOf(get(object));
      if (value !== null) types.add(typeOf(value));
      isWide ||= typeof value === 'bigint';
    }
    if (types.has('real') && !isWide) types.delete('integer');
    return types.size === 0 ? undefined : { path, type: types.size === 1 ? [...types][0] : 'any' };
  }

  scan(request: ScanRequest): AsyncIterable<Batch> {
    const size = rowsPerBatch(1 + request.columns.length);
    return this.batches(request, size, size);
  }

  sample(request: ScanRequest): AsyncIterable<Batch> {
    return this.batches(request, SAMPLE.rows, Math.max(SAMPLE.rows, Math.ceil(this.rows / SAMPLE.runs)));
  }

  private async *batches({ columns, time }: ScanRequest, size: number, stride: number): AsyncGenerator<Batch> {
    const getters = columns.map(({ path }) => getter(path));
    const timed = time && { get: getter(time.path), timeOf: await timeReaderFor(time, this.timeFormat) };
    for (let from = 0; from < this.rows; from += stride) {
      const objects = this.objects.slice(from, from + size);
      const batch = {
        ...newCells(objects.length * (1 + columns.length)),
        count: objects.length,
        texts: new TextPack(),
      };
      let cell = 0;
      for (const object of objects) {
        batch.cells[cell++] = timed?.timeOf(valueOf(timed.get(object))) ?? MISSING;
        for (let index = 0; index < columns.length; index++)
          setCell(batch, cell++, columns[index].type, valueOf(getters[index](object)), batch.texts);
      }
      yield batch;
    }
  }
}

/** The arrays hide the tables of `others` that have their names. */
export function withObjects(
  arrays: Readonly<Record<string, readonly object[]>>,
  others: Catalog,
  timeFormat?: string,
): Catalog {
  const names = Object.keys(arrays);
  return {
    async open(name) {
      const own = names.includes(name) ? name : names.find((other) => sameName(other, name));
      return own === undefined ? others.open(name) : retrying(() => new ObjectTable(own, arrays[own], timeFormat));
    },
    names: async () => [...new Set([...names, ...(await others.names())])],
    notes: () => others.notes?.() ?? [],
    close: () => others.close(),
  };
}
