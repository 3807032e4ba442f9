import { open } from '../../runtime/index.ts';
import { putWorkspace } from './support/put.ts';

const POLICY = `
  stream m exact { key k  value v integer  id rid from req.id refuse repeats 7d  late 48h  period month close 1h }
  precompute n = count(m)  precompute total = sum(m.v)  precompute by_k = sum(m.v) by k  quota cap = by_k`;

describe('put', () => {
  test('reads the id after the time, and ends with 0 after repeats and 3 after late or closed events', () => {
    const { put, run, totals } = putWorkspace(POLICY);
    expect(put('2025-06-30T23:00:00Z,012,a,1\n2025-06-30T23:00:00Z,12,a,2\n2025-06-30T23:00:01Z,12,a,2\n').status).toBe(
      0,
    );
    expect(run('advance', 'm.db', '--to', '2025-07-01T01:00:00Z').stderr).toContain('closed through 2025-06');
    const { status, stderr } = put('2025-06-30T23:00:00Z,x,a,4\n2025-06-01T00:00:00Z,y,a,8\n');
    expect(status).toBe(3);
    expect(stderr).toMatch(/1 event was refused as late.*\n1 event was refused for a closed period.* m_refused_event/);
    expect(totals()).toEqual([2, 3]);
    expect(run('stats', 'm.db', '--json').stdout).toContain(
      '"closed_through":"2025-06","repeat":1,"late":1,"closed":1',
    );
  });

  test('does not give every event one id', () => {
    const { status, stderr } = putWorkspace(POLICY).put('ts,k,v\n1748768400,a,1\n', '--set', 'rid=x');
    expect([status, stderr]).toEqual([2, expect.stringContaining('would be a repeat')]);
  });

  test('keeps every digit of an id in JSON', () => {
    const { put, totals } = putWorkspace(POLICY);
    const ids = [
      '9007199254740992',
      '9007199254740993',
      '"9007199254740993"',
      `1${'0'.repeat(24)}`,
      `1${'0'.repeat(23)}1`,
    ];
    put(ids.map((id) => `{"ts":1748768400,"req":{"id":${id}},"k":"a","v":1}\n`).join(''));
    expect(totals()).toEqual([4, 4]);
  });

  test('reports an event whose period another connection closed before the checkpoint', async () => {
    const { start, sql, rows } = putWorkspace(POLICY);
    const { child, exited, nextLine } = start('--every', '2', '--format', 'csv');
    child.stdin.write(['a', 'b', 'c'].map((id) => `2025-06-30T23:00:00Z,${id},a,1\n`).join(''));
    expect([await nextLine(), await nextLine()]).toEqual(['ready 0', 'ok 2']);
    await new Promise((resolve) => setTimeout(resolve, 100));
    sql('m.db', `UPDATE m_clock SET ts = '2025-07-01T01:00:00Z'`);
    child.stdin.end();
    expect(await exited).toBe(3);
    expect(rows('SELECT rid, reason FROM m_refused_event')).toEqual([['c', 'closed']]);
  });
});

describe('the library', () => {
  test('says what became of each event', async () => {
    const file = await open(':memory:', { policy: POLICY });
    const put = (ts, rid) => file.put('m', { ts, rid, k: 'a', v: 1 });
    expect([put('2025-06-30T23:00:00Z', 7), put('2025-06-30T23:00:00Z', '7')]).toEqual(['counted', 'repeat']);
    file.advance('2025-07-01T01:00:00Z');
    expect([put('2025-06-30T23:00:00Z', 8), put('2025-06-01T00:00:00Z', 9)]).toEqual(['closed', 'late']);
    expect(() => put('2025-07-01T01:00:00Z', 2 ** 53)).toThrow('may have lost digits');
    await file.close();
  });

  test('sets, changes and removes a limit', async () => {
    const file = await open(':memory:', { policy: POLICY });
    file.put('m', { rid: 'a', k: 200, v: 3 });
    for (const limit of [10, 3]) file.setLimit('cap', { k: 200 }, limit);
    expect(file.get('cap', { k: 200 })).toEqual([
      { k: '200', period: null, current: 1, used: 3, lim: 3, remaining: 0, reached: 1 },
    ]);
    file.setLimit('cap', { k: '200' }, null);
    expect(file.get('cap')).toEqual([]);
    expect(() => file.setLimit('cab', { k: 'a' }, 1)).toThrow('did you mean "cap"?');
    expect(() => file.setLimit('cap', { key: 'a' }, 1)).toThrow('{ k: text }');
    expect(() => file.setLimit('cap', { k: 'a' }, NaN)).toThrow('a limit is a number');
    await file.close();
  });
});
