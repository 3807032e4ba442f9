// From a reader's batch to a table's: checks each cell against its column's type, and drops unreadable records.
import { isTextCell, MISSING, TEXT_UNIT, textPosition, UNUSABLE, WIDE } from '../../../../compiler/emit-js/contract.ts';
import { Byte } from '../../../input/bytes.ts';
import type { Batch } from '../../table.ts';
import { fitsReal } from './json-survey.ts';
import type { Parsed } from './read.ts';
import type { Typing } from './survey.ts';

/** For each row that has one, the first column whose type its value does not fit. Such cells become NULL. */
export type Misfits = Map<number, Typing>;

export function typeCells(parsed: Parsed, typings: readonly Typing[]): Misfits {
  const misfits: Misfits = new Map();
  const { count, rows, faults, hasUnusable } = parsed.batch;
  const width = 1 + typings.length;
  const cells = rows.cells[0].subarray(0, count * width);
  typings.forEach((typing, column) => {
    const isUntyped = typing.field.type === 'any';
    if (isUntyped ? typing.isFinal && typing.type === 'any' : !hasUnusable) return;
    const type = isUntyped ? typeUntyped : findUnusable;
    for (let at = 1 + column; (at = type(cells, at, width, typing, parsed)) < cells.length; at += width) {
      const row = Math.floor(at / width);
      cells[at] = MISSING;
      if (!faults?.has(row) && !misfits.has(row)) misfits.set(row, typing);
    }
  });
  return misfits;
}

// Each of these goes down a column from the cell `from`, and stops at one that does not fit.

function findUnusable(cells: Float64Array, from: number, width: number): number {
  let at = from;
  while (at < cells.length && cells[at] !== UNUSABLE) at += width;
  return at;
}

function typeUntyped(cells: Float64Array, from: number, width: number, { type }: Typing, parsed: Parsed): number {
  const unit = TEXT_UNIT;
  const inverse = 1 / unit;
  let at = from;
  for (; at < cells.length; at += width) {
    const cell = cells[at];
    if (cell !== cell) continue;
    if (type === 'text') {
      if (cell < unit) break;
      cells[at] = cell * inverse - 1;
    } else if (type === 'boolean') {
      const size = cell < 0 && isTextCell(cell) && lengthOfWord(parsed.texts, textPosition(cell));
      if (!size) break;
      cells[at] = Number(size === 'true'.length);
    } else if (cell === WIDE && type !== 'any') {
      const integer = parsed.batch.wide?.[0].get(at) ?? 0n;
      if (type === 'integer') continue;
      if (!fitsReal(integer)) break;
      cells[at] = Number(integer);
    } else if (type === 'any' || Math.abs(cell) >= unit || (type === 'integer' && !Number.isSafeInteger(cell))) break;
  }
  return at;
}

/** Of the JSON text at a position, if it is `true` or `false` and not an array or an object. Else 0. */
function lengthOfWord(texts: Batch['texts'], position: number): number {
  if (!('spans' in texts)) return /^[tf]/.test(texts[position]) ? texts[position].length : 0;
  const from = texts.spans[2 * position];
  const first = texts.bytes[from];
  return first === Byte.OpenArray || first === Byte.OpenObject ? 0 : texts.spans[2 * position + 1] - from;
}

const NONE_WIDE = new Map<number, bigint>();

export function readableRows({ batch, texts }: Parsed, width: number): Batch {
  const { count, faults } = batch;
  const [cells] = batch.rows.cells;
  const allWide = batch.wide?.[0] ?? NONE_WIDE;
  if (!faults) return { count, cells, texts, wide: allWide };
  const wide = new Map<number, bigint>();
  let kept = 0;
  for (let at = 0; at < count * width; at++) {
    if (faults.has(Math.floor(at / width))) continue;
    if (cells[at] === WIDE) wide.set(kept, allWide.get(at)!);
    cells[kept++] = cells[at];
  }
  return { count: kept / width, cells, texts, wide };
}
