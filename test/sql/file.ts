// Short ways to fill a file and to read it.
import { join } from 'node:path';
import { compile } from '../../compiler/index.ts';
import { connect, inFolder, type Connection } from '../property/support/database.ts';
import { OpenEngine, Triggers } from '../property/support/runtimes.ts';
import type { Input } from '../reference/model.ts';

/** 2025-06-01T09:00:00Z */
export const NINE = 1_748_768_400;

export const install = (policy: string): Connection => connect().exec(compile(policy).sql);

/** Integers read as numbers where that is exact. */
export function rows(file: Connection, sql: string): any[][] {
  const plain = (cell: unknown) =>
    typeof cell === 'bigint' && Number.isSafeInteger(Number(cell)) ? Number(cell) : cell;
  return [...(file.prepare(sql).raw().all() as unknown[][])].map((row) => [...row].map(plain));
}

export const cell = (file: Connection, sql: string): any => rows(file, sql)[0][0];

/** An event of a policy's first stream: its time, then its inputs. */
export type Row = Input[];

const stepOf = ([ts, ...inputs]: Row) => ({ stream: 0, ts, inputs });

export function throughTriggers(policy: string, events: Row[]): Connection {
  const triggers = new Triggers(install(policy), compile(policy));
  triggers.connection.transaction(() => {
    for (const event of events) {
      const refusal = triggers.take(stepOf(event));
      if (refusal !== null) throw new Error(refusal);
    }
  })();
  return triggers.connection;
}

export function throughEngine(policy: string, events: Row[], checkpointEvery = 10_000): Connection {
  return inFolder((folder) => {
    const path = join(folder, 'engine.db');
    const open = new OpenEngine(path, compile(policy));
    try {
      for (let done = 0; done < events.length; done += checkpointEvery) {
        for (const outcome of open.apply(events.slice(done, done + checkpointEvery).map(stepOf))) {
          if (outcome.kind === 'refused') throw new Error(outcome.message);
        }
        open.engine.checkpoint();
      }
    } finally {
      open.close();
    }
    return copyInMemory(path);
  });
}

/** Outlives the file. */
export function copyInMemory(path: string): Connection {
  const file = connect(path);
  // An image in WAL mode cannot be opened in memory.
  file.pragma('journal_mode = DELETE');
  const image = file.serialize();
  file.close();
  return connect(image);
}

/** For `describe.each`. Each gives the file after the events, and throws if one is refused. */
export const RUNTIMES: [string, (policy: string, events: Row[]) => Connection][] = [
  ['the triggers', throughTriggers],
  ['the Engine', throughEngine],
];

export const times = <Item>(count: number, make: (index: number) => Item): Item[] =>
  Array.from({ length: count }, (_, index) => make(index));
