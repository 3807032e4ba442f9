import { appendFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { BASE, numbered, putWorkspace, sumTo } from './support/put.ts';

const HEADER = 'n,ts,v\n';

describe.each([3, 5000])('a file of %i events', (count) => {
  const csv = HEADER + numbered(1, count);

  test('counts once, under any name and compressed', () => {
    const { write, load, totals } = putWorkspace();
    write('x.csv', csv);
    write('copy.gz', gzipSync(csv));
    load('x.csv', 'x.csv');
    expect(load('copy.gz', 'x.csv')).toMatchObject({ status: 0, stderr: expect.stringContaining('loaded before') });
    expect(totals()).toEqual([count, sumTo(count)]);
  });

  test('goes on where it stopped when it has grown, and its older copy stays known', () => {
    const { write, load, totals, rejects } = putWorkspace();
    write('old.csv', csv);
    load('old.csv');
    write('x.csv', `${csv}0,1,x\n${numbered(count + 1, count + 2)}`);
    expect(load('x.csv').status).toBe(3);
    expect(load('old.csv', 'x.csv').status).toBe(0);
    expect([totals(), rejects()]).toEqual([[count + 2, sumTo(count + 2)], [[count + 2, '0,1,x']]]);
  });

  test('is new when it was rewritten with other events at the same size', () => {
    const { write, load, totals } = putWorkspace();
    write('x.csv', csv);
    load('x.csv');
    write('x.csv', csv.replaceAll('1748768400', '1748768401'));
    load('x.csv');
    expect(totals()[0]).toBe(2 * count);
  });

  test('is refused when a line was corrected in place, in the first run or a later one', () => {
    const { write, load, totals } = putWorkspace();
    const refused = { status: 1, stderr: expect.stringContaining('would count twice') };
    const grown = `${csv}0,1,x\n${numbered(count + 1, count + 1)}`;
    write('x.csv', csv);
    load('x.csv');
    write('x.csv', csv.replace(/.\n$/, '9\n'));
    expect(load('./x.csv')).toMatchObject(refused);
    write('x.csv', grown);
    load('x.csv');
    write('x.csv', grown.replace(',x', ',7'));
    expect(load('x.csv')).toMatchObject(refused);
    expect(totals()).toEqual([count + 1, sumTo(count + 1)]);
  });
});

describe('a file that replaces another', () => {
  const lines = (from: number, to: number) =>
    Array.from({ length: to - from + 1 }, (_, index) => `${1748768400 + from + index},${from + index}\n`);

  function replace(before: string[], after: string[], ...flags: string[]) {
    const { write, load, totals } = putWorkspace();
    const [, second] = [before, after].map((rows) => {
      write('x.csv', `ts,v\n${rows.join('')}`);
      return load('x.csv', ...flags);
    });
    return { ...second, events: totals()[0] };
  }

  test.each([
    ['the range has moved on', lines(1, 900), lines(300, 1200), 601, ['--every', '1']],
    ['the range has moved on, sorted', lines(1, 900), lines(300, 1200), 601, ['--sort']],
    ['new lines come first', lines(1, 9).reverse(), lines(1, 900).reverse(), 893, []],
    ['the first line was corrected', lines(1, 9), ['1748768401,7\r\n', ...lines(2, 9)], 9, []],
  ])('is refused where %s', (_, before, after, line, flags) => {
    const stderr = expect.stringContaining(`x.csv: line ${line} was loaded before`);
    expect(replace(before, after, ...flags)).toMatchObject({ status: 1, stderr, events: before.length });
  });

  test('is counted if it only goes on with the same line in the same second', () => {
    const [same] = lines(3, 3);
    expect(replace([...lines(1, 3), same], [same, ...lines(3, 4)])).toMatchObject({ status: 0, events: 7 });
  });

  test('may overlap it where events have ids', () => {
    const { write, load, totals } = putWorkspace(
      BASE.replace('m {', 'm exact { id request refuse repeats 7d  late 48h '),
    );
    for (const last of [3, 5]) {
      write('x.csv', `request,ts,v\n${numbered(1, last).split(/^/m).reverse().join('')}`);
      expect(load('x.csv').status).toBe(0);
    }
    expect(totals()).toEqual([5, sumTo(5)]);
  });
});

test('a file is not counted again under another --encoding', () => {
  const { write, load, totals } = putWorkspace(BASE.replace('value', 'key k  value'));
  write('x.csv', Buffer.from('ts,k,v\n1,caf\xe9,1\n2,tea,2\n', 'latin1'));
  expect(load('x.csv').status).toBe(3);
  expect(load('x.csv', '--encoding', 'windows-1252').status).toBe(1);
  expect(totals()).toEqual([1, 2]);
});

test('a last line without a line end is not corrected in place either, however often it was read', () => {
  const { write, load, totals } = putWorkspace();
  write('x.csv', 'ts,v\n1,5\n2,x');
  load('x.csv', 'x.csv');
  write('x.csv', 'ts,v\n1,5\n2,6');
  expect([load('x.csv').status, totals()]).toEqual([1, [1, 5]]);
});

test('two files may start with the same event', () => {
  const { write, load, totals } = putWorkspace();
  write('a.csv', 'ts,v\n1,0\n2,5\n');
  write('b.csv', 'ts,v\n1,0\n2,6\n');
  expect(load('a.csv', 'b.csv').status).toBe(0);
  expect(totals()).toEqual([4, 11]);
});

test('a new file of which no line could be used leaves its name to the corrected policy', () => {
  const { write, load, totals } = putWorkspace();
  write('x.csv', 'ts,v\n1,0.5\n2,0.25\n');
  expect(load('x.csv')).toMatchObject({ status: 1, stderr: expect.stringContaining('real') });
  write('m.precompute', BASE.replace('integer', 'real'));
  load('x.csv');
  expect(totals()).toEqual([2, 0.75]);
});

test('the SQLite file is not taken for one more input', () => {
  const { write, load } = putWorkspace();
  write('x.csv', 'ts,v\n1,5\n');
  expect(load('x.csv', 'out.db')).toMatchObject({ status: 2, stderr: expect.stringContaining('before --input') });
});

test('another --set is another load', () => {
  const { write, load, rows } = putWorkspace('stream m { key host  value v }  precompute total = sum(m.v) by host');
  write('x.csv', 'ts,v\n1,5\n');
  for (const host of ['a', 'b', 'a']) load('x.csv', '--set', `host=${host}`);
  expect(rows('SELECT * FROM total ORDER BY host')).toEqual([
    ['a', 5],
    ['b', 5],
  ]);
});

test('a file that gave nothing can be tried again with other options', () => {
  const { write, load, put, totals } = putWorkspace();
  put('1,1\n');
  write('x.csv', 'ts,at,v\nx,1,2\n');
  expect(load('x.csv').status).toBe(1);
  expect(load('x.csv', '--time', 'at').status).toBe(0);
  expect(totals()).toEqual([2, 3]);
});

describe('a last line without a line end', () => {
  function grow(start: string, more: string) {
    const space = putWorkspace();
    space.write('x.csv', `ts,v\n1,5\n${start}`);
    space.load('x.csv');
    expect(space.load('x.csv').status).toBe(0);
    appendFileSync(space.path('x.csv'), more);
    return { ...space.load('x.csv'), totals: space.totals(), rejects: space.rejects() };
  }

  test('may get its line end later', () => {
    expect(grow('2,12', '\r\n3,x\r\n4,100\r\n')).toMatchObject({ totals: [3, 117], rejects: [[4, '3,x']] });
  });

  test('fails by name if it was counted and has grown', () => {
    expect(grow('2,12', '34\n')).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('x.csv: line 3'),
      totals: [2, 17],
    });
  });

  test.each([
    ['2', ',1234\n'],
    ['2,', '1234\n'],
  ])('is read again if "%s" was unusable', (start, more) => {
    expect(grow(start, more)).toMatchObject({ status: 0, totals: [2, 1239] });
  });
});

test('a load that is killed again and again counts every event once', async () => {
  const { write, start, load, totals } = putWorkspace();
  write('x.csv', HEADER + numbered(1, 300_000));
  for (let round = 0; round < 3; round++) {
    const { child, nextLine, exited } = start('--every', '1000', '--input', 'x.csv');
    await nextLine();
    const acknowledged = Number((await nextLine()).split(' ')[1]);
    child.kill('SIGKILL');
    await exited;
    expect(totals()[0]).toBeGreaterThanOrEqual(acknowledged);
  }
  load('x.csv');
  expect(totals()).toEqual([300_000, sumTo(300_000)]);
});
