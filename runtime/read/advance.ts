import { identifier } from '../../compiler/emit-sql/quote.ts';
import type { Compiled } from '../../compiler/index.ts';
import { TIME_FORMS, toTime } from '../../compiler/values/time.ts';
import { UsageError } from '../errors.ts';
import { findStream } from '../input/plan.ts';
import { isSqliteError } from '../store/faults.ts';
import type { Store } from '../store/store.ts';
import { isoTime } from './iso-time.ts';

export interface Advanced {
  readonly stream: string;
  readonly moved: boolean;
  /** What happened to the clock, as a sentence for the user. */
  readonly note: string;
}

/** The stream's clock in microseconds, or undefined before its first event. */
export function readClock(store: Store, stream: string): number | undefined {
  return toTime(store.prepare(`SELECT ts FROM ${identifier(`${stream}_clock`)}`).row()?.[0]);
}

/** The last closed period, or null if the stream has none. */
export function readClosedThrough(store: Store, stream: string): string | null {
  return (store.prepare(`SELECT * FROM ${identifier(`${stream}_clock`)}`).row()?.[1] as string | undefined) ?? null;
}

/** Moves one stream's clock, or every stream's, to `time` (any form of time, or 'now'): all of them or none. */
export function advance(store: Store, compiled: Compiled, time: unknown, stream?: string): Advanced[] {
  const target = toTime(time === 'now' ? new Date() : time, compiled.policy.zone);
  if (target === undefined) throw new UsageError(`"${String(time)}" is not a time; give ${TIME_FORMS}, or "now"`);
  const chosen = stream === undefined ? compiled.policy.streams : [findStream(compiled.policy, stream)];

  store.exec('BEGIN IMMEDIATE');
  try {
    const results = chosen.map(({ name }) => advanceStream(store, name, target));
    store.exec('COMMIT');
    return results;
  } catch (error) {
    if (store.inTransaction) store.exec('ROLLBACK');
    const refused = isSqliteError(error) && error.code === 'SQLITE_CONSTRAINT_TRIGGER';
    throw refused ? new UsageError(error.message, { cause: error }) : error;
  }
}

function advanceStream(store: Store, stream: string, target: number): Advanced {
  const clock = readClock(store, stream);
  const moved = clock === undefined || clock < target;
  if (moved) store.prepare(`UPDATE ${identifier(`${stream}_clock`)} SET ts = ?`).run([isoTime(target)]);
  const state = moved ? `now ${isoTime(target)}` : `already at ${isoTime(clock)}, and stays there`;
  const closed = readClosedThrough(store, stream);
  return {
    stream,
    moved,
    note: `${stream}: the clock is ${state}${closed === null ? '' : `; closed through ${closed}`}`,
  };
}
