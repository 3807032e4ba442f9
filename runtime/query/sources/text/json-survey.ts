import { pathText } from '../../../../compiler/check/names.ts';
import type { Path } from '../../../../grammar/syntax.ts';
import { Failure } from '../../../errors.ts';
import { MAX_COLUMNS } from '../../../input/faults.ts';
import type { FormatState } from '../../../input/format.ts';
import { findObject, parseObject } from '../../../input/json/object.ts';
import { exactly, sourceOf } from '../../../input/json/values.ts';
import type { ReadPlan } from '../../../input/plan.ts';
import type { ColumnType } from '../../table.ts';
import type { Guesses, Survey, Typing } from './survey.ts';

/** `wide` is an integer that a real would round. */
const enum Kind {
  Integer = 1,
  Wide = 2,
  Real = 4,
  Text = 8,
  Boolean = 16,
  Other = 32,
}

const HOLDS: readonly (readonly [ColumnType, kinds: number])[] = [
  ['integer', Kind.Integer | Kind.Wide],
  ['real', Kind.Integer | Kind.Real],
  ['text', Kind.Text],
  ['boolean', Kind.Boolean],
];

/** Objects that are keyed by ids have no end of paths. Those past this many are of any type. */
const MAX_NESTED = 10_000;

export const fitsReal = (integer: bigint): boolean => BigInt(Number(integer)) === integer;

const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;

/** `JSON.parse` would hide that 1.0 was written as a real, and round an id. So each number is first replaced by its kind. */
function withKinds(token: string): string {
  if (token.startsWith('"')) return token;
  const value = exactly(Number(token), 'any', sourceOf(token));
  if (typeof value === 'string') return String(Kind.Text);
  return String(
    /[.eE]/.test(token) ? Kind.Real : typeof value !== 'bigint' || fitsReal(value) ? Kind.Integer : Kind.Wide,
  );
}

/** Rewriting a longer record would take many times its size. There, a large number makes its column one of any type. */
const LONGEST_REWRITTEN = 1024 * 1024;
const roughKind = (number: number): Kind =>
  Number.isSafeInteger(number) ? Kind.Integer : Math.abs(number) < Number.MAX_SAFE_INTEGER ? Kind.Real : Kind.Other;

interface Seen {
  kinds: number;
  readonly inside: Map<string | number, Seen>;
}

export class JsonSurvey implements Survey {
  private readonly root: Seen = { kinds: 0, inside: new Map() };
  private nested = 0;

  constructor(private readonly set: Readonly<Record<string, string | number>>) {}

  add(record: string): void {
    const json = record.slice(findObject(record)).trim();
    if (json.length <= LONGEST_REWRITTEN)
      this.addInside(this.root, JSON.parse(json.replace(TOKEN, withKinds)) as object, Number);
    else this.addInside(this.root, JSON.parse(json) as object, roughKind);
  }

  private addInside(parent: Seen, holder: object, kindOf: (number: number) => number): void {
    for (const [step, value] of Array.isArray(holder) ? holder.entries() : Object.entries(holder)) {
      let seen = parent.inside.get(step);
      if (!seen) {
        if (parent !== this.root && ++this.nested > MAX_NESTED) continue;
        if (parent.inside.size === MAX_COLUMNS) throw new Failure(`a table is limited to ${MAX_COLUMNS} columns`);
        parent.inside.set(step, (seen = { kinds: 0, inside: new Map() }));
      }
      if (value === null) continue;
      seen.kinds |=
        typeof value === 'number'
          ? kindOf(value)
          : typeof value === 'string'
            ? Kind.Text
            : typeof value === 'boolean'
              ? Kind.Boolean
              : Kind.Other;
      if (typeof value === 'object') this.addInside(seen, value as object, kindOf);
    }
  }

  guess(): Guesses {
    this.add(JSON.stringify(this.set));
    const root = structuredClone(this.root);
    const isOverrun = this.nested > MAX_NESTED;
    const seenAt = (path: Path): Seen | undefined =>
      path.reduce<Seen | undefined>((seen, step) => seen?.inside.get(step), root);
    return {
      columns: [...root.inside].map(([name, { kinds }]) => typingOf([name], kinds)),
      nested(path) {
        // The readers also look under the flat name.
        const [deep, flat] = [seenAt(path), seenAt([pathText(path)])];
        if (isOverrun && root.inside.has(path[0])) return typingOf(path, Kind.Other);
        return (deep ?? flat) && typingOf(path, (deep?.kinds ?? 0) | (flat?.kinds ?? 0));
      },
      namesIn: (record) => Object.keys(parseObject(record.trim())!),
      stateFor: jsonState,
    };
  }
}

export const jsonState = ({ targets }: ReadPlan): FormatState => ({
  format: 'jsonl',
  timings: [],
  found: new Uint8Array(targets[0].fields.length).fill(1),
});

function typingOf(path: Path, kinds: number): Typing {
  const type = (kinds !== 0 && HOLDS.find(([, held]) => (kinds & ~held) === 0)?.[0]) || 'any';
  return { path, type, field: { type: 'any' }, isFinal: type === 'any' && kinds !== 0 };
}
