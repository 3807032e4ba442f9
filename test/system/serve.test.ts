import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { Agent, request } from 'node:http';
import { get } from 'node:https';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { setTimeout } from 'node:timers/promises';
import { PROJECT, workspace } from '../cli/support/cli.ts';
import { fencedBlocks } from '../docs/markdown.ts';
import { runBlock, sandbox, SERVED_PAGE } from '../docs/run.ts';
import { hit, hits, lines, POLICY } from '../http/support.ts';
import { startServer } from './server.ts';

const ENDLESS = 'WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r)';

function setUp() {
  const space = workspace();
  space.write('hits.precompute', POLICY);
  return {
    ...space,
    start: (...words: string[]) => startServer(space.folder, '--policy', 'hits.precompute', 'hits.db', ...words),
  };
}

async function ask(url: string, body?: string) {
  const reply = await fetch(url, body === undefined ? {} : { method: 'POST', body });
  return { status: reply.status, body: (await reply.json()) as any };
}

const sql = (url: string, text: string) => ask(`${url}/v1/query?sql=${encodeURIComponent(text)}`);

/** A post that the server has begun on, with half of its body sent. */
async function halfPosted(url: string, body: string) {
  const headers = { 'content-length': body.length, expect: '100-continue' };
  const posting = request(`${url}/v1/events`, { method: 'POST', headers }).on('error', () => {});
  await once(posting, 'continue');
  await new Promise((resolve) => posting.write(body.slice(0, body.length >> 1), resolve));
  return { posting, rest: body.slice(body.length >> 1) };
}

test('SIGKILL under concurrent load loses no acknowledged event, and resends count nothing twice', async () => {
  const { start } = setUp();
  const senders = [1, 1, 3, 10, 50, 200, 1000, 6000].map((size, index) => ({
    source: `s${index}`,
    size,
    acknowledged: 0,
    sent: 0,
  }));
  async function send(url: string, sender: (typeof senders)[number]) {
    const { source, size, acknowledged } = sender;
    sender.sent = acknowledged + size;
    const events = hits(Math.max(1, acknowledged - 1), sender.sent).map((event) => ({ ...event, route: source }));
    const reply = await ask(`${url}/v1/events?seq=1&source=${source}`, lines(events)).catch(() => undefined);
    if (!reply) return false;
    expect(reply).toMatchObject({ status: 200, body: { committed: sender.sent } });
    sender.acknowledged = sender.sent;
    return true;
  }
  async function checkFile(url: string) {
    const { body } = await sql(
      url,
      `SELECT source, seq, count(*) AS n, count(DISTINCT ms) AS different, max(ms) AS last,
      (SELECT sum(n) FROM hits_1m WHERE route = source) AS rolled FROM _precomputing_sources JOIN hits ON route = source GROUP BY 1`,
    );
    for (const { source, acknowledged, sent } of senders) {
      const { seq = 0, n = 0, different = 0, last = 0, rolled = 0 } = body.find((row) => row.source === source) ?? {};
      expect([n, different, last, rolled]).toEqual([seq, seq, seq, seq]);
      expect(seq).toBeGreaterThanOrEqual(acknowledged);
      expect(seq).toBeLessThanOrEqual(sent);
    }
  }

  for (const repliesBeforeKill of [5, 11, 23, 40, 17]) {
    const { url, stop } = await start();
    await checkFile(url);
    let replies = 0;
    await Promise.all(
      senders.map(async (sender) => {
        while (replies < repliesBeforeKill && (await send(url, sender)))
          if (++replies === repliesBeforeKill) await stop('SIGKILL');
      }),
    );
    expect(replies).toBeGreaterThanOrEqual(repliesBeforeKill);
  }
  const { url } = await start();
  for (const sender of senders) expect(await send(url, sender)).toBe(true);
  await checkFile(url);
});

test('a request that is cut off applies nothing, and SIGTERM finishes one in flight', async () => {
  const { start, run, folder } = setUp();
  const { url, stop } = await start();
  for (const size of [10, 10_000]) (await halfPosted(url, lines(hits(1, size)))).posting.destroy();
  const { posting, rest } = await halfPosted(url, lines(hits(1, 10)));
  const ended = stop();
  while ((await ask(`${url}/healthz`).catch(() => undefined))?.status === 200) await setTimeout(10);
  const [reply] = await once(posting.end(rest), 'response');
  expect(await json(reply)).toMatchObject({ applied: 10, committed: 10 });
  expect(await ended).toEqual({ status: 0, stderr: '' });
  expect(readdirSync(folder).sort()).toEqual(['hits.db', 'hits.precompute']);
  expect(run('get', 'hits.db', 'total', '--json').stdout).toBe('{"value":10}\n');
});

test('a client that is still sending gets its 413, and can go on with the connection', async () => {
  const { url } = await setUp().start();
  const agent = new Agent({ keepAlive: true, maxSockets: 1 });
  const sockets = new Set();
  async function post(body: Buffer, headers: object) {
    const posting = request(`${url}/v1/events`, { method: 'POST', agent, headers }).end(body);
    const [[reply]] = await Promise.all([once(posting, 'response'), once(posting, 'finish')]);
    sockets.add(posting.socket);
    await json(reply);
    return reply.statusCode;
  }
  const tooLarge = Buffer.alloc(80 * 2 ** 20, '\n');
  expect(await post(tooLarge, {})).toBe(413);
  expect(await post(tooLarge, { 'transfer-encoding': 'chunked' })).toBe(413);
  expect(await post(Buffer.from(lines([hit(1)])), {})).toBe(200);
  expect(sockets.size).toBe(1);
  agent.destroy();
});

test('SQL is stopped at its limits while events and answers go on, and no reader outlives a kill', async () => {
  const { url, stop } = await setUp().start();
  let isStopped = false;
  const endless = sql(url, `${ENDLESS} SELECT count(*) FROM r`).finally(() => (isStopped = true));
  expect((await ask(`${url}/v1/events`, lines([hit(1)]))).status).toBe(200);
  expect([(await ask(`${url}/v1/answers/total`)).body, isStopped]).toEqual([[{ value: 1 }], false]);
  expect((await endless).status).toBe(504);
  expect([422, 504]).toContain((await sql(url, `${ENDLESS} SELECT printf('%1000000d', n) FROM r ORDER BY 1`)).status);
  expect((await sql(url, 'SELECT 1 AS n')).body).toEqual([{ n: 1 }]);

  const cutOff = sql(url, `${ENDLESS} SELECT count(*) FROM r`).catch(() => {});
  await ask(`${url}/v1/events`, lines([hit(2)]));
  await ask(`${url}/v1/answers/total`);
  expect(await stop('SIGKILL')).toEqual({ status: null, stderr: '' });
  await cutOff;
});

test('--read-only serves what put writes, and a second writer is refused', async () => {
  const { start, feed, folder } = setUp();
  await expect(startServer(folder, 'hits.db', '--read-only')).rejects.toThrow('hits.db: no such file');
  const writing = await start();
  await expect(start()).rejects.toThrow('another Engine');
  const { url } = await startServer(folder, 'hits.db', '--read-only');
  await writing.stop();
  expect(feed(lines(hits(1, 3)), 'put', 'hits.db').status).toBe(0);
  expect((await ask(`${url}/v1/answers/total`)).body).toEqual([{ value: 3 }]);
});

test('TLS and tokens, of which nothing is printed', async () => {
  const { start, write, path, folder } = setUp();
  const making =
    'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out cert.pem -subj /CN=test';
  execFileSync('openssl', [...making.split(' '), '-addext', 'subjectAltName=IP:127.0.0.1'], {
    cwd: folder,
    stdio: 'pipe',
  });
  write('tokens', 'read secret\n');
  await expect(start('--tls-cert', 'tokens', '--tls-key', 'key.pem')).rejects.toThrow('a certificate and its key');
  const { url, stop } = await start('--tls-cert', 'cert.pem', '--tls-key', 'key.pem', '--token-file', 'tokens');
  for (const [token, status] of [
    ['secret', 200],
    ['guess', 401],
  ]) {
    const options = { ca: readFileSync(path('cert.pem')), headers: { authorization: `Bearer ${token}` } };
    const [reply] = await once(get(`${url}/v1/stats`, options), 'response');
    expect(reply.resume().statusCode).toBe(status);
  }
  expect(await stop()).toEqual({ status: 0, stderr: '' });
});

test(`the examples in ${SERVED_PAGE} work`, async () => {
  const folder = sandbox();
  const page = readFileSync(join(PROJECT, SERVED_PAGE), 'utf8');
  const { url } = await startServer(folder, .../^precomputing serve (.*)/m.exec(page)![1].split(' '));
  process.env.no_proxy = '127.0.0.1';
  for (const block of fencedBlocks(page.replaceAll('http://127.0.0.1:8080', url))) runBlock(folder, SERVED_PAGE, block);
});
