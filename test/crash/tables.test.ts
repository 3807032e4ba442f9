// Real processes race for a versioned table, and some are killed.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, watch } from 'node:fs';
import { CLI, workspace } from '../cli/support/cli.ts';
import { runsOf } from '../property/support/check.ts';

const { folder, path, feed, run, write } = workspace();
const ROWS = 20_000;

function start(...words: string[]) {
  const child = spawn(process.execPath, [CLI, 'table', ...words], { cwd: folder, stdio: 'ignore' });
  return { child, status: once(child, 'exit').then(([status]) => status as number | null) };
}

function writer(action: string, table: string, id: number) {
  write(`${id}.csv`, `writer,n\n${`${id},1\n`.repeat(ROWS)}`);
  return start(action, table, '--input', `${id}.csv`);
}

/** The writers whose rows a version has, in order. It must have all of each one's. */
function writersIn(table: string, ...flags: string[]) {
  const { stdout, status } = run(
    'query',
    `SELECT writer, count(*) FROM ${table} GROUP BY writer ORDER BY writer`,
    '--csv',
    ...flags,
  );
  const rows = stdout
    .trim()
    .split('\n')
    .slice(1)
    .map((line) => line.split(',').map(Number));
  expect([status, rows.filter(([, count]) => count !== ROWS)]).toEqual([0, []]);
  return rows.map(([id]) => id);
}

test('one of several creators wins, and every racing append lands, beside vacuums', async () => {
  const created = await Promise.all([0, 1, 2].map((id) => writer('create', 'race', id).status));
  expect(created.toSorted()).toEqual([0, 1, 1]);
  const ids = [3, 4, 5, 6, 7, 8, 9];
  const racers = ids.flatMap((id) => [writer('append', 'race', id), start('vacuum', 'race', '--keep', '1')]);
  expect(await Promise.all(racers.map(({ status }) => status))).toEqual(racers.map(() => 0));
  expect(writersIn('race')).toEqual([created.indexOf(0), ...ids]);
  expect(writersIn('race', '--version', '3')).toHaveLength(4);
});

test('a killed writer has committed all its rows or none, and vacuum clears what it left', async () => {
  feed('', 'table', 'create', 'kill', '--schema', 'writer:int,n:int');
  let committed: unknown[] = [];
  let killed = 0;
  for (let id = 0; id < runsOf(8); id++) {
    const { child, status } = writer('append', 'kill', id);
    // It dies after so many changes to the table's files, so that the kills fall on every step of a commit.
    let changes = 1 + (id % 8);
    const watchers = ['kill', 'kill/_delta_log'].map((name) =>
      watch(path(name), () => --changes || child.kill('SIGKILL')),
    );
    const ended = await status;
    for (const watcher of watchers) watcher.close();
    const now = writersIn('kill');
    expect([[...committed, id], ...(ended === 0 ? [] : [committed])]).toContainEqual(now);
    committed = now;
    if (ended === null) killed++;
  }
  expect(killed).toBeGreaterThan(0);
  expect(run('table', 'vacuum', 'kill').status).toBe(0);
  expect(writersIn('kill')).toEqual(committed);
  expect(readdirSync(path('kill'), { recursive: true })).toHaveLength(2 + 2 * committed.length);
});
