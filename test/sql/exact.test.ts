import { join } from 'node:path';
import { compile } from '../../compiler/index.ts';
import { connect, inFolder } from '../property/support/database.ts';
import { OpenEngine } from '../property/support/runtimes.ts';
import { cell, install, NINE, rows, RUNTIMES, times } from './file.ts';

const [HOUR, DAY] = [3600, 86_400];
const JULY = Date.UTC(2025, 6, 1) / 1000;

const meter = (lines, id = 'id rid refuse repeats 7d') => `
  stream u exact { ${id}  key customer  value tokens integer  ${lines}  rollup 1d keep forever }
  precompute used_month = sum(u.tokens) by customer per month
  quota cap = used_month`;

const report = (ts, id, tokens = 1) => [ts, id, 'acme', tokens];
const refused = (file) => Object.fromEntries(rows(file, 'SELECT reason, n FROM u_refused'));
const totals = (file) => Object.fromEntries(rows(file, 'SELECT period, value FROM used_month'));

describe.each(RUNTIMES)('through %s', (_, run) => {
  test('a retry is a repeat even when it is also late and closed', () => {
    const last = JULY - HOUR;
    const file = run(meter('late 48h  period month close 24h  leap any'), [
      ...[report(last, 'a', 1), report(JULY + DAY - 1, 'b', 2), report(last, 'c', 4)],
      ...[report(JULY + DAY, 'd', 8), report(last, 'e', 16)],
      ...[report(JULY + 3 * DAY, 'f', 32), report(last, 'a', 1), report(last, 'e', 16)],
    ]);
    expect(totals(file)).toEqual({ '2025-06': 5, '2025-07': 42 });
    expect(refused(file)).toEqual({ repeat: 1, late: 1, closed: 1 });
    expect(rows(file, 'SELECT rid, reason, refusal FROM u_refused_event')).toEqual([
      ['e', 'closed', 1],
      ['e', 'late', 2],
    ]);
  });

  test('an id outlives "refuse repeats" while its period is open, and no longer', () => {
    const retryAt = (now) => [report(now, `tick ${now}`, 0), report(now, 'a', 1)];
    const file = run(meter('period month close 24h  leap any'), [
      report(NINE, 'a', 1),
      ...retryAt(JULY + DAY - 1),
      ...retryAt(JULY + DAY),
    ]);
    expect(totals(file)).toEqual({ '2025-06': 1, '2025-07': 1 });
    expect(refused(file)).toEqual({ repeat: 1 });
  });

  test('the window for repeats runs from the arrival of a delayed report', () => {
    const file = run(meter('late 48h  leap any'), [
      ...[report(NINE + 2 * DAY, 'tick', 0), report(NINE, 'a', 1)],
      ...[report(NINE + 9 * DAY, 'tock', 0), report(NINE + 9 * DAY, 'a', 1)],
    ]);
    expect(refused(file)).toEqual({ repeat: 1 });
  });

  test('neither retries with a wrong time nor a few leaping events close a period', () => {
    const file = run(meter('period month close 0s'), [
      report(NINE, 'a'),
      ...times(20, () => report(JULY + DAY, 'a')),
      ...times(9, (at) => report(JULY + DAY, `wrong ${at}`)),
      report(NINE, 'b'),
    ]);
    expect(totals(file)).toEqual({ '2025-06': 2, '2025-07': 9 });
    expect(rows(file, 'SELECT * FROM u_clock')).toEqual([[NINE, '2025-05']]);
  });

  test.each([
    ['text', 4],
    ['integer', 3],
  ])('%s ids that differ in type, leading zeros or the 64th bit', (type, distinct) => {
    const ids = [12, 12n, '12', '012', 2n ** 63n - 1n, 2n ** 63n - 2n, '9223372036854775806'];
    const policy = meter('', `id rid ${type} refuse repeats 1s`);
    expect(
      totals(
        run(
          policy,
          ids.map((id) => report(NINE, id)),
        ),
      ),
    ).toEqual({ '2025-06': distinct });
  });

  test('sums keep every digit', () => {
    const file = run(meter(''), [report(NINE, 'a', 2n ** 62n), report(NINE, 'b', 1), report(NINE, 'c', -2)]);
    expect(totals(file)).toEqual({ '2025-06': 2n ** 62n - 1n });
  });

  test.each([
    [[NINE, null, 'acme', 1], 'rid is missing'],
    [[NINE, '', 'acme', 1], 'rid is missing'],
    [[NINE, 'a', null, 1], 'customer is missing'],
    [[NINE, 'a', '', 1], 'customer is missing'],
  ])('%j is unusable', (event, message) => expect(() => run(meter(''), [event])).toThrow(message));

  test('periods close at midnight in the zone, on a day of 25 hours too', () => {
    const policy = `zone "America/Chicago" ${meter('period day close 1h  raw until closed  leap any')}`;
    const events = [
      report('2025-11-02T00:30:00-05:00', 'a', 1),
      report('2025-11-03T00:59:59-06:00', 'b', 2),
      report('2025-11-02T23:59:59-06:00', 'c', 4),
    ];
    const open = run(policy, events);
    expect([cell(open, 'SELECT closed_through FROM u_clock'), cell(open, 'SELECT count(*) FROM u')]).toEqual([
      '2025-11-01',
      3,
    ]);
    const closed = run(policy, [
      ...events,
      report('2025-11-03T07:00:00Z', 'd', 8),
      report('2025-11-03T05:59:59Z', 'e', 16),
    ]);
    expect(cell(closed, 'SELECT closed_through FROM u_clock')).toBe('2025-11-02');
    expect(rows(closed, 'SELECT rid FROM u').flat()).toEqual(['b', 'd']);
    expect([totals(closed), refused(closed)]).toEqual([{ '2025-11': 15 }, { closed: 1 }]);
  });

  test('forgotten ids leave the file', () => {
    const file = run(
      meter('late 1h', 'id rid refuse repeats 1h'),
      times(600, (at) => report(NINE + 60 * at, `r${at}`)),
    );
    expect(cell(file, 'SELECT count(*) FROM _u_id')).toBeLessThanOrEqual(76);
  });
});

describe('a failed write does not use up the id', () => {
  const policy = meter('period month close 24h');
  const insert = (id, tokens) => `INSERT INTO u VALUES (${NINE}, '${id}', 'acme', ${tokens});`;

  function check(file) {
    file.exec(`INSERT INTO cap_limit VALUES ('acme', 200)`);
    expect(rows(file, `SELECT used, remaining, reached FROM cap WHERE period = '2025-06'`)).toEqual([[150, 50, 0]]);
    expect(refused(file)).toEqual({ repeat: 1 });
  }

  test('when it is rolled back', () => {
    check(
      install(policy).exec(`${insert('r1', 100)} BEGIN; ${insert('r2', 50)} ROLLBACK; ${insert('r2', 50).repeat(2)}`),
    );
  });

  test('when a crash undoes it', () => {
    inFolder((folder) => {
      const path = join(folder, 'u.db');
      for (const [id, tokens, copies, survives] of [
        ['r1', 100, 1, true],
        ['r2', 50, 1, false],
        ['r2', 50, 2, true],
      ]) {
        const open = new OpenEngine(path, compile(policy));
        open.apply(times(copies, () => ({ stream: 0, ts: NINE, inputs: [id, 'acme', tokens] })));
        if (survives) open.engine.checkpoint();
        open.close();
      }
      const file = connect(path);
      check(file);
      file.close();
    });
  });
});

describe('in SQL', () => {
  test.each(['', 'OR IGNORE', 'OR REPLACE'])('INSERT %s goes on past refused rows', (clause) => {
    const values = [
      [NINE, 'a'],
      [NINE, 'a'],
      [NINE - DAY, 'b'],
      [NINE, 'c'],
    ].map(([ts, id]) => `(${ts}, '${id}', 'acme', 1)`);
    const file = install(meter('late 1h')).exec(`INSERT ${clause} INTO u VALUES ${values}`);
    expect([totals(file), refused(file)]).toEqual([{ '2025-06': 2 }, { repeat: 1, late: 1 }]);
  });

  test('an id that may have been rounded is unusable', () => {
    const insert = install(meter('')).prepare(`INSERT INTO u VALUES (${NINE}, ?, 'acme', 1)`);
    expect(() => insert.run(2 ** 53)).toThrow('may have lost digits');
  });

  test('moving the clock closes a period, and refused events can be deleted', () => {
    const late = (id) => `INSERT INTO u VALUES (${NINE}, '${id}', 'acme', 1);`;
    const file = install(meter('period month close 24h'));
    file.exec(`${late('a')} UPDATE u_clock SET ts = '2025-07-02T00:00:00Z'; ${late('b')} ${late('c')}`);
    file.exec(`DELETE FROM u_refused_event WHERE rid = 'c'; ${late('d')}`);
    expect(rows(file, 'SELECT rid, refusal FROM u_refused_event')).toEqual([
      ['b', 1],
      ['d', 3],
    ]);
    expect([totals(file), refused(file)]).toEqual([{ '2025-06': 1 }, { closed: 3 }]);
  });
});

describe('a quota', () => {
  const quota = (answer, top = '') =>
    install(
      `${top} stream u { key customer  key tier integer  value tokens }  precompute a = ${answer}  quota cap = a`,
    );
  const spend = (tokens, ts = 'NULL') => `INSERT INTO u VALUES (${ts}, 'acme', 1, ${tokens});`;

  test.each(['UTC', 'Pacific/Kiritimati', 'Pacific/Pago_Pago'])(
    'has a current row for each limit in %s',
    (timeZone) => {
      const today = () => new Date().toLocaleDateString('sv', { timeZone });
      const before = today();
      const file = quota('sum(u.tokens) by customer, tier per day', `zone "${timeZone}"`);
      file.exec(`INSERT INTO cap_limit VALUES ('acme', 1, 10), ('idle', 2, 5); ${spend(1, `'2025-06-01T09:00:00'`)}`);
      file.exec(
        `UPDATE u_clock SET ts = strftime('%s', 'now'); ${spend(4).repeat(3)} INSERT INTO u VALUES (NULL, 'free', 1, 1)`,
      );
      const found = rows(file, 'SELECT * FROM cap ORDER BY customer, period');
      // Midnight has come in between.
      if (today() !== before) return;
      expect(found).toEqual([
        ['acme', 1, '2025-06-01', 0, 1, 10, 9, 0],
        ['acme', 1, before, 1, 12, 10, -2, 1],
        ['idle', 2, before, 1, 0, 5, 5, 0],
      ]);
    },
  );

  test('without keys or a period has one limit', () => {
    const file = quota('count(u)').exec(
      `INSERT INTO cap_limit VALUES (5); REPLACE INTO cap_limit VALUES (2); ${spend(1).repeat(2)}`,
    );
    expect(rows(file, 'SELECT * FROM cap')).toEqual([[null, 1, 2, 2, 0, 1]]);
  });

  test.each([`'acme', 1, '10k'`, `'acme', 'gold', 10`, `NULL, 1, 10`, `'acme', 1, NULL`])(
    'takes no limit (%s)',
    (values) => {
      expect(() => quota('count(u) by customer, tier').exec(`INSERT INTO cap_limit VALUES (${values})`)).toThrow(
        'constraint',
      );
    },
  );

  test('keeps its limits when the schema is run again', () => {
    const file = install(meter(''))
      .exec(`INSERT INTO cap_limit VALUES ('acme', 1)`)
      .exec(compile(meter('')).sql);
    expect(rows(file, 'SELECT * FROM cap_limit')).toEqual([['acme', 1]]);
  });
});
