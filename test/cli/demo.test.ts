import { readFileSync, readdirSync } from 'node:fs';
import { mismatch } from '../../runtime/demo/mismatch.ts';
import { TRADES_A_DAY, generateTrades, tradesCsv } from '../../runtime/demo/trades.ts';
import { workspace } from './support/cli.ts';

test('the demo checks its result and leaves nothing behind', () => {
  const { run, folder } = workspace();
  const { status, stdout, stderr } = run('demo', '--trades', '30,000');
  expect([status, stderr]).toEqual([0, '']);
  expect(stdout).toContain('The file agrees on 24 one-minute candles');
  expect(stdout).toContain('bit for bit');
  expect(readdirSync(folder)).toEqual([]);
});

test('--keep keeps the file, and never replaces one', () => {
  const { run, folder, path } = workspace();
  expect(run('demo', '--trades', '500', '--keep', 'kept.db').status).toBe(0);
  expect(readdirSync(folder)).toEqual(['kept.db']);
  expect(run('get', 'kept.db', 'trades_total', '--csv').stdout).toBe('value\n500\n');
  const before = readFileSync(path('kept.db'));
  expect(run('demo', '--trades', '9', '--keep', 'kept.db')).toMatchObject({ status: 2, stdout: '' });
  expect(readFileSync(path('kept.db')).equals(before)).toBe(true);
});

test.each(['0', '1.5', 'many', '1e12'])('--trades %s is refused', (trades) => {
  expect(workspace().run('demo', '--trades', trades)).toMatchObject({ status: 2, stdout: '' });
});

test('the CSV says what the generator made', () => {
  const market = { trades: 70_000, symbols: 1000 };
  const lines = Array.from(
    generateTrades(market),
    ({ seq, ts, symbol, cents, size }) => `${seq},${ts},${symbol},${(cents / 100).toFixed(2)},${size}\n`,
  );
  expect(Buffer.concat([...tradesCsv(market)]).toString() === `seq,ts,symbol,price,size\n${lines.join('')}`).toBe(true);
});

test('a generated day has 173 trades a second for six and a half hours', () => {
  const perSecond = new Map<number, number>();
  for (const { ts } of generateTrades({ trades: TRADES_A_DAY })) perSecond.set(ts, (perSecond.get(ts) ?? 0) + 1);
  expect([...perSecond.values()]).toEqual([...Array(6.5 * 3600).fill(173), 10]);
});

test('a recount allows rounding in reals, and nothing else', () => {
  expect(mismatch([['a', 0.3]], [['a', 0.1 + 0.2]])).toBeUndefined();
  expect(mismatch([['a', 0.3]], [['a', 0.30001]])).toBe('(a, 0.3) against (a, 0.30001)');
  expect(mismatch([[1e12]], [[1e12 + 1]])).toBeDefined();
  expect(mismatch([[0]], [[null]])).toBeDefined();
  expect(mismatch([[1]], [])).toBe('1 rows against 0');
});
