import { once } from 'node:events';
import { setTimeout } from 'node:timers/promises';
import Database from 'better-sqlite3';
import { open } from '../../runtime/index.ts';
import { BASE, numbered, putWorkspace, sumTo } from '../cli/support/put.ts';

async function running(...args: string[]) {
  const space = putWorkspace();
  const put = space.start(...args);
  await put.nextLine();
  const other = new Database(space.path('m.db'), { timeout: 60_000 });
  return { ...space, ...put, other };
}

test('INSERTs beside a running put are all counted', async () => {
  const { child, other, nextLine, exited, totals } = await running('--seq', '--every', '3ms');
  const insert = other.prepare('INSERT INTO m (ts, v) VALUES (1748768400, 1000000)');
  for (let round = 0; round < 50; round++) {
    child.stdin.write(numbered(100 * round + 1, 100 * round + 100));
    if (round % 10 === 0) await nextLine();
    await setTimeout(round % 4);
    insert.run();
  }
  child.stdin.end();
  expect([await exited, totals()]).toEqual([0, [5050, sumTo(5000) + 50_000_000]]);
  other.close();
});

test('a reader keeps its view while put goes on, past many checkpoints', async () => {
  const { child, other, exited, totals } = await running('--seq', '--every', '10', '--sync', 'normal');
  other.exec('BEGIN');
  const seen = () => other.prepare('SELECT value FROM n').pluck().get();
  const before = seen();
  child.stdin.end(numbered(1, 30_000));
  child.stdout.resume();
  expect([await exited, seen(), totals()]).toEqual([0, before, [30_000, sumTo(30_000)]]);
  other.close();
});

test('while put cannot write, it stops taking input, and then loses none', async () => {
  const { child, other, exited, totals } = await running();
  other.exec('BEGIN IMMEDIATE');
  const megabyte = '1748768400,1\n'.repeat(80_000);
  let sent = 0;
  for (let isTaken = true; isTaken && sent < 100; sent++) {
    child.stdin.write(megabyte);
    isTaken = await Promise.race([once(child.stdin, 'drain').then(() => true), setTimeout(1000, false)]);
  }
  expect(sent).toBeLessThan(40);
  other.close();
  child.stdin.end();
  expect([await exited, totals()]).toEqual([0, [80_000 * sent, 80_000 * sent]]);
});

test('a killed put leaves no lock behind', async () => {
  const { child, other, exited, put, path } = await running();
  other.close();
  await expect(open(path('m.db'))).rejects.toThrow('another Engine');
  child.kill('SIGKILL');
  await exited;
  expect(put('ts,v\n1,1\n').status).toBe(0);
});

test('an Engine that has taken the write lock gives it up, even if checkpoints are manual', async () => {
  const { path, totals } = putWorkspace();
  const file = await open(path('m.db'), { policy: BASE, every: 'manual' });
  for (let count = 0; count < 300_000; count++) file.put('m', { ts: 1, v: 1 });
  while (file.position() === 0) await setTimeout(50);
  expect(totals()[0]).toBe(file.position());
  await file.close();
});
