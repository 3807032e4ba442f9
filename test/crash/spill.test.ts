// tailq is killed with SIGKILL and started again on the same spill file.
import { existsSync, rmSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import fc from 'fast-check';
import { choice } from '../property/generate/choices.ts';
import { runsOf, SEED } from '../property/support/check.ts';
import { connect, readTable } from '../property/support/database.ts';
import { jsonl, tailqWorkspace, until } from '../tailq/support.ts';

const { path, write, run, feed, start } = tailqWorkspace();

const NINE = Date.parse('2025-06-01T09:00:00Z') / 1000;
const draws = (count, salt) => fc.sample(choice, { seed: SEED + salt, numRuns: count });

function stored(name) {
  const file = connect(path(name));
  try {
    expect(file.pragma('integrity_check', { simple: true })).toBe('ok');
    const hasView = file.prepare("SELECT 1 FROM sqlite_master WHERE name = 'answer'").get();
    return hasView ? readTable(file, 'answer').rows : [];
  } finally {
    file.close();
  }
}

function remove(name) {
  for (const suffix of ['', '-wal', '-shm']) rmSync(path(name + suffix), { force: true });
}

describe('on a file, kills at random moments leave the rows of an unbroken run', () => {
  const ITEMS = 'host, count(*) AS n, avg(v) AS a, last(v) AS l, p90(v) AS p, count(DISTINCT v) AS d';
  // Some events are late, some are too late, and some drift.
  const events = draws(40_000, 0).map((drawn, at) => ({
    ts: NINE + at / 2 - (drawn % 11 === 0 ? drawn % 47 : 0),
    host: `web-${drawn % 23}`,
    v: drawn % 97 === 0 ? 'n/a' : drawn % 89 === 0 ? `${drawn % 100}%` : drawn / 700,
  }));
  beforeAll(() => {
    write('events.jsonl', jsonl(...events));
    write('events.csv', ['ts,host,v', ...events.map(Object.values), ''].join('\n'));
  });

  /** Once it has printed so much, nobody reads on, so that it cannot finish before the kill. */
  async function killAfter(words, characters, delay) {
    const tailq = start(...words);
    const holdBack = () => tailq.output.stdout.length >= characters && tailq.child.stdout.pause();
    tailq.child.stdout.on('data', holdBack);
    await until(
      () => tailq.output.stdout.length >= characters || tailq.child.exitCode !== null,
      () => tailq.output.stderr,
    );
    await setTimeout(delay);
    tailq.child.kill('SIGKILL');
    tailq.child.stdout.off('data', holdBack).resume();
    expect([null, 0]).toContain((await tailq.ended).status);
  }

  test.each([
    ['events.jsonl', 'TUMBLING 30s'],
    ['events.csv', 'HOPPING 90s EVERY 40s'],
  ])('%s, WINDOW %s', async (input, window) => {
    const sql = `SELECT ${ITEMS} FROM stream GROUP BY host WINDOW ${window}`;
    const words = (spill) => ['--csv', '--lateness', '10s', '--spill', spill, sql, input];
    remove('unbroken.db');
    const began = performance.now();
    expect(run(...words('unbroken.db')).status).toBe(0);
    const duration = performance.now() - began;
    const unbroken = stored('unbroken.db');
    const text = (rows) => rows.join('\n');

    const kills = [];
    for (let round = 0; round < runsOf(1); round++) {
      remove('killed.db');
      for (const [kill, drawn] of draws(4, round + 1).entries()) {
        if (kill === 0) await killAfter(words('killed.db'), 1, drawn % 20);
        else await killAfter(words('killed.db'), 0, (duration * (drawn % 700)) / 1000);
        const rows = existsSync(path('killed.db')) ? stored('killed.db') : [];
        expect(text(rows)).toBe(text(unbroken.slice(0, rows.length)));
        kills.push(rows.length);
      }
      expect(run(...words('killed.db')).status).toBe(0);
      expect(text(stored('killed.db'))).toBe(text(unbroken));
    }
    expect(kills.some((rows) => rows > 0 && rows < unbroken.length)).toBe(true);
  });
});

describe('after a kill on a pipe, exactly the windows that lost events are partial', () => {
  const seconds = Array.from({ length: 150 }, (_, at) => 4 * at);
  const lines = (from, to) => jsonl(...seconds.slice(from, to).map((second) => ({ ts: NINE + second })));

  test.each([
    [60, 60, 10],
    [60, 20, 10],
    [50, 20, 0],
  ])('with windows of %is every %is, and a lateness of %is', async (length, step, lateness) => {
    const sql = `SELECT count(*) AS n FROM stream WINDOW HOPPING ${length}s EVERY ${step}s`;
    const words = (spill) => ['--csv', '--lateness', `${lateness}s`, '--spill', spill, sql];
    remove('unbroken.db');
    feed(lines(0), ...words('unbroken.db'));
    const unbroken = stored('unbroken.db');

    for (const drawn of draws(runsOf(1), length + step)) {
      remove('killed.db');
      // It is killed once it has printed a window, when the event that closed it is the last that it was given.
      const [shown, end] = unbroken[3 + (drawn % (unbroken.length - 8))];
      const given = 1 + seconds.findIndex((second) => NINE + second >= Date.parse(end) / 1000 + lateness);
      const tailq = start(...words('killed.db'));
      tailq.send(lines(0, given));
      await tailq.prints(`\n${shown}`);
      await tailq.stop('SIGKILL');
      expect(feed(lines(given), ...words('killed.db')).status).toBe(0);

      const expected = unbroken.map(([from, to, whole]) => {
        const [first, last] = [from, to].map((time) => Date.parse(time) / 1000 - NINE);
        const lost = from > shown ? seconds.slice(0, given).filter((second) => second >= first && second < last) : [];
        return [from, to, whole - BigInt(lost.length), lost.length > 0 ? 1n : 0n];
      });
      expect(stored('killed.db').map(String)).toEqual(expected.filter(([, , n]) => n > 0).map(String));
    }
  });
});
