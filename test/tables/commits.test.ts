// The log's logic on a folder in memory, where a test chooses what happens between two steps.
import { commitRows, baseFor, restore, type WriteOperation } from '../../runtime/tables/commit.ts';
import type { Folder } from '../../runtime/tables/folder.ts';
import { history } from '../../runtime/tables/history.ts';
import { commitPath } from '../../runtime/tables/log.ts';
import type { Schema } from '../../runtime/tables/schema.ts';
import { openLog } from '../../runtime/tables/snapshot.ts';
import { vacuum } from '../../runtime/tables/vacuum.ts';

const DAY = 86_400_000;
const SCHEMA: Schema = [{ name: 'n', type: 'int' }];

class Memory implements Folder {
  name = 'table';
  owner = 'here-1';
  files = new Map<string, { text: string; modified: number }>();
  isRunning = (_: string): boolean | undefined => true;
  list = (directory: string) =>
    [...this.files.keys()]
      .filter((path) => path.includes('/') === (directory !== ''))
      .map((path) => path.split('/').at(-1)!);
  stat = (path: string) => this.files.get(path) && { ...this.files.get(path)!, size: this.readText(path)!.length };
  readText = (path: string) => this.files.get(path)?.text;
  put = (path: string, text: string, modified = Date.now()) => this.files.set(path, { text, modified }).get(path)!;
  create(path: string) {
    const file = this.put(path, '');
    return { write: (bytes: Uint8Array) => void (file.text += Buffer.from(bytes)), sync() {}, close() {} };
  }
  rewrite = (path: string, text: string) => this.files.has(path) && Boolean(this.put(path, text));
  link(path: string, name: string): ReturnType<Folder['link']> {
    if (!this.files.has(path)) return 'gone';
    return this.files.has(name) ? 'taken' : (this.files.set(name, this.files.get(path)!), 'linked');
  }
  remove = (path: string) => void this.files.delete(path);
}

let folder: Memory;
beforeEach(async () => {
  folder = new Memory();
  await write('CREATE', 0);
});

/** `meanwhile` runs once the row is in its file, before the commit. */
function write(operation: WriteOperation, n: number, meanwhile = (): unknown => 0, schema = SCHEMA) {
  return commitRows(folder, baseFor(folder, operation), operation, schema, async (put) => {
    put(Buffer.from(`${n}`));
    await meanwhile();
    return 1;
  });
}

const rows = (version?: number) =>
  [...openLog(folder).advance(version).parts.keys()].map((path) => Number(folder.readText(path)));
const partOf = (digit: string) => `part-${digit.repeat(32)}.jsonl`;
const logged = (version: number, ...actions: object[]) =>
  folder.put(commitPath(version), actions.map((action) => JSON.stringify(action)).join('\n'));

test('an append that is outrun takes the next version', async () => {
  expect(await write('APPEND', 2, () => write('OVERWRITE', 1))).toEqual({ version: 2, rows: 1 });
  expect([rows(0), rows(1), rows(2)]).toEqual([[0], [1], [1, 2]]);
  expect(folder.readText(commitPath(2))).toContain('"readVersion":1');
});

test("no other write undoes a rival's, and none leaves a file behind", async () => {
  await expect(write('OVERWRITE', 9, () => write('APPEND', 1))).rejects.toThrow('another writer made version 1');
  const changeColumns = () => write('OVERWRITE', 2, undefined, [{ name: 'n', type: 'str' }]);
  await expect(write('APPEND', 9, changeColumns)).rejects.toThrow('another writer changed the columns');
  expect([rows(1), rows(), folder.files.size]).toEqual([[0, 1], [2], 6]);
});

test('restore brings back rows and columns, unless they were vacuumed', async () => {
  await write('OVERWRITE', 1, undefined, [{ name: 'm', type: 'float' }]);
  await restore(folder, 0);
  expect([rows(), openLog(folder).advance().schema]).toEqual([[0], SCHEMA]);
  await vacuum(folder, { versions: 1 });
  await expect(restore(folder, 1)).rejects.toThrow('version 1 cannot be read');
  expect(rows()).toEqual([0]);
  expect(history(folder).rows.map((row) => row.at(-1))).toEqual(['n:int', 'vacuumed; m:float', 'n:int']);
});

describe('vacuum', () => {
  test('keeps every version unless told otherwise', async () => {
    for (const n of [1, 2, 3]) await write('OVERWRITE', n);
    expect((await vacuum(folder)).removed).toEqual([]);
    expect((await vacuum(folder, { versions: 1 }, true)).removed).toHaveLength(3);
    await vacuum(folder, { versions: 2 });
    expect([0, 1, 2, 3].flatMap((version) => rows(version))).toEqual([NaN, NaN, 2, 3]);
  });

  test('by time keeps the version that was the newest when that time began', async () => {
    for (const n of [1, 2, 3]) await write('OVERWRITE', n);
    for (const [version, days] of [30, 20, 5, 1].entries()) {
      const text = folder.readText(commitPath(version))!;
      folder.put(commitPath(version), text.replace(/\d{13}/, String(Date.now() - days * DAY)));
    }
    await vacuum(folder, { ms: 7 * DAY });
    expect([0, 1, 2, 3].flatMap((version) => rows(version))).toEqual([NaN, 1, 2, 3]);
  });

  test("removes a stray data file only when it is old, and never another's file", async () => {
    const others = ['notes.txt', 'part-1.jsonl', `${partOf('a')}.bak`, '_delta_log/.other.tmp'];
    for (const path of [...others, partOf('b')]) folder.put(path, '', 0);
    folder.put(partOf('c'), '');
    logged(1, { add: { path: 'notes.txt', size: 0, numRecords: 0 } }, { remove: { path: 'notes.txt' } });
    expect((await vacuum(folder, { versions: 1 })).removed.map(({ path }) => path)).toEqual([partOf('b')]);
  });

  test('spares a running writer, however slow', async () => {
    await write('APPEND', 1, () => {
      for (const file of folder.files.values()) file.modified = 0;
      return vacuum(folder, { versions: 1 });
    });
    expect(rows()).toEqual([0, 1]);
  });

  test('that takes a writer for dead keeps it from committing', async () => {
    folder.isRunning = () => false;
    await expect(write('APPEND', 1, () => vacuum(folder))).rejects.toThrow('nothing was changed');
    expect([rows(), folder.files.size]).toEqual([[0], 2]);
  });

  test('spares the files of a restore that started first', async () => {
    await write('OVERWRITE', 1);
    await Promise.all([restore(folder, 0), vacuum(folder, { versions: 1 })]);
    expect(rows()).toEqual([0]);
  });

  test('that has decided on a file makes a later restore wait, and fail', async () => {
    await write('OVERWRITE', 1);
    const { remove } = folder;
    let restoring: Promise<unknown> | undefined;
    const delayed: string[] = [];
    folder.remove = (path) => {
      restoring ??= restore(folder, 0);
      delayed.push(path);
    };
    await vacuum(folder, { versions: 1 });
    await new Promise((resolve) => setTimeout(resolve, 30));
    delayed.forEach((folder.remove = remove));
    await expect(restoring).rejects.toThrow('version 0 cannot be read');
    expect(rows()).toEqual([1]);
  });
});

test.each([
  ['does not lead to a file inside the table', { add: { path: 'a/../../b', size: 1, numRecords: 1 } }],
  ['does not lead to a file inside the table', { remove: { path: '/a' } }],
  ['does not lead to a file inside the table', { remove: { path: '..\\a' } }],
  ['"numRecords" is not a count', { add: { path: 'a', size: 1 } }],
  ['has the type "date"', { metaData: { schema: [{ name: 'a', type: 'date' }] } }],
  ['"rename" is no action', { rename: {} }],
  ['this is no JSON object', []],
])('a commit is refused with: %s', (message, action) => {
  logged(1, { commitInfo: {} }, action);
  expect(rows).toThrow(new RegExp(`01.json: line 2: .*${message}`));
  expect(rows(0)).toEqual([0]);
});
