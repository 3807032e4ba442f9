// Two parsers that share an input must give what one gives. Here both run on one thread, and take turns by a pattern.
import { closeSync, mkdtempSync, openSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { crc32 } from 'node:zlib';
import type { ReadPlan } from '../../runtime/input/plan.ts';
import { Joiner } from '../../runtime/load/joiner.ts';
import { pump, type Take } from '../../runtime/load/pump.ts';
import { collect, untyped } from './support.ts';

const folder = mkdtempSync(join(tmpdir(), 'sharing-'));
afterAll(() => rmSync(folder, { recursive: true }));

async function read(policy: string | ReadPlan, input: Buffer, turns: string) {
  const path = join(folder, 'input');
  writeFileSync(path, input);
  const { plan, seen, emit } = collect(policy);
  const take: Take = (batch, fingerprint) => {
    expect(fingerprint!.crc).toBe(crc32(input.subarray(0, batch.end.offset)));
    emit(batch);
  };
  const joiner = new Joiner(plan, take);
  let [slots, segments] = [0, 0];
  const fd = openSync(path, 'r');
  await pump(
    { origin: { fd, kind: 'named file' }, plan },
    joiner.takeParsed.bind(joiner),
    new AbortController().signal,
    undefined,
    {
      hasTime: () => turns[slots++ % turns.length] === 's',
      take: (segment, setting, ends) => (segments++, joiner.takeSegment(segment, ends, setting)),
      catchUp() {},
    },
  );
  closeSync(fd);
  const { events, lines, places, faults, notes, ends } = seen;
  const digest = (value: unknown) =>
    crc32(JSON.stringify(value, (_, inner) => (typeof inner === 'bigint' ? `${inner}n` : inner)));
  return {
    segments,
    result: {
      count: events.length,
      events: digest(events),
      lines: digest(lines),
      places: digest(places),
      faults,
      notes,
      end: ends.at(-1),
    },
  };
}

const linesOf = (count: number, line: (index: number) => string) =>
  Buffer.from(Array.from({ length: count }, (_, index) => line(index)).join(''));

const PADDING = 'x'.repeat(200);

const varied = linesOf(16_000, (index) => {
  if (index % 997 === 996) return `broken ${index}\n\n`;
  if (index === 9000) return `{"at":1748768400,"k":"${'y'.repeat(700_000)}"}\n`;
  const v = [index, `"v${index % 50}"`, 'true', `[${index % 3}]`, '9007199254740993', 'null'][index % 6];
  const at = index % 1000 === 500 ? '"Fri, 13 Jun 2025 21:30:05 +0000"' : 1748768400 + index;
  return `{"at":${at},"k":"k${index >> 6}","v":${v},"pad":"${PADDING}"${index === 3000 ? ',"rare":1' : ''}}${['\n', '\r\n', '\r'][index % 3]}`;
});

test.each([
  ['a query', untyped(['k', 'v', 'rare', 'vv']), varied],
  ['a policy', 'stream t { key k  key v  value rare  raw keep 1h }', varied],
  ['short lines', untyped(['k']), linesOf(90_000, (index) => `{"ts":1,"k":"${index % 77}"}\n`)],
  [
    'texts past their limit',
    untyped(['k', 'v']),
    linesOf(11_000, (index) => `{"ts":1,"v":"v${index % 7}","k":"${index}${PADDING.repeat(5)}"}\n`),
  ],
  [
    'nothing but line ends',
    untyped(['k']),
    linesOf(8000, (index) => `{"ts":1,"k":"${index}"}\n${index === 100 ? '\n'.repeat(1_100_000) : PADDING}`),
  ],
  [
    'an order of day and month that shows late',
    untyped(['k']),
    linesOf(
      8000,
      (index) =>
        `{"ts":"${index < 3000 ? '2025-06-02' : index % 500 === 0 ? '13/01/2025' : index % 500 === 1 ? '02/01/2025' : '2025-06-03'}","k":"${PADDING}"}\n`,
    ),
  ],
])(
  'sharing changes nothing for %s',
  async (_, policy, input) => {
    const alone = await read(policy, input, '-');
    for (const turns of ['s', 's-']) {
      const shared = await read(policy, input, turns);
      expect(shared.segments).toBeGreaterThan(0);
      expect(shared.result).toEqual(alone.result);
    }
  },
  60_000,
);
