import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Browser, BrowserContextOptions, Locator } from 'playwright-core';
import { PROJECT, workspace } from '../cli/support/cli.ts';
import { launchChromium } from './chromium.ts';
import { startListening, startServer } from './server.ts';

const START = Date.UTC(2021, 2, 4, 10) / 1000;
const MARKUP = `<img src=x onerror="document.title='run'">&amp;'`;

let browser: Browser;

const complaints: string[] = [];

beforeAll(async () => {
  browser = await launchChromium();
});
afterAll(() => browser?.close());
afterEach(async () => {
  await Promise.all(browser.contexts().map((context) => context.close()));

  expect(complaints.splice(0)).toEqual([]);
});

async function serve(policy: string, space = workspace(), ...more: string[]) {
  const path = policy.includes('.') ? policy : join(PROJECT, `policies/${policy}.precompute`);
  const { stop, url } = await startServer(space.folder, 'a.db', '--policy', path, ...more);
  async function post(events: object[] | string, headers = {}) {
    const body = typeof events === 'string' ? events : JSON.stringify(events);
    expect((await fetch(`${url}/v1/events?source=till`, { method: 'POST', body, headers })).status).toBe(200);
  }
  return { space, stop, url, post };
}

/** Any error in a script, breach of the Content-Security-Policy or request to another origin fails the test. */
async function visit(url: string, options: BrowserContextOptions = {}) {
  const page = await (await browser.newContext({ locale: 'en-US', timezoneId: 'Asia/Tokyo', ...options })).newPage();
  page.setDefaultTimeout(45_000);
  page.on('pageerror', (error) => complaints.push(String(error.stack)));
  page.on('console', (message) => {
    if (message.type() === 'error' && !message.text().startsWith('Failed to load')) complaints.push(message.text());
  });
  page.on('request', (request) => request.url().startsWith(`${url}/`) || complaints.push(request.url()));
  const reply = await page.goto(url);
  return {
    page,
    headers: reply!.headers(),
    card: (name: string) => page.getByRole('region', { name, exact: true }),
    tile: (name: string, value: string) =>
      page.getByRole('group', { name, exact: true }).getByText(value, { exact: true }).waitFor(),
  };
}

async function rowsOf(place: Locator) {
  await place.locator('tbody tr').first().waitFor();
  return place
    .locator('tbody tr')
    .evaluateAll((rows) => rows.map((row) => [...row.children].map((cell) => cell.textContent)));
}

const requests = (count: number, endpoint: string) =>
  Array.from({ length: count }, (_, at) => ({ ts: START + at, endpoint, ms: 20 + (at % 5), status: 200 }));

test('a key of markup stays text in tables, legends, pickers, tips and rejects', async () => {
  const { url, post } = await serve('latency');
  await post([...requests(3, MARKUP), ...requests(2, '/b'), { ts: START, endpoint: MARKUP, ms: MARKUP }]);
  const { page, card, tile, headers } = await visit(url);
  expect(headers['content-security-policy']).toMatch(/script-src 'self';.*default-src 'none'/);
  expect((await rowsOf(card('Answers by endpoint'))).map((row) => row.slice(0, 3))).toEqual([
    [MARKUP, '3', '21.00'],
    ['/b', '2', '20.50'],
  ]);
  await card('Events').getByRole('button', { name: MARKUP }).waitFor();
  await card('Events').getByRole('group').press('End');
  expect(await card('Events').getByRole('status').textContent()).toContain(`${MARKUP}3`);

  await page.getByRole('button', { name: 'endpoint: any' }).click();
  await page.getByRole('dialog').getByRole('button', { name: MARKUP }).click();
  await tile('Events', '3');
  await page.reload();
  await tile('Events', '3');
  expect(await page.locator('main img').count()).toBe(0);

  await page.getByRole('link', { name: 'Senders 1 reject' }).click();
  expect((await rowsOf(card('Senders')))[0][0]).toBe('till');
  expect((await rowsOf(card('Rejects')))[0].at(-1)).toContain('<img src=x');
  expect(await page.locator('main img').count()).toBe(0);
});

test('it asks for a token until it gets a right one, and keeps that out of addresses', async () => {
  const space = workspace();
  space.write('tokens', 'read looker\nwrite sender\n');
  const { url, post } = await serve('latency', space, '--token-file', 'tokens');
  await post(requests(7, '/secret'), { Authorization: 'Bearer sender' });
  const { page, tile } = await visit(url);
  page.on('request', (request) => request.url().includes('looker') && complaints.push(request.url()));
  const enter = async (token: string) => {
    await page.getByLabel('Token').fill(token);
    await page.keyboard.press('Enter');
  };
  await enter('wrong');
  await page.getByText('The server does not know that token').waitFor();
  expect(await page.content()).not.toMatch(/secret|latency/);
  await enter('looker');
  await tile('Events', '7');
  await page.reload();
  await tile('Events', '7');

  await page.getByRole('button', { name: 'Sign out' }).click();
  await page.getByLabel('Token').waitFor();
  expect(await page.content()).not.toMatch(/secret|latency/);
  expect(await page.evaluate('sessionStorage.length')).toBe(0);
});

test('the empty page has a curl line that works, updates follow, and a lost server is reported', async () => {
  const { url, post, space, stop } = await serve('latency');
  const { page, card, tile } = await visit(url);
  const line = (await page.locator('pre').textContent())!;
  expect(space.shell(`no_proxy='*' ${line}`).stdout).toContain('"applied":1');
  await tile('Events', '1');

  const key = card('Answers by endpoint').getByRole('button', { name: 'example' });
  await key.focus();
  await post([{ ts: Date.now() / 1000, endpoint: 'example', ms: 3 }]);
  await tile('Events', '2');
  await card('Answers by endpoint').getByRole('row', { name: 'example 2 2' }).waitFor();
  expect(await key.evaluate((button) => button.matches(':focus'))).toBe(true);

  await page.context().setOffline(true);
  await page.getByText('Offline').waitFor();
  await page.context().setOffline(false);
  await page.getByText('Live', { exact: true }).waitFor();
  await stop();
  await page.getByRole('alert').getByText('The server cannot be reached').waitFor();
  await tile('Events', '2');
});

test('old data is charted with its percentiles, and an anomaly is one click or key away', async () => {
  const { url, post } = await serve('latency');
  await post([...requests(630, '/a'), { ts: START + 630, endpoint: '/a', ms: 9000, status: 504 }]);
  const { page, card, tile } = await visit(url);
  await tile('Events', '631');
  await page.getByText('UTC · 1m rollup').waitFor();
  expect(await card('ms').locator('.legend button').allTextContents()).toEqual(['p50', 'p90', 'p95', 'p99']);

  const kept = ['2021-03-04 10:10:30', '/a', '9,000', '504'];
  await card('ms').getByRole('button', { name: '1 anomaly, 2021-03-04 10:10 – 10:11' }).click();
  expect((await rowsOf(page.getByRole('dialog')))[0].slice(0, 4)).toEqual(kept);
  await page.keyboard.press('Escape');
  await page.locator('dialog').waitFor({ state: 'detached' });
  await card('ms').getByRole('group').press('End');
  await page.keyboard.press('Enter');
  expect((await rowsOf(page.getByRole('dialog')))[0].slice(0, 4)).toEqual(kept);
  await page.keyboard.press('Escape');

  await page.getByRole('button', { name: '5m', exact: true }).click();
  await tile('Events', '331');
  await page.getByRole('button', { name: 'Earlier' }).click();
  await tile('Events', '300');
  await page.goBack();
  await tile('Events', '331');

  const { x, y, width } = (await card('ms').locator('.u-over').boundingBox())!;
  await page.mouse.move(x + width * 0.25, y + 50);
  await page.mouse.down();
  await page.mouse.move(x + width * 0.42, y + 50, { steps: 3 });
  await page.mouse.up();
  await tile('Events', '120');
});

test('quotas, 64-bit integers and a search among many keys, on a dark phone', async () => {
  const { url, post, space } = await serve('usage');
  const report = (id: string, customer: string, tokens: string) => `${START},${id},${customer},small,${tokens},0`;
  const others = Array.from({ length: 500 }, (_, at) => report(`r${at}`, `customer ${at}`, '90'));
  await post(
    [
      'ts,request_id,customer,model,input_tokens,output_tokens',
      report('a', 'whale', '9007199254740993'),
      ...others,
      '',
    ].join('\n'),
  );
  space.sql('a.db', "INSERT INTO monthly_tokens_limit VALUES ('customer 1', 60), ('customer 2', 360)");
  const { page, card, tile } = await visit(url, {
    viewport: { width: 360, height: 700 },
    colorScheme: 'dark',
    hasTouch: true,
    isMobile: true,
  });
  expect(await rowsOf(card('monthly_tokens'))).toEqual([
    ['customer 1', '90', '60', '150%'],
    ['customer 2', '90', '360', '25%'],
  ]);
  const totals = await rowsOf(card('tokens_month'));
  expect([totals.length, totals[0]]).toEqual([10, ['whale', '9,007,199,254,740,993']]);
  await tile('tokens', '9,007,199,254,785,993');
  expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(360);
  expect(await page.evaluate('getComputedStyle(document.body).backgroundColor')).toBe('rgb(15, 18, 23)');

  await card('tokens_month').getByRole('button', { name: 'Next page' }).tap();
  await card('tokens_month').getByText('11–20').waitFor();
  await page.getByRole('button', { name: 'customer: any' }).press('Enter');
  await page.keyboard.type('MER 499');
  await page.keyboard.press('Enter');
  await tile('tokens', '90');
  await card('tokens_month').getByRole('row', { name: 'customer 499 90' }).waitFor();
});

test('a log template leads to its lines', async () => {
  const { url, post } = await serve('logs');
  const messages = ['INFO web <b>cache warmed', 'ERROR db lost replica 7', 'ERROR db lost replica 8'];
  const lines = messages.map((message, at) => `2021-03-04T10:00:0${at}Z ${message}`);
  await post(`${lines.join('\n')}\n`);
  const { page, card, tile } = await visit(url);
  await page.getByRole('link', { name: 'Templates' }).click();
  expect((await rowsOf(card('Log templates'))).map((row) => row.slice(1, 4))).toEqual([
    [expect.stringMatching(/^lost replica <.+>$/), '2', '66.7%'],
    ['<b>cache warmed', '1', '33.3%'],
  ]);
  await page.getByRole('button', { name: 'lost replica' }).click();
  await tile('Events', '2');
  await page.getByRole('button', { name: 'template: lost replica' }).waitFor();
  expect((await rowsOf(card('Samples'))).map((row) => row.at(-1))).toEqual([lines[2], lines[1]]);
});

test('a policy with a zone, a query and no rollups', async () => {
  const space = workspace();
  space.write(
    'own.precompute',
    `zone "Asia/Kolkata"
     stream hits { key code integer  value ms }
     precompute slowest = max(hits.ms) per day
     precompute recent = SELECT code, count(*) AS n FROM hits GROUP BY code WINDOW TUMBLING 1h keep 1d;`,
  );
  const { url, post } = await serve('own.precompute', space);
  await post([START, START + 3600].map((ts) => ({ ts, code: 1200, ms: 1.08345 })));
  const { card, tile } = await visit(url);
  await tile('slowest', '1.08345');
  await tile('Stream clock', '2021-03-04 16:30:00');
  expect((await rowsOf(card('recent'))).map(([from, , ...rest]) => [from, ...rest])).toEqual([
    ['2021-03-04T16:00:00+05:30', '1200', '1'],
    ['2021-03-04T15:00:00+05:30', '1200', '1'],
  ]);
});

test('demo --serve shows trades coming in, and leaves nothing behind', async () => {
  const { folder } = workspace();
  const { url, stop } = await startListening(folder, ['demo', '--serve'], /^Open (\S+)/);
  const { page, card } = await visit(url);
  expect(await rowsOf(card('last_price'))).toHaveLength(8);
  const total = page.getByRole('group', { name: 'trades_total' }).locator('strong').filter({ hasText: /\d/ });
  await total.filter({ hasNotText: (await total.textContent())! }).waitFor();
  expect(readdirSync(folder)).toHaveLength(1);
  expect(await stop('SIGINT')).toEqual({ status: 0, stderr: '' });
  expect(readdirSync(folder)).toEqual([]);
});
