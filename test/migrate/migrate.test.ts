import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { compile, migrate, open, WouldLose } from '../../runtime/index.ts';
import { scratchFolder } from '../cli/support/cli.ts';
import { connect, storedRows } from '../property/support/database.ts';

const policyOf = (lines: string, rest = '') => `stream s { key k\n value v\n ${lines} }\n${rest}`;

/** Two keys, an event a minute for three hours, with the values 0 to 179. */
const EVENTS = `WITH RECURSIVE i (i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM i WHERE i < 179)
  INSERT INTO s (ts, k, v) SELECT 1748768400 + 60 * i, char(97 + i % 2), i FROM i;`;

function fileWith(policy: string, statements = EVENTS) {
  const path = join(scratchFolder(), 'a.db');
  function using(work) {
    const connection = connect(path).defaultSafeIntegers(false);
    try {
      return work(connection);
    } finally {
      connection.close();
    }
  }
  const exec = (sql: string) => using((connection) => void connection.exec(sql));
  exec(compile(policy).sql + statements);
  return {
    path,
    exec,
    all: (sql: string) => using((connection) => connection.prepare(sql).raw().all()),
    rows: () => using(storedRows),
    to: async (next: string, drop = false) => (await migrate(path, { policy: next, drop })).changes,
    losses: async (next: string) =>
      (await migrate(path, { policy: next, dryRun: true })).changes
        .filter(({ loses }) => loses)
        .map(({ subject, detail }) => `${subject}: ${detail}`),
  };
}

test('a new value is averaged over the events that have it, in a window that has others too', async () => {
  const file = fileWith(policyOf('rollup 1d keep forever', 'precompute n = count(s)'));
  const next = policyOf('value w2\n rollup 1d keep forever', 'precompute n = count(s)\nprecompute mean = avg(s.w2)');
  await file.to(next);
  const engine = await open(file.path, { policy: next });
  engine.put('s', { ts: '2025-06-01T12:00:00Z', k: 'a', v: 1, w2: 10 });
  expect(() => engine.put('s', { ts: '2025-06-01T12:00:01Z', k: 'a', v: 1 })).toThrow(/w2 is missing/);
  expect(engine.coverage('mean')).toMatchObject([{ view: 'mean', part: 'rows', since: '2025-06-01T11:59:00.000001Z' }]);
  expect(engine.range('s', { step: '1d' }).coverage.partial).toMatchObject([{ view: 's_1d', field: 'w2' }]);
  await engine.close();
  file.exec(`${compile(next).sql} INSERT INTO s VALUES ('2025-06-01T12:00:02Z', 'a', 1, 20)`);
  expect(file.all('SELECT n, w2_avg, w2_first FROM s_1d ORDER BY k')).toEqual([
    [92, 15, 10],
    [90, null, null],
  ]);
  expect(file.all('SELECT n.value, mean.value FROM n, mean')).toEqual([[182, 15]]);
});

test('percentiles are NULL where a window has only some of its sketch, in the view and in a range', async () => {
  const file = fileWith(policyOf('raw keep 90m\n rollup 1h keep forever'));
  await file.to(policyOf('raw keep 90m\n rollup 1h keep forever quantiles v'));
  expect(file.all("SELECT v_p99 FROM s_1h WHERE k = 'b' ORDER BY w").flat()).toEqual([null, null, 179]);
  const engine = await open(file.path);
  expect(engine.range('s', { step: '1h' }).rows.map((row) => row.v_p99)).toEqual([null, null, 179]);
  await engine.close();
});

test('what cannot be filled covers only from after an event that leapt ahead of the clock', async () => {
  const file = fileWith(
    policyOf(''),
    "INSERT INTO s VALUES ('2025-06-01', 'a', 1), ('2025-06-09', 'a', 2), ('2025-06-01', 'a', 3)",
  );
  expect(await file.to(policyOf('rollup 1h keep forever'))).toMatchObject([
    { detail: expect.stringMatching(/covers from 2025-06-09T00:00:00.000001Z/) },
  ]);
});

test('a range leaves out the partial window of a new rollup', async () => {
  const file = fileWith(policyOf('raw keep 90m'));
  await file.to(policyOf('raw keep 90m\n rollup 1h keep forever'));
  const engine = await open(file.path);
  const { rows, coverage } = engine.range('s', {
    from: '2025-06-01T09:00:00Z',
    to: '2025-06-01T12:00:00Z',
    step: '1h',
  });
  await engine.close();
  expect(rows.map(({ n }) => n)).toEqual([60]);
  expect(coverage).toMatchObject({
    uncovered: [{ to: '2025-06-01T11:00:00Z' }],
    partial: [{ since: '2025-06-01T10:29:00Z' }],
  });
});

test('summaries fill what reads only their keys, and bring back windows that are now kept for longer', async () => {
  const file = fileWith(policyOf('rollup 1m keep 1d\n rollup 10m keep 20m'));
  const answers =
    "precompute a = sum(s.v) where k = 'a'\nprecompute keys = distinct(s.k)\nprecompute q = SELECT upper(k) AS u, max(v) AS top FROM s GROUP BY u WINDOW ALL;";
  await file.to(policyOf('rollup 1m keep 1d\n rollup 10m keep forever', answers));
  expect(file.all('SELECT a.value, keys.value, (SELECT sum(n) FROM s_10m) FROM a, keys')).toEqual([[8010, 2, 180]]);
  expect(file.all('SELECT * FROM q')).toEqual([
    ['A', 178],
    ['B', 179],
  ]);
});

describe('a new key', () => {
  const ROLLUP = 'rollup 1h keep forever quantiles v';
  const BY_KEYS = 'SELECT j, sum(n), max(v_max), count(v_p50) FROM s_1h GROUP BY j';

  test('has the events so far under NULL, and what reads it later does not take them for known', async () => {
    const file = fileWith(policyOf(ROLLUP, 'precompute n = count(s) by k'));
    const keyed = (rest = '') => policyOf(`key j\n ${ROLLUP}`, `precompute n = count(s) by k, j\n${rest}`);
    await file.to(keyed());
    file.exec("INSERT INTO s (ts, k, j, v) VALUES ('2025-06-01T12:00:00Z', 'a', 'x', 500)");
    await file.to(
      keyed("precompute x = count(s) where j = 'x'\nprecompute js = distinct(s.j)\nprecompute total = count(s)"),
    );
    expect(file.all(BY_KEYS)).toEqual([
      [null, 180, 179, 6],
      ['x', 1, 500, 1],
    ]);
    expect(file.all("SELECT j, value FROM n WHERE k = 'a' ORDER BY j")).toEqual([
      [null, 90],
      ['x', 1],
    ]);
    expect(file.all('SELECT x.value, js.value, total.value FROM x, js, total')).toEqual([[1, 1, 181]]);
    const engine = await open(file.path);
    const since = '2025-06-01T11:59:00.000001Z';
    expect(['s_1h', 'n', 'x', 'js', 'total'].map((view) => engine.coverage(view))).toMatchObject([
      [{ part: 'key', field: 'j', since }],
      [{ part: 'key', field: 'j', since }],
      [{ part: 'rows', since }],
      [{ part: 'rows', since }],
      [],
    ]);
    await engine.close();
  });

  test('that was a field is filled from raw events, if they are all there', async () => {
    const file = fileWith(
      policyOf(`field j\n raw keep forever\n ${ROLLUP}`),
      EVENTS.replace('v) SELECT', 'v, j) SELECT').replace('i FROM i;', "i, 'x' FROM i;"),
    );
    await file.to(policyOf(`key j\n raw keep forever\n ${ROLLUP}`));
    expect(file.all(BY_KEYS)).toEqual([['x', 180, 179, 6]]);
  });

  test('needs drop if the raw events are regrouped for less time, or not all of them can be', async () => {
    const exact = (lines: string) => `stream s exact { key k\n value v\n raw keep forever\n ${lines} }`;
    const file = fileWith(exact('rollup 1h keep forever'));
    expect(await file.losses(exact("key big optional = CASE WHEN v > 9 THEN 'y' END\n rollup 1h keep 1h"))).toEqual([
      expect.stringMatching(/2 rows would expire/),
    ]);
    await expect(file.to(exact("key big = CASE WHEN v > 9 THEN 'y' END\n rollup 1h keep forever"))).rejects.toThrow(
      /10 raw events would be left out/,
    );
    expect(file.all('SELECT sum(n) FROM s_1h')).toEqual([[180]]);
  });

  test('is not mixed with percentiles from raw events that have it', async () => {
    const file = fileWith(
      policyOf('field j\n raw keep 90m\n rollup 1h keep forever'),
      EVENTS.replace('v) SELECT', 'v, j) SELECT').replace('i FROM i;', "i, 'x' FROM i;"),
    );
    const changes = await file.to(policyOf(`key j\n raw keep 90m\n ${ROLLUP}`));
    expect(changes).toContainEqual(
      expect.objectContaining({
        subject: 's_1h: percentiles of v',
        detail: expect.stringMatching(/from 2025-06-01T12:00/),
      }),
    );
    expect(file.all(BY_KEYS)).toEqual([[null, 180, 179, 0]]);
  });
});

test('renaming and widening lose nothing', async () => {
  const file = fileWith(
    'stream s { key k\n value v integer\n derive d = v * 2\n raw keep 5m\n rollup 1d keep forever }\nprecompute a = sum(s.d)',
  );
  await file.to(
    'stream s { key name from k\n value v real optional\n derive twice = v * 2\n raw keep 5m\n rollup 24h keep forever }\nprecompute b = sum(s.twice)',
  );
  file.exec("INSERT INTO s VALUES ('2025-06-01T12:00:00Z', 'a', 0.5)");
  expect(file.all("SELECT v_sum, twice_max, value FROM s_24h, b WHERE name = 'a'")).toEqual([[8010.5, 356, 32221]]);
});

describe('a change that cannot be carried is named, and needs drop', () => {
  const BASE = policyOf(
    'derive d = v + 1\n raw keep 1h\n rollup 1d keep forever quantiles v\n rollup 1m keep 1d',
    'precompute a = sum(s.d) where v > 1',
  );
  test.each([
    ['key k', 'key j', /s_1d: its keys change/],
    ['key k', 'key k integer', /s.k: its type changes from text to integer/],
    ['value v', 'value v integer', /s.v: its type changes from real to integer/],
    ['v + 1', 'v + 2', /a: what it measures changes/],
    ['v > 1', 'v > 2', /a: its where changes/],
    ['stream s', "stream s where k = 'a'", /s: its where changes/],
    ['stream s', 'zone "Asia/Tokyo"\nstream s', /s_1d: its windows begin elsewhere/],
    ['raw keep 1h', 'raw keep 1m', /59 events would expire/],
    ['1m keep 1d', '1m keep 1h', /119 rows would expire/],
    ['raw keep 1h', 'raw keep 1h\n quantile accuracy 5%', /percentiles of v: the value or the accuracy changes/],
  ])('%j to %j', async (was, now, named) => {
    const file = fileWith(BASE);
    const [next, before] = [BASE.replace(was, now), file.rows()];
    await expect(file.to(next)).rejects.toThrow(WouldLose);
    expect((await file.losses(next)).join('\n')).toMatch(named);
    expect(file.rows()).toEqual(before);
    await file.to(next, true);
    expect(await file.to(next)).toEqual([]);
  });
});

test("users' own objects survive, and those that would break are named", async () => {
  const base = policyOf('rollup 1h keep forever', 'precompute n = count(s)');
  const file = fileWith(
    base,
    `${EVENTS} CREATE TABLE audit (k); CREATE INDEX by_k ON audit (k); CREATE VIEW mine AS SELECT value FROM n;
     CREATE INDEX by_sum ON _s_1h (_sum_v);
     CREATE TRIGGER watch INSTEAD OF INSERT ON s BEGIN INSERT INTO audit VALUES (NEW.k); END;`,
  );
  await file.to(base.replace('value v', 'value v\n value u optional'));
  file.exec("INSERT INTO s (ts, k, v) VALUES ('2025-06-01T12:00:00Z', 'z', 1)");
  expect(file.all('SELECT * FROM audit, mine')).toEqual([['z', 181]]);
  expect(file.all("SELECT tbl_name FROM sqlite_master WHERE name LIKE 'by%' ORDER BY 1").flat()).toEqual([
    '_s_1h',
    'audit',
  ]);
  const losses = (await file.losses(policyOf(''))).join('\n');
  expect(losses).toMatch(/mine: your own view stays, but would stop working: no such table/);
  expect(losses).toMatch(/by_sum: your own index would go/);
  await expect(file.to(`${base}\nprecompute audit = max(s.v)`, true)).rejects.toThrow(/its own table named audit/);
});

describe('an exact stream', () => {
  const USAGE = readFileSync('policies/usage.precompute', 'utf8');
  const report = (id: string, ts: string) => `INSERT INTO usage VALUES ('${ts}', '${id}', 'ada', 'm', 1, 2);`;
  const HISTORY = `${report('a', '2025-05-30')} UPDATE usage_clock SET ts = '2025-06-20'; ${report('b', '2025-06-20')}
    ${report('c', '2025-05-31')} INSERT INTO monthly_tokens_limit VALUES ('ada', 100);`;

  test('keeps its ids, limits, refusals and closed periods', async () => {
    const file = fileWith(USAGE, HISTORY);
    await file.to(USAGE.replace('key    model', 'key model\n field note'));
    file.exec(
      ["'2025-06-20', 'b'", "'2025-05-31', 'd'"]
        .map((start) => `INSERT INTO usage VALUES (${start}, 'ada', 'm', 1, 2, 'x');`)
        .join(''),
    );
    expect(file.all('SELECT * FROM usage_refused')).toEqual([
      ['repeat', 1],
      ['late', 2],
    ]);
    expect(file.all('SELECT request_id, note FROM usage_refused_event')).toEqual([
      ['c', null],
      ['d', 'x'],
    ]);
    expect(file.all('SELECT period, used, lim FROM monthly_tokens WHERE NOT current')).toEqual([
      ['2025-05', 3, 100],
      ['2025-06', 3, 100],
    ]);
  });

  test('keeps the columns that users have added to their limits', async () => {
    const file = fileWith(
      USAGE,
      `${HISTORY} ALTER TABLE monthly_tokens_limit ADD plan; UPDATE monthly_tokens_limit SET plan = 'gold'`,
    );
    await file.to(USAGE.replace('400d', '500d'));
    expect(file.all('SELECT * FROM monthly_tokens_limit')).toEqual([['ada', 100, 'gold']]);
  });

  test('takes forgotten ids from its raw events when a retry could count again, and says if it cannot', async () => {
    const open = USAGE.replace('period month close 24h', '').replace('until closed + 90d', 'keep forever');
    const file = fileWith(open, HISTORY);
    await file.to(open.replace('48h', '60d'));
    file.exec(report('a', '2025-05-30'));
    expect(file.all("SELECT n FROM usage_refused WHERE reason = 'repeat'")).toEqual([[1]]);
    const forgetful = open.replace('raw    keep forever', '');
    expect(await fileWith(forgetful, HISTORY).losses(forgetful.replace('48h', '60d'))).toEqual([
      expect.stringMatching(/a retry of one would count again/),
    ]);
  });

  test('needs drop to open a closed period, or to lose limits', async () => {
    const file = fileWith(USAGE, HISTORY);
    expect(await file.losses(USAGE.replace('close 24h', 'close 30d'))).toEqual([
      expect.stringMatching(/2025-05-01.* would open again/),
    ]);
    expect(await file.losses(USAGE.replace(/^quota.*/m, ''))).toEqual([
      'monthly_tokens: not in the new policy; it has 1 limit',
    ]);
  });
});

test("log templates and senders' positions survive, and a running Engine is refused", async () => {
  const policy =
    'logs { format "<timestamp> <message>" }\nstream s from logs { key template\n rollup 1h keep forever }';
  const next = `${policy}\nprecompute n = count(s) by template`;
  const file = fileWith(policy, '');
  let engine = await open(file.path);
  engine.putLines('2025-06-01T09:00:00Z disk is full\n2025-06-01T09:00:01Z user 7 logged in now', { source: 'eu' });
  await engine.checkpoint();
  await expect(file.to(next)).rejects.toThrow(/another Engine is writing/);
  expect(await file.losses(next)).toEqual([]);
  await engine.close();
  await file.to(next);
  await expect(open(file.path, { policy })).rejects.toThrow(/precomputing migrate/);
  engine = await open(file.path);
  engine.putLines('2025-06-01T09:00:02Z user 8 logged in now', { source: 'eu' });
  await engine.checkpoint();
  expect(engine.position('eu')).toBe(3);
  await engine.close();
  expect(file.all('SELECT * FROM n ORDER BY 1')).toEqual([
    [1, 1],
    [2, 2],
  ]);
});
