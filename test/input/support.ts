import { isTextCell, textPosition } from '../../compiler/emit-js/contract.ts';
import { compile } from '../../compiler/index.ts';
import { UNUSABLE, WIDE } from '../../runtime/engine/events.ts';
import { placeOf, recordText, unpacker, type Batch, type Place } from '../../runtime/input/batch.ts';
import {
  planFields,
  planReading,
  type FieldOptions,
  type ReadOptions,
  type ReadPlan,
  WHOLE_RECORD,
} from '../../runtime/input/plan.ts';
import { parsePath } from '../../runtime/input/paths.ts';
import { Reader, type ReaderOptions } from '../../runtime/input/reader.ts';

export const TRADES = 'stream t { key symbol  value price  value size integer  raw keep forever }';

export const micros = (iso: string) => Date.parse(iso) * 1000;

const policies = new Map<string, ReturnType<typeof compile>>();

/** The plan of a query that reads these paths. One that starts with `+` is read only as a number. */
export const untyped = (paths: string[], options: FieldOptions = {}) =>
  planFields(
    paths.map((name) => ({
      ...WHOLE_RECORD,
      name,
      path: name === '*' ? [] : parsePath(name.replace(/^\+/, '')),
      numeric: name.startsWith('+'),
    })),
    options,
  );

function planOf(policy: string | ReadPlan, options: ReadOptions) {
  if (typeof policy !== 'string') return policy;
  if (!policies.has(policy)) policies.set(policy, compile(policy));
  return planReading(policies.get(policy)!.policy, options);
}

/** A reader whose batches are turned into plain values: `[time, ...fields]` for each of its first stream's events. */
export function collect(
  policy: string | ReadPlan,
  options: ReadOptions = {},
  readerOptions: Partial<ReaderOptions> = {},
) {
  const plan = planOf(policy, options);
  const types = ['real', ...plan.targets[0].fields.map(({ type }) => type)];
  const unpack = unpacker();
  const seen = {
    events: [] as unknown[][],
    lines: [] as number[],
    places: [] as Place[],
    seqs: [] as number[],
    faults: [] as { line: number; reason: string; text: string }[],
    notes: [] as string[],
    ends: [] as { offset: number; line: number }[],
  };
  const emit = (batch: Batch) => {
    const [{ cells, texts, wide }] = unpack(batch);
    const valueAt = (cell: number, type: string) => {
      if (Number.isNaN(cells[cell])) return null;
      if (cells[cell] === UNUSABLE) return 'UNUSABLE';
      if (type === 'any' && isTextCell(cells[cell]))
        return cells[cell] > 0 ? texts[textPosition(cells[cell])] : { json: texts[textPosition(cells[cell])] };
      return cells[cell] === WIDE ? wide.get(cell) : type === 'text' ? texts[cells[cell]] : cells[cell];
    };
    seen.notes.push(...batch.notes);
    seen.ends.push(batch.end);
    for (let row = 0; row < batch.count; row++) {
      const [reason, line] = [batch.faults?.get(row), batch.rows.lines[row]];
      if (reason !== undefined) {
        seen.faults.push({ line, reason, text: recordText(batch, row) });
        continue;
      }
      seen.events.push(types.map((type, index) => valueAt(row * types.length + index, type)));
      seen.lines.push(line);
      seen.places.push(placeOf(batch, row));
      seen.seqs.push(batch.rows.seqs[row]);
    }
  };
  return { reader: new Reader(plan, { ...readerOptions, emit }), seen, plan, emit };
}

export async function readAll(
  policy: string | ReadPlan,
  input: string | Uint8Array,
  options: ReadOptions & { chunk?: number } = {},
  readerOptions: Partial<ReaderOptions> = {},
) {
  const { reader, seen } = collect(policy, options, readerOptions);
  const bytes = Buffer.from(input);
  const { chunk = bytes.length } = options;
  for (let from = 0; from < bytes.length; from += chunk) await reader.push(bytes.subarray(from, from + chunk));
  await reader.end();
  return seen;
}
