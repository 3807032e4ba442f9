import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import Database from 'better-sqlite3';
import { CLI, workspace } from './cli.ts';

export const BASE = `stream m { value v integer  rollup 1h keep forever }
precompute n = count(m)  precompute total = sum(m.v)`;

/** A folder with `m.precompute`, whose file is `m.db`. */
export function putWorkspace(policy = BASE) {
  const space = workspace();
  space.write('m.precompute', policy);
  const command = ['put', '--policy', 'm.precompute'];

  function rows(sql: string, file = 'm.db') {
    const database = new Database(space.path(file), { fileMustExist: true });
    try {
      return database.prepare(sql).raw().all();
    } finally {
      database.close();
    }
  }

  /** Starts a `put` whose stdin stays open. */
  function start(...args: string[]) {
    const child = spawn(process.execPath, [CLI, ...command, ...args], { cwd: space.folder });
    child.stdin.on('error', () => {});
    const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
    const exited = once(child, 'close').then(([status]) => status);
    return { child, exited, nextLine: async () => (await lines.next()).value };
  }

  return {
    ...space,
    rows,
    start,
    put: (input: string, ...args: string[]) => space.feed(input, ...command, ...args),
    load: (...args: string[]) => space.run(...command, '--input', ...args),
    totals: () => rows('SELECT n.value, total.value FROM n, total')[0],
    rejects: () => rows('SELECT line, input FROM _precomputing_rejects'),
  };
}

/** Numbered events `from` to `to`, whose values are their numbers. */
export const numbered = (from: number, to: number) =>
  Array.from({ length: to - from + 1 }, (_, index) => `${from + index},1748768400,${from + index}\n`).join('');

export const sumTo = (last: number) => (last * (last + 1)) / 2;
