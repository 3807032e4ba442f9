import { storedRows } from '../property/support/database.ts';
import { cell, install, NINE, rows } from './file.ts';

const POLICY = `
  stream sales {
    key shop  key till integer  value price  value units integer  value tip optional  field note
    derive turnover = price * units
    raw keep 1h  rollup 1s keep 1m  rollup 1m keep forever quantiles price
    samples 2 per 1m  anomalies price z > 2 warmup 2 memory 5
  }
  precompute sold = sum(sales.units) by shop per day
  precompute events = count(sales)
  precompute tills = distinct(sales.till)`;

const GOOD = { ts: NINE + 1, shop: "'a'", till: 1, price: 2.5, units: 3, tip: 'NULL', note: "'x'" };
const COLUMNS = Object.keys(GOOD).join(', ');
const values = (changes = {}) => `(${Object.values({ ...GOOD, ...changes }).join(', ')})`;
const insert = (conflict, ...events) => `INSERT ${conflict} INTO sales (${COLUMNS}) VALUES ${events.join(', ')}`;
const CONFLICTS = ['', 'OR IGNORE', 'OR FAIL', 'OR REPLACE', 'OR ABORT', 'OR ROLLBACK'];

const started = () => install(POLICY).exec(insert('', values({ ts: NINE }), values({ price: 3 }), values()));

describe('an unusable INSERT aborts, names the field and changes nothing', () => {
  const file = started();
  const before = storedRows(file);

  test.each([
    ['ts', "'yesterday'"],
    ['ts', "'2025-02-31T09:00:00Z'"],
    ['ts', "'2200-01-01T00:00:00Z'"],
    ['ts', "x'31'"],
    ['shop', '1.5'],
    ['shop', "x'61'"],
    ['shop', "'a' || char(0)"],
    ['till', "'first'"],
    ['till', '9223372036854775808'],
    ['price', 'NULL'],
    ['price', "''"],
    ['price', "'n/a'"],
    ['price', "'12 euros'"],
    ['price', '1e999'],
    ['price', '-1e121'],
    ['units', '0.02'],
    ['tip', "'none'"],
    ['note', "x'00'"],
  ])('%s = %s', (field, value) => {
    for (const conflict of CONFLICTS) {
      expect(() => file.exec(insert(conflict, values({ [field]: value })))).toThrow(new RegExp(`\\b${field}\\b`));
      expect(storedRows(file)).toEqual(before);
    }
  });

  test('a derive that is too large', () => {
    expect(() => file.exec(insert('', values({ price: 1e119, units: 1000 })))).toThrow(/turnover/);
    expect(storedRows(file)).toEqual(before);
  });

  test('a required column that is left out', () => {
    expect(() => file.exec(`INSERT INTO sales (ts, price) VALUES (${NINE}, 1)`)).toThrow(/units/);
    expect(storedRows(file)).toEqual(before);
  });

  test.each(CONFLICTS)('after good rows in one INSERT %s', (conflict) => {
    const events = [values({ ts: NINE + 90 }), values({ shop: "'b'" }), values({ units: "'many'" }), values()];
    expect(() => file.exec(insert(conflict, ...events))).toThrow(/units/);
    expect(() => file.exec(`INSERT ${conflict} INTO sales (${COLUMNS}) SELECT * FROM (VALUES ${events})`)).toThrow(
      /units/,
    );
    expect(storedRows(file)).toEqual(before);
  });

  test('a fraction for an integer suggests real', () => {
    expect(() => file.exec(insert('', values({ units: 0.02 })))).toThrow(/real/);
  });
});

test.each(CONFLICTS)('a transaction keeps its other events when one INSERT %s is unusable', (conflict) => {
  const file = started().exec(`BEGIN; ${insert('', values({ units: 10 }))}`);
  expect(() => file.exec(insert(conflict, values(), values({ price: 'NULL' })))).toThrow(/price/);
  file.exec(`${insert('', values({ units: 100 }))}; COMMIT`);
  expect(storedRows(file)).toEqual(
    storedRows(started().exec(insert('', values({ units: 10 }), values({ units: 100 })))),
  );
});

test('a rolled back transaction leaves no trace', () => {
  const file = started().exec(`BEGIN; ${insert('', values({ ts: NINE + 3000, shop: "'b'" }))}; ROLLBACK`);
  expect(storedRows(file)).toEqual(storedRows(started()));
});

test.each(CONFLICTS.slice(1))('INSERT %s counts as a plain INSERT does', (conflict) => {
  const events = [0, 0, 0, 1, 1, -30, 70, 70, 70, 9000, 5, 71, 200, 0].map((offset, at) =>
    values({ ts: NINE + offset, shop: at % 5 === 4 ? 'NULL' : "'a'", price: at === 8 ? 900 : 1 + (at % 3) }),
  );
  const fileWith = (clause) => install(POLICY).exec(insert(clause, ...events));
  expect(cell(fileWith(conflict), 'SELECT value FROM events')).toBe(events.length);
  expect(storedRows(fileWith(conflict))).toEqual(storedRows(fileWith('')));
});

test('numeric text is a number, a whole number is text, and a missing key is the NULL group', () => {
  const file = install(POLICY).exec(
    insert(
      '',
      values({ shop: '200.0', till: "'7'", price: "'12.5%'", units: '1.0', tip: "''", note: 12 }),
      values({ shop: 'NULL' }),
    ),
  );
  expect(rows(file, 'SELECT shop, till, price, units, typeof(units), tip, note FROM sales')[0]).toEqual([
    ...['200', 7, 12.5, 1, 'integer', null, '12'],
  ]);
  expect(rows(file, 'SELECT shop, value FROM sold ORDER BY value')).toEqual([
    ['200', 1],
    [null, 3],
  ]);
});

test.each([
  'UPDATE sales SET price = 1',
  'UPDATE OR IGNORE sales SET price = 1',
  'DELETE FROM sales',
  'DELETE FROM sales_clock',
  'INSERT INTO sales_clock VALUES (1)',
  'DELETE FROM sales_1m',
  'UPDATE sold SET value = 0',
])('%s aborts', (statement) => {
  const file = started();
  expect(() => file.exec(statement)).toThrow(/sales|sold/);
  expect(storedRows(file)).toEqual(storedRows(started()));
});

test("an event that fails a stream's where is ignored whole, even if it is otherwise unusable", () => {
  const policy = `stream web where status >= 500 { value ms  rollup 1m keep 1h }  precompute n = count(web)`;
  const file = install(policy).exec(
    `INSERT INTO web (ts, ms, status) VALUES (${NINE}, 'n/a', 200), (${NINE}, 1, NULL)`,
  );
  expect(storedRows(file)).toEqual(storedRows(install(policy)));
  expect(() => file.exec(`INSERT INTO web (ts, ms, status) VALUES (${NINE}, 1, 'teapot')`)).toThrow(/status/);
});
