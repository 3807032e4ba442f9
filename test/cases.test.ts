// Faults that are common in this field, each with its right result.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { inFolder } from './property/support/database.ts';
import { precomputing } from './sql/command.ts';
import { cell, copyInMemory, rows, RUNTIMES, throughEngine } from './sql/file.ts';

const at = (time) => `2025-06-01T${time}Z`;
const NINE = at('09:00:00');

const spaced = (every) => [
  `the Engine with a checkpoint every ${every}`,
  (policy, events) => throughEngine(policy, events, every),
];

/** Runs `put` on the input, then `inspect` on the file and its folder. */
function afterPut(policy, input, options, inspect) {
  inFolder((folder) => {
    writeFileSync(join(folder, 'm.precompute'), policy);
    precomputing(folder, ['put', '--policy', 'm.precompute', 'm.db', ...options], input);
    inspect(copyInMemory(join(folder, 'm.db')), folder);
  });
}

const BEFORE_1970 = {
  policy: 'stream m { value v integer  rollup 1m keep forever }  precompute d = sum(m.v) per day',
  events: [
    ['1969-12-31T23:58:30Z', 1],
    [-60, 2],
    ['1969-12-31T23:59:59.5Z', 4],
    [0, 8],
  ],
  check(file) {
    expect(rows(file, 'SELECT w, v_sum FROM m_1m ORDER BY w')).toEqual([
      [-120, 1],
      [-60, 6],
      [0, 8],
    ]);
    expect(rows(file, 'SELECT period, value FROM d ORDER BY period')).toEqual([
      ['1969-12-31', 7],
      ['1970-01-01', 8],
    ]);
  },
};

const NULL_GROUPS = {
  policy: 'stream m { key k optional  value v optional  rollup 1m keep forever }',
  objects: [{}, { v: 4 }, { k: '', v: 1 }, { k: 'a' }, { k: null, v: 6 }],
  check(file) {
    expect(rows(file, 'SELECT k, n, v_sum, v_avg FROM m_1m ORDER BY k')).toEqual([
      [null, 3, 10, 5],
      ['', 1, 1, 1],
      ['a', 1, null, null],
    ]);
  },
};

const WIDE_NUMBERS = {
  policy: (type) => `stream m { key dev ${type}  value v integer }  precompute s = sum(m.v) by dev`,
  events: [
    [9007199254740993n, 9007199254740993n],
    [9007199254740992n, 5n],
    [9007199254740993n, 2n],
  ],
  check(file, type) {
    const key = type === 'text' ? String : BigInt;
    expect(rows(file, 'SELECT dev, value FROM s ORDER BY dev')).toEqual([
      [key(9007199254740992n), 5],
      [key(9007199254740993n), 9007199254740995n],
    ]);
  },
};

describe.each([...RUNTIMES, ...[1, 2, 3, 4, 5].map(spaced)])('%s', (_, load) => {
  test('the repeated hour in autumn', () => {
    const file = load(
      `zone "America/Chicago"  stream m { value v integer  rollup 1h keep forever }
       precompute h = sum(m.v) per hour  precompute d = sum(m.v) per day`,
      ['02T06:30', '02T07:30', '03T05:30', '03T06:00'].map((time, index) => [`2025-11-${time}:00Z`, 2 ** index]),
    );
    expect(rows(file, 'SELECT v_sum FROM m_1h ORDER BY w').flat()).toEqual([1, 2, 4, 8]);
    expect(rows(file, 'SELECT period, value FROM h ORDER BY value')).toEqual([
      ['2025-11-02T01-05:00', 1],
      ['2025-11-02T01-06:00', 2],
      ['2025-11-02T23-06:00', 4],
      ['2025-11-03T00-06:00', 8],
    ]);
    expect(rows(file, 'SELECT period, value FROM d ORDER BY period')).toEqual([
      ['2025-11-02', 7],
      ['2025-11-03', 8],
    ]);
  });

  test('before 1970', () => BEFORE_1970.check(load(BEFORE_1970.policy, BEFORE_1970.events)));

  test('first and last on equal times', () => {
    const file = load(
      'stream t { value p  rollup 1m keep forever }  precompute o = first(t.p)  precompute c = last(t.p)',
      [20, 12, 30, 11, 25, 13].map((p, index) => [at(index % 2 === 0 ? '09:00:05' : '09:00:01'), p]),
    );
    expect(rows(file, 'SELECT o.value, p_first, c.value, p_last FROM o, c, t_1m')).toEqual([[12, 12, 25, 25]]);
  });

  test('NULL groups', () => {
    NULL_GROUPS.check(
      load(
        NULL_GROUPS.policy,
        NULL_GROUPS.objects.map(({ k = null, v = null }) => [NINE, k, v]),
      ),
    );
  });

  test.each(['integer', 'text'])('64-bit numbers, with a key of type %s', (type) => {
    WIDE_NUMBERS.check(
      load(
        WIDE_NUMBERS.policy(type),
        WIDE_NUMBERS.events.map((event) => [NINE, ...event]),
      ),
      type,
    );
  });

  test('variance below zero', () => {
    const file = load(
      'stream m { key k  value v  rollup 1m keep forever }  precompute sd = stddev(m.v) by k',
      [0.1, 0.1, 0.1, 1000000001, 1000000002, 1000000003].map((v) => [NINE, v < 1 ? 'a' : 'b', v]),
    );
    expect(rows(file, 'SELECT k, value, v_stddev FROM sd JOIN m_1m USING (k) ORDER BY k')).toEqual([
      ['a', 0, 0],
      ['b', 1, 1],
    ]);
  });

  test('a percentile outside the data', () => {
    const file = load('stream m { key k  value v  rollup 1m keep forever quantiles v }', [
      [NINE, 'a', 777],
      ...[-20, -5, -2, 0, 40].map((v) => [NINE, 'b', v]),
    ]);
    const [a, b] = rows(file, 'SELECT v_p50, v_p90, v_p95, v_p99 FROM m_1m ORDER BY k');
    expect(a).toEqual([777, 777, 777, 777]);
    expect(b[0]).toBeGreaterThanOrEqual(-2.02);
    expect(b[0]).toBeLessThanOrEqual(-1.98);
    expect(b[3]).toBeGreaterThanOrEqual(39.6);
    expect(b[3]).toBeLessThanOrEqual(40);
  });
});

describe('put', () => {
  const csv = (events) => ['ts,v', ...events, ''].join('\n');

  test('before 1970', () => afterPut(BEFORE_1970.policy, csv(BEFORE_1970.events), [], BEFORE_1970.check));

  test('NULL groups in JSON, with a checkpoint after each', () => {
    const lines = NULL_GROUPS.objects.map((object) => `${JSON.stringify({ ts: NINE, ...object })}\n`);
    afterPut(NULL_GROUPS.policy, lines.join(''), ['--every', '1'], NULL_GROUPS.check);
  });

  test.each([
    ['integer', ''],
    ['text', '"'],
  ])('64-bit numbers in JSON, with a key of type %s', (type, mark) => {
    const lines = WIDE_NUMBERS.events.map(([dev, v]) => `{"ts":"${NINE}","dev":${dev},"v":${v}}\n`);
    afterPut(WIDE_NUMBERS.policy(type), lines.join(''), [], (file, folder) => {
      WIDE_NUMBERS.check(file, type);
      expect(precomputing(folder, ['get', 'm.db', 's', '--json']).trim().split('\n')).toEqual([
        `{"dev":${mark}9007199254740992${mark},"value":5}`,
        `{"dev":${mark}9007199254740993${mark},"value":9007199254740995}`,
      ]);
    });
  });

  test('an old offset in a new file', () => {
    const policy = `stream m { value v integer  rollup 1h keep forever }
      precompute n = count(m)  precompute total = sum(m.v)`;
    inFolder((folder) => {
      writeFileSync(join(folder, 'm.precompute'), policy);
      for (const seconds of [
        [1, 2],
        [3, 4, 5],
      ]) {
        writeFileSync(join(folder, 'x.csv'), csv(seconds.map((second) => [at(`09:00:0${second}`), 2 ** (second - 1)])));
        precomputing(folder, ['put', '--policy', 'm.precompute', '--input', 'x.csv']);
      }
      const file = copyInMemory(join(folder, 'm.db'));
      expect(rows(file, 'SELECT n.value, total.value FROM n, total')).toEqual([[5, 31]]);
      expect(cell(file, 'SELECT count(*) FROM _precomputing_rejects')).toBe(0);
    });
  });
});
