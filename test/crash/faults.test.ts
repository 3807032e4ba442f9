import { closeSync, openSync, readFileSync, rmSync, writeSync } from 'node:fs';
import { compile } from '../../compiler/index.ts';
import { Failure, open } from '../../runtime/index.ts';
import { PrecomputedFile } from '../../runtime/library/file.ts';
import { ensureSchema } from '../../runtime/store/schema.ts';
import { openStore } from '../../runtime/store/sqlite.ts';
import { BASE, numbered, putWorkspace, sumTo } from '../cli/support/put.ts';

const KEEPING = BASE.replace('rollup', 'raw keep forever  rollup');

function overwrite(path: string, at: number, bytes: Uint8Array) {
  const fd = openSync(path, 'r+');
  writeSync(fd, bytes, 0, bytes.length, at);
  closeSync(fd);
}

test('put stops at a limit on file size with the last ok in the file, and goes on from there', () => {
  const { write, shell, load, totals } = putWorkspace(KEEPING);
  write('x.csv', `n,ts,v\n${numbered(1, 200_000)}`);
  const { status, stdout, stderr } = shell(
    'ulimit -f 2000; precomputing put --policy m.precompute --every 5000 --input x.csv',
  );
  expect([status, stderr]).toEqual([1, expect.stringMatching(/^precomputing: m.db: .*I\/O error.*last checkpoint\n$/)]);
  const last = Number(/ok (\d+)\n$/.exec(stdout)![1]);
  expect(totals()).toEqual([last, sumTo(last)]);
  load('x.csv');
  expect(totals()).toEqual([200_000, sumTo(200_000)]);
});

test('in the library, a full disk fails every later call, and frees the file for others', async () => {
  const { path, sql, totals } = putWorkspace();
  const store = openStore(path('m.db'), { access: 'engine' });
  const file = new PrecomputedFile(store, ensureSchema(store, compile(KEEPING)), 'manual');
  file.put('m', { ts: 1, v: 1 });
  await file.checkpoint();
  store.exec('PRAGMA max_page_count = 1');
  for (let count = 0; count < 1000; count++) file.put('m', { ts: 2, v: 1 });
  await expect(file.checkpoint()).rejects.toThrow('m.db: the disk is full');
  expect(() => file.put('m', { ts: 3, v: 1 })).toThrow('the disk is full');
  expect(() => file.get('n')).toThrow('the disk is full');
  sql('m.db', 'INSERT INTO m (ts, v) VALUES (4, 10)');
  await expect(file.close()).rejects.toThrow('the disk is full');
  await (await open(path('m.db'))).close();
  expect(totals()).toEqual([2, 11]);
});

test.each([
  // Permissions would not hold back root, but SQLite also takes a later write version for read-only.
  ['read-only', ({ path }) => overwrite(path('m.db'), 18, Uint8Array.of(3))],
  ['damaged', ({ path }) => overwrite(path('m.db'), 4096, new Uint8Array(20_000).fill(7))],
  ['damaged', ({ path, write }) => write('m.db', readFileSync(path('m.db')).subarray(0, 10_000))],
  ['format 99', ({ sql }) => sql('m.db', 'UPDATE _precomputing SET format = 99')],
  ['not a SQLite database', ({ write }) => write('m.db', 'my notes\n'.repeat(100))],
  ['not a precomputing file', ({ sql }) => sql('m.db', 'DROP TABLE _precomputing; CREATE TABLE _precomputing (x)')],
])('a file is refused by name and left as it was: %s', async (cause, spoil) => {
  const space = putWorkspace();
  space.create('m.db', BASE, 'INSERT INTO m (ts, v) VALUES (1, 1)');
  spoil(space);
  const before = readFileSync(space.path('m.db'));
  const named = expect.stringMatching(`m.db: .*${cause}`);
  expect(space.put('ts,v\n2,2\n')).toMatchObject({
    status: 1,
    stdout: expect.not.stringContaining('ok'),
    stderr: named,
  });
  const error = await open(space.path('m.db'), { policy: BASE })
    .then(async (file) => {
      try {
        file.put('m', { ts: 2, v: 2 });
      } finally {
        await file.close();
      }
    })
    .catch((error) => error);
  expect([error instanceof Failure, error.message]).toEqual([true, named]);
  expect(readFileSync(space.path('m.db')).equals(before)).toBe(true);
});

test('nothing is acknowledged into a file that has been deleted', async () => {
  const { start, path } = putWorkspace();
  const { child, nextLine, exited } = start();
  await nextLine();
  rmSync(path('m.db'));
  child.stdin.write('ts,v\n1,1\n');
  expect([await nextLine(), await exited]).toEqual([undefined, 1]);
});
