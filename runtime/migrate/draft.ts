// A plan as it is put together: what to tell the user, and what to do.
import type { Table } from '../../compiler/ir/program.ts';
import { tableSql } from '../../compiler/emit-sql/objects.ts';
import { DAY, HOUR } from '../../compiler/rules/grid.ts';
import type { Zone } from '../../compiler/values/zone.ts';
import type { Gap, PartKind } from '../read/gaps.ts';
import { isoTime } from '../read/iso-time.ts';
import type { Move } from './pour.ts';
import type { Work } from './work.ts';

export interface Change {
  readonly action: 'add' | 'change' | 'drop';
  /** A view, a field or a setting. */
  readonly subject: string;
  readonly detail: string;
  /** Whether it gives up something that the file has, and so needs `drop`. */
  readonly loses: boolean;
}

export function durationText(seconds: number, endless = 'forever'): string {
  if (seconds === Infinity) return endless;
  const units = Object.entries({ d: DAY, h: HOUR, m: 60, s: 1 });
  const [unit, length] = units.find(([, each]) => seconds % each === 0 && seconds >= each) ?? ['s', 1];
  return `${seconds / length}${unit}`;
}

const shapeOf = (table: Table): string => tableSql({ ...table, comment: '' });

/** Whether the move would only make the same table again. */
const changesNothing = ({ from, into, values, where = [] }: Move): boolean =>
  where.length === 0 &&
  shapeOf(from) === shapeOf(into) &&
  [...into.key, ...into.columns].every((own) =>
    values.some(
      ([{ name }, value]) => name === own.name && (name === '_row' || (value.kind === 'column' && value.name === name)),
    ),
  );

export class Draft {
  readonly changes: Change[] = [];
  readonly gaps: Gap[] = [];
  /** Views that lose nothing only if the new policy can use every raw event. */
  readonly regroupedFromRaw: string[] = [];
  /** Old tables that are the new ones as they stand. */
  readonly staying = new Set<Table>();
  /** The stages of the work. Folds are within the old tables, and replays read them before any move changes them. */
  readonly folds: Move[] = [];
  readonly replays: ((work: Work) => void)[] = [];
  readonly moves: Move[] = [];

  constructor(private readonly zone: Zone) {}

  say(action: Change['action'], subject: string, detail: string, loses = false): void {
    this.changes.push({ action, subject, detail, loses });
  }

  /** Says that a setting changed, if it did. */
  compare(subject: string, setting: string, was: string, now: string): void {
    if (was !== now) this.say('change', subject, `${setting} was ${was}, and is now ${now}`);
  }

  /** For a move of all of a table into its own successor, which is left out where it can be. */
  carry(move: Move): void {
    if (changesNothing(move)) this.staying.add(move.from);
    else this.moves.push(move);
  }

  record(view: string, part: PartKind, field: string, since: number): void {
    if (since > -Infinity) this.gaps.push({ view, part, field, since });
  }

  time(micros: number): string {
    return isoTime(micros, this.zone);
  }

  /** How something new is filled, and how far back. */
  filling(source: string | undefined, since: number): string {
    if (since === -Infinity) return source ? `filled from ${source}, in full` : 'nothing has been counted yet';
    const covers = `covers from ${this.time(since)}`;
    return source ? `filled from ${source}; ${covers}` : `the file keeps nothing to fill it from; ${covers}`;
  }
}
