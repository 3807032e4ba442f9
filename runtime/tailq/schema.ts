// Each path's mix of types.
import { isTextCell, textPosition } from '../../compiler/emit-js/contract.ts';
import { toReal } from '../../compiler/values/number.ts';
import type { Row, Rows } from '../cli/output/cell.ts';
import type { Events } from '../engine/events.ts';
import type { Batch } from '../input/batch.ts';
import { spelled } from '../input/paths.ts';

/** Records that use ids as keys would have paths without end. */
export const MAX_PATHS = 2000;
const EXAMPLE_LENGTH = 40;

interface Field {
  readonly types: Map<string, { count: number; readonly example: string }>;
  readonly inner: Map<string, Field>;
}

const newField = (): Field => ({ types: new Map(), inner: new Map() });

function typeOf(value: unknown): string {
  if (typeof value === 'string') return toReal(value) === undefined ? 'text' : 'numeric text';
  return value === null ? 'null' : Array.isArray(value) ? 'array' : typeof value;
}

function exampleOf(value: unknown): string {
  // JSON.parse has rounded a number this large, so its last digits would mislead.
  if (typeof value === 'number' && Math.abs(value) > Number.MAX_SAFE_INTEGER) return value.toExponential(3);
  const text = typeof value === 'string' ? value : JSON.stringify(value);
  return text.length > EXAMPLE_LENGTH ? `${text.slice(0, EXAMPLE_LENGTH).toWellFormed()}...` : text;
}

export class Schema {
  /** Whether some paths found no room. */
  isFull = false;
  private readonly root = newField();
  private paths = 0;
  private events = 0;

  /** An event is its time and the whole record. */
  take({ count, faults }: Batch, { cells, texts }: Events): void {
    for (let row = 0; row < count; row++) {
      const cell = cells[2 * row + 1];
      if (faults?.has(row) || !isTextCell(cell)) continue;
      this.events++;
      this.add(this.root, JSON.parse(texts[textPosition(cell)]));
    }
  }

  get result(): Rows {
    return { columns: ['path', 'type', 'events', 'percent', 'example'], rows: [...this.rowsUnder(this.root, '')] };
  }

  private add({ inner }: Field, object: Record<string, unknown>): void {
    for (const name in object) {
      if (!inner.has(name)) {
        this.isFull ||= this.paths === MAX_PATHS;
        if (this.isFull) continue;
        this.paths++;
        inner.set(name, newField());
      }
      const [field, value] = [inner.get(name)!, object[name]];
      const type = typeOf(value);
      const seen = field.types.get(type);
      if (seen) seen.count++;
      else field.types.set(type, { count: 1, example: exampleOf(value) });
      if (type === 'object') this.add(field, value as Record<string, unknown>);
    }
  }

  /** Paths come in the order in which they were first seen, and types by their frequency. */
  private *rowsUnder({ inner }: Field, prefix: string): Generator<Row> {
    for (const [name, field] of inner) {
      const path = prefix + spelled(name);
      const isOnlyAParent = field.types.size === 1 && field.inner.size > 0;
      const types = isOnlyAParent ? [] : [...field.types].sort(([, a], [, b]) => b.count - a.count);
      for (const [type, { count, example }] of types) yield [path, type, count, this.percent(count), example];
      yield* this.rowsUnder(field, `${path}.`);
    }
  }

  /** Rounding never makes "all" of nearly all, or "none" of a few. */
  private percent(count: number): number {
    return count === this.events ? 100 : Math.min(99.9, Math.max(0.1, Math.round((1000 * count) / this.events) / 10));
  }
}
