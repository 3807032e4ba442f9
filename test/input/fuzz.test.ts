// Whatever the input, reading it ends in rows or a `Failure`, and the fast loops agree with the general conversion.
import fc from 'fast-check';
import { toInteger, toReal } from '../../compiler/values/number.ts';
import { Failure } from '../../runtime/errors.ts';
import { readCell } from '../../runtime/input/csv/inferred.ts';
import { plainNumber, untypedValue } from '../../runtime/input/csv/numbers.ts';
import { retrying, Unreadable } from '../../runtime/input/faults.ts';
import { TimeReader } from '../../runtime/input/times.ts';
import { check } from '../property/support/check.ts';
import { readTable } from '../query/text-support.ts';
import { readAll, TRADES, untyped } from './support.ts';

const soup = (pieces: string[], maxLength: number) =>
  fc.array(fc.constantFrom(...pieces), { maxLength, size: 'max' }).map((chosen) => chosen.join(''));

const orFailure = (reading: Promise<unknown>) =>
  reading.catch((error) => {
    if (!(error instanceof Failure)) throw error;
    expect(error.message).not.toMatch(/undefined|\[object /);
  });

test('any bytes give rows or a failure', async () => {
  const pieces = [
    ...',,;\t|""\n\n\r {}[]:\0\\é\ufeff\u00a0',
    ...'ts symbol price size 1 012 1,5 1748768400 13/01/2025 true'.split(' '),
  ];
  const starts = fc.constantFrom('', 'ts,symbol,price,size\n', '{"ts":1,"symbol":"a"}\n', '{"ts":');
  const input = fc.tuple(starts, soup(pieces, 40)).map((parts) => parts.join(''));
  await check(
    150,
    fc.asyncProperty(input, async (text) => {
      await orFailure(readAll(TRADES, text, { chunk: 7 }));
      await orFailure(readAll(untyped(['symbol', '+price', '*'], { timeOptional: true }), text));
      await orFailure(readTable(text));
    }),
  );
}, 600_000);

test('the loops for numbers give what the general conversion gives', async () => {
  const notation = { mark: '.', currency: undefined, semicolons: false } as const;
  const cell = fc
    .oneof(soup([...'0001234567899..-'], 10), soup([...'01234567890123456789.-+e%/: '], 18))
    .map((text) => text.trim());
  await check(
    15,
    fc.asyncProperty(fc.array(fc.tuple(cell, fc.boolean()), { minLength: 200, maxLength: 200 }), async (chosen) => {
      const cells = ['0.5', ...chosen.map(([text]) => text)];
      const csv = `ts,v\n1,0.5\n${chosen.map(([text, quoted]) => (quoted ? `1,"${text}"\n` : `1,${text}\n`)).join('')}`;
      const valuesFor = async (plan: Parameters<typeof readAll>[0]) =>
        (await readAll(plan, csv)).events.map(([, value]) => value);
      const typed = (convert: (text: string) => unknown) =>
        cells.map((text) => (text === '' ? null : (convert(plainNumber(text, notation, false)) ?? 'UNUSABLE')));
      expect(await valuesFor('stream t { value v  raw keep 1h }')).toEqual(typed(toReal));
      expect(await valuesFor('stream t { value v integer  raw keep 1h }')).toEqual(typed(toInteger));
      const plain = (value: unknown) => (typeof value === 'number' ? (toInteger(value) ?? value) : value);
      expect(await valuesFor(untyped(['v']))).toEqual(cells.map((text) => plain(untypedValue(text, notation, false))));

      const reals = cells.filter((text) => ['integer', 'real'].includes(readCell(text, notation).kind));
      const { rows } = await readTable(`v\n${reals.join('\n')}\n`);
      expect(rows.flat()).toEqual(reals.map((text) => readCell(text, notation).value));
    }),
  );
}, 600_000);

test('any text is a time or unreadable', async () => {
  const pieces = [
    ...' /.-:,+TZ[]()',
    ...'Fri Jun June 13 01 31 99 2025 21:30 05 PM UTC GMT EST +0200 at 1e9 Europe/Paris'.split(' '),
  ];
  const format = fc.constantFrom(null, null, null, 'dd/MM/yyyy HH:mm', '%d %b %Y', '%s');
  await check(
    600,
    fc.asyncProperty(soup(pieces, 12), format, async (text, format) => {
      const reader = new TimeReader(format, { optional: true });
      const time = await retrying(() => reader.read(text)).catch((error) => {
        if (!(error instanceof Unreadable)) throw error;
        return 0;
      });
      expect(text.trim() === '' ? Number.isNaN(time) : Number.isSafeInteger(time)).toBe(true);
    }),
  );
}, 600_000);
