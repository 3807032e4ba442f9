// The built library in Chromium. Functions given to `evaluate` run there, where `lib` is the library.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Browser, BrowserContext, Page } from 'playwright-core';
import { generateTrades } from '../../runtime/demo/trades.ts';
import * as lib from '../../runtime/index.ts';
import { PROJECT, scratchFolder, workspace } from '../cli/support/cli.ts';
import { fencedBlocks } from '../docs/markdown.ts';
import { launchChromium, launchWithProfile } from './chromium.ts';
import { serveSite, type Site } from './static-site.ts';

declare const self: any, navigator: any, Worker: any;

const policyNamed = (name: string) => readFileSync(join(PROJECT, `policies/${name}.precompute`), 'utf8');
const COUNTS = 'stream s { key k text  value v integer  raw keep forever }  precompute total = sum(s.v)';
const PLACES = ['page', 'worker'] as const;

let browser: Browser;
let site: Site;
let context: BrowserContext;
let complaints: string[];

beforeAll(async () => {
  [browser, site] = await Promise.all([launchChromium(), serveSite(join(PROJECT, 'dist/site'))]);
  site.files.set('worker.js', "import * as lib from './precomputing.js'; self.lib = lib; postMessage('ready');");
});
afterAll(async () => {
  site?.close();
  await browser?.close();
});
beforeEach(async () => {
  complaints = [];
  context = await browser.newContext();
  context.on('weberror', (error) => complaints.push(error.error().message));
  context.on('console', (message) => complaints.push(message.text()));
  context.on('request', (request) => request.url().startsWith(site.url) || complaints.push(request.url()));
});
afterEach(async () => {
  await context.close();
  expect(complaints).toEqual([]);
});

async function newTab() {
  const page = await context.newPage();
  await page.goto(`${site.url}blank.html`);
  return page;
}

/** Loads the library into the page, or into a new worker of it. */
async function start(place: 'page' | 'worker', page: Page): Promise<Pick<Page, 'evaluate'>> {
  if (place === 'page')
    return page.evaluate("import('./precomputing.js').then((lib) => void (self.lib = lib))").then(() => page);
  const [worker] = await Promise.all([
    page.waitForEvent('worker'),
    page.evaluate(
      () =>
        new Promise(
          (ready) => ((self.worker = new Worker('worker.js', { type: 'module' })).onmessage = () => ready(0)),
        ),
    ),
  ]);
  return worker;
}

/** `evaluate` sends a function as text, so Node runs the same text. */
const inNode = (script: (given: any) => any, given?: unknown) =>
  new Function('self', `return ${script}`)({ lib })(given);

async function expectSameAsNode(place: 'page' | 'worker', script: (given: any) => Promise<any>, given: object) {
  const { path, write, run } = workspace();
  const there = await start(place, await newTab());
  const { bytes, ...found } = await there.evaluate(script, { ...given, name: 'same.db' });
  const { bytes: _, ...expected } = await inNode(script, { ...given, name: path('node.db') });
  expect(found).toEqual(expected);
  write('browser.db', bytes);
  expect(run('diff', 'node.db', 'browser.db')).toMatchObject({ status: 0, stdout: expect.stringMatching(/^The same/) });
  return found;
}

test('it exports the names that Node has, and compiles, streams and queries alike', async () => {
  const script = async (policy: string) => {
    const { compile, Stream, query } = self.lib;
    const stream = new Stream({ lateness: '1s' });
    const cpu = stream.continuous('SELECT host, p95(cpu) AS cpu FROM stream GROUP BY host WINDOW TUMBLING 1m');
    for (let n = 0; n < 100; n++) stream.write(JSON.stringify({ ts: 1.7e9 + n, host: `h${n % 2}`, cpu: n / 3 }));
    const orders = Array.from({ length: 50 }, (_, id) => ({ shop: id % 2, amount: id / 4 }));
    const shops = ['north', 'süd'].map((name, id) => ({ id, name }));
    const joined = 'SELECT name, sum(amount) AS sum FROM orders JOIN shops ON shop = id GROUP BY name ORDER BY name';
    return {
      names: Object.keys(self.lib).sort(),
      sql: compile(policy).sql,
      windows: cpu.latest(),
      ring: stream.query('SELECT count(*) AS n FROM stream').rows,
      joined: (await query(joined, { tables: { orders, shops } })).rows,
      mistake: await query('SELECT nme FROM shops', { tables: { shops } }).catch(String),
      ended: stream.end(),
    };
  };
  const found = await (await start('page', await newTab())).evaluate(script, policyNamed('trades'));
  expect(found).toEqual(await inNode(script, policyNamed('trades')));
  expect(found.windows).toHaveLength(2);
  expect(found.joined).toEqual([
    { name: 'north', sum: 150 },
    { name: 'süd', sum: 156.25 },
  ]);
});

describe.each(PLACES)('in a %s', (place) => {
  test("trades make Node's file, bit for bit, across a reopening", async () => {
    const script = async ({ name, policy, trades }: any) => {
      let file = await self.lib.open(name, { policy, every: 3000 });
      for (const { seq, ts, symbol, cents, size } of JSON.parse(trades)) {
        file.put('trades', { ts, symbol, price: cents / 100, size }, { seq });
        if (seq === 12_345) file = await file.close().then(() => self.lib.open(name));
      }
      const found = {
        total: file.get('trades_total'),
        range: file.range('trades', { step: '1m' }),
        bytes: await file.export(),
      };
      return file.close().then(() => found);
    };
    const trades = JSON.stringify([...generateTrades({ trades: 60_000, symbols: 50 })]);
    const { total } = await expectSameAsNode(place, script, { policy: policyNamed('trades'), trades });
    expect(total).toEqual([{ value: 60_000 }]);
  });

  test('a checkpoint survives a reload, and what came after it is sent again', async () => {
    const page = await newTab();
    const send = async (policy: string) => {
      const file = await self.lib.open('kept.db', { policy, every: 'manual' });
      const position = file.position();
      const put = (seq: number) => file.put('s', { k: 'a', v: seq }, { seq });
      for (let seq = position + 1; seq <= position + 100; seq++) put(seq);
      const total = file.get('total');
      await file.checkpoint();
      put(file.position() + 1);
      return [position, total[0].value];
    };
    expect(await (await start(place, page)).evaluate(send, COUNTS)).toEqual([0, 5050]);
    await page.reload();
    const other = place === 'page' ? 'worker' : 'page';
    expect(await (await start(other, page)).evaluate(send, COUNTS)).toEqual([100, 20_100]);
  });

  test('a second tab is refused until the first closes the file', async () => {
    const [first, second] = [await start(place, await newTab()), await start(place, await newTab())];
    await first.evaluate(
      async (policy) => (self.file = await self.lib.open('one.db', { policy })).put('s', { k: 'a', v: 7 }),
      COUNTS,
    );
    const total = () => self.lib.open('one.db').then((file: any) => file.get('total'), String);
    expect(await second.evaluate(total)).toBe(
      'Failure: one.db: this file is already open, perhaps in another tab or worker; close it there first',
    );
    await second.evaluate(async (policy) => (await self.lib.open('two.db', { policy })).close(), COUNTS);
    await first.evaluate(() => self.file.close());
    expect(await second.evaluate(total)).toEqual([{ value: 7 }]);
  });

  test('when storage is full a checkpoint fails, and no earlier one is lost', async () => {
    const page = await newTab();
    const devtools = await context.newCDPSession(page);
    const origin = new URL(site.url).origin;
    await devtools.send('Storage.overrideQuotaForOrigin', { origin, quotaSize: 3e6 });
    const there = await start(place, page);
    const { saved, position, failure } = await there.evaluate(async (policy) => {
      const file = await self.lib.open('full.db', { policy, every: 'manual' });
      let saved = 0;
      try {
        for (let seq = 1; seq < 1e5; seq++) {
          file.put('s', { k: 'k'.repeat(500), v: 1 }, { seq });
          if (seq % 500 === 0) saved = await file.checkpoint().then(() => seq);
        }
        return { saved };
      } catch (error) {
        const position = file.position();
        await file.close().catch(() => {});
        return { saved, position, failure: String(error) };
      }
    }, COUNTS);
    expect(failure).toMatch(/full\.db: .* is full/);
    expect(saved).toBeGreaterThan(0);
    expect(position).toBe(saved);
    await devtools.send('Storage.overrideQuotaForOrigin', { origin });
    const kept = await there.evaluate(async () => {
      const file = await self.lib.open('full.db');
      return { position: file.position(), rows: file.get('SELECT * FROM total, pragma_integrity_check') };
    });
    // The last one may have reached the log before space ran out.
    expect([saved, saved + 500]).toContain(kept.position);
    expect(kept.rows).toEqual([{ value: kept.position, integrity_check: 'ok' }]);
  });
});

test.each(PLACES)(
  'a %s that is killed while it writes loses no checkpoint, and counts nothing twice',
  async (place) => {
    const page = await newTab();
    const acknowledged = { seq: 0 };
    await context.exposeFunction('acknowledge', (seq: number) => (acknowledged.seq = seq));
    for (let round = 0; round < 3; round++) {
      const there = await start(place, page);
      if (place === 'worker')
        await page.evaluate(() => void (self.worker.onmessage = ({ data }: any) => self.acknowledge(data)));
      const { position, rows } = await there.evaluate(async (policy) => {
        const file = await self.lib.open('plug.db', { policy, every: 700 });
        const position = file.position();
        const rows = file.get(
          'SELECT count(*) AS n, total(v) AS sum, (SELECT * FROM pragma_integrity_check) AS state FROM s',
        );
        setTimeout(async () => {
          for (let seq = position + 1; ; seq++) {
            file.put('s', { ts: 1.7e9, k: 'a', v: seq }, { seq });
            if (seq % 5000 === 0) await file.checkpoint().then(() => (self.acknowledge ?? self.postMessage)(seq));
          }
        }, 20);
        return { position, rows };
      }, COUNTS);
      expect(position).toBeGreaterThanOrEqual(acknowledged.seq);
      expect(rows).toEqual([{ n: position, sum: (position * (position + 1)) / 2, state: 'ok' }]);
      if (round === 2) break;
      while (acknowledged.seq < position + 10_000) await new Promise((resolve) => setTimeout(resolve, 5));
      await (place === 'page' ? page.reload() : page.evaluate(() => self.worker.terminate()));
    }
  },
);

test("the manual's example counts each reload", async () => {
  const example = fencedBlocks(readFileSync(join(PROJECT, 'docs/browser.md'), 'utf8')).find(
    ({ language }) => language === 'html',
  )!;
  site.files.set('example.html', `${site.files.get('blank.html')}${example.text}`);
  const page = await context.newPage();
  for (const count of [1, 2]) {
    await page.goto(`${site.url}example.html`);
    expect(await page.getByText('so far').textContent()).toBe(`${count} so far`);
  }
});

test('a file outlasts the browser', async () => {
  const profile = scratchFolder();
  for (const total of [7, 14]) {
    const lasting = await launchWithProfile(profile);
    try {
      const [page] = lasting.pages();
      await page.goto(`${site.url}blank.html`);
      const found = await (
        await start('page', page)
      ).evaluate(async (policy) => {
        const file = await self.lib.open('lasting.db', { policy });
        file.put('s', { k: 'a', v: 7 });
        return file.checkpoint().then(() => file.get('total'));
      }, COUNTS);
      expect(found).toEqual([{ value: total }]);
    } finally {
      await lasting.close();
    }
  }
});

test("a page's position never runs ahead of the disk", async () => {
  const positions = await (
    await start('page', await newTab())
  ).evaluate(async (policy) => {
    const file = await self.lib.open('behind.db', { policy, every: 1 });
    for (const seq of [1, 2, 3]) file.put('s', { k: 'a', v: 1 }, { seq });
    const before = file.position();
    await file.checkpoint();
    return [before, file.position()];
  }, COUNTS);
  expect(positions).toEqual([0, 3]);
});

test('odd values, wrong SQL, time formats and a migration go as in Node', async () => {
  const policy = `stream s { time from at format "%d/%m/%Y"  key k text  value v integer  raw keep forever }
    precompute most = max(s.v) by k`;
  const script = async ({ name, policy }: any) => {
    let file = await self.lib.open(name, { policy });
    const keys = ['', 'é😀', '\ufeffmark', "it's", 'ü'.repeat(500), null];
    keys.forEach((k, index) => file.put('s', { at: '02/06/2025', k, v: 2n ** 62n + BigInt(index) }));
    const attempt = (sql: string) => {
      try {
        return file.get(sql);
      } catch (error) {
        return String(error);
      }
    };
    const wrong = [
      'SELECT kk FROM most',
      'SELECT 1; SELECT 2',
      'SELECT ?',
      'DELETE FROM _precomputing',
      'SELECT nope(1)',
      '-- none',
    ];
    const answers = ['most', "SELECT hex(x'00ff') AS b, 0.1 AS r; -- end", ...wrong].map(attempt);
    for (let n = 0; n < 1500; n++) file.get(`SELECT ${n}`);
    file.put('s', { at: '03/06/2025', k: 'late', v: 1 });
    await file.close();
    const { changes } = await self.lib.migrate(name, { policy: `${policy}\nprecompute least = min(s.v)` });
    file = await self.lib.open(name);
    const found = { answers, changes, least: file.get('least'), bytes: await file.export() };
    return file.close().then(() => found);
  };
  const { answers, least } = await expectSameAsNode('page', script, { policy });
  expect(answers[0]).toContainEqual({ k: '\ufeffmark', value: 2n ** 62n + 2n });
  expect(least).toEqual([{ value: 1 }]);
});

test("log lines make Node's file", async () => {
  const script = async ({ name, policy }: any) => {
    const file = await self.lib.open(name, { policy });
    const line = (n: number) => `2025-06-02T09:00:${10 + n}Z ${n % 3 ? 'INFO' : 'ERROR'} api user ${n} took ${n * 7}ms`;
    const found = {
      report: file.putLines(Array.from({ length: 40 }, (_, n) => line(n)).join('\n')),
      bytes: await file.export(),
    };
    return file.close().then(() => found);
  };
  const { report } = await expectSameAsNode('worker', script, { policy: policyNamed('logs') });
  expect(report.counted).toBe(40);
});

test('what a browser cannot do, and files that it cannot open, get clear errors', async () => {
  const errors = await (
    await start('page', await newTab())
  ).evaluate(async (policy) => {
    const { open, query, Stream } = self.lib;
    const writer = await (
      await (await navigator.storage.getDirectory()).getFileHandle('notes.txt', { create: true })
    ).createWritable();
    await writer.write('some notes '.repeat(500));
    await writer.close();
    const calls = [
      () => open('missing.db'),
      () => open('a/b.db', { policy }),
      () => open('notes.txt', { policy }),
      () => open('notes.txt'),
      () => query('SELECT * FROM t', { tables: { t: 't.csv' } }),
      async () => new Stream({ spill: 'spill.db' }),
      async () => (await open(':memory:', { policy })).get('total').length,
    ];
    const errors = [];
    for (const call of calls) errors.push(await call().catch((error: Error) => error.message));
    return errors;
  }, COUNTS);
  expect(errors).toEqual([
    'missing.db: no such file; to make it, pass its policy',
    expect.stringContaining('a plain name'),
    expect.stringContaining('notes.txt: this is not a SQLite database'),
    expect.stringContaining('notes.txt: this is not a SQLite database'),
    expect.stringContaining('give each table as an array of objects'),
    expect.stringContaining('spill is not available in a browser'),
    expect.any(Number),
  ]);
});

test.each(['sqlite3.wasm', 'precomputing-disk.js'])(
  'without %s, open says so, and works once it is there',
  async (name) => {
    const page = await start('page', await newTab());
    const open = (policy: string) => self.lib.open('late.db', { policy }).then(() => 'opened', String);
    const content = site.files.get(name)!;
    site.files.delete(name);
    const failure = await page.evaluate(open, COUNTS).finally(() => site.files.set(name, content));
    expect(failure).toContain(`${name} did not`);
    expect(await page.evaluate(open, COUNTS)).toBe('opened');
    complaints = [];
  },
);
