import { Tokens } from '../../runtime/http/access.ts';
import { resolveAddress } from '../../runtime/http/address.ts';
import { hit, lines, served } from './support.ts';

const DATA_PATHS = [
  '/v1/answers',
  '/v1/answers/total',
  '/v1/range/hits',
  '/v1/query?sql=SELECT+1',
  '/v1/stats',
  '/metrics',
];
const bearing = (token: string) => ({ authorization: `Bearer ${token}` });

test('with tokens, data needs one, and posting needs a write token', async () => {
  const { ask, post } = await served({ tokens: '# senders\r\nwrite w-secret\n\nread r-secret  # people\n' });
  for (const path of DATA_PATHS) {
    const statuses = [];
    for (const headers of [
      {},
      bearing('r-secre'),
      { authorization: 'r-secret' },
      bearing('r-secret'),
      bearing('w-secret'),
    ])
      statuses.push((await ask(path, { headers })).status);
    expect([path, ...statuses]).toEqual([path, 401, 401, 401, 200, 200]);
  }
  for (const path of ['/assets/../v1/stats', '/assets/%2e%2e/v1/stats', '/%761/stats'])
    expect((await ask(path)).status).toBe(401);
  expect((await ask('/v1/stats')).headers.get('www-authenticate')).toBe('Bearer');
  expect((await ask('/healthz')).status).toBe(200);
  expect((await post(lines([hit(1)]))).status).toBe(401);
  expect((await post(lines([hit(1)]), '', bearing('r-secret'))).status).toBe(403);
  expect((await post(lines([hit(1)]), '', bearing('w-secret'))).body.committed).toBe(1);
});

test('a mistake in a token file is named by its line, without the token', () => {
  expect(() => new Tokens('read a\nadmin secret', 'tokens')).toThrow(/^tokens:2: (?!.*secret)/);
  expect(() => new Tokens('# none\n', 'tokens')).toThrow('there is no token');
});

test.each([
  ['http://localhost:8080', {}, 200],
  ['http://[::1]:8080', { origin: 'http://[::1]:8080', 'sec-fetch-site': 'same-origin' }, 200],
  ['http://127.0.0.1', { origin: 'http://127.0.0.1' }, 200],
  ['http://localhost:8080', { origin: 'http://localhost:3000' }, 403],
  ['http://localhost:8080', { origin: 'http://localhost' }, 403],
  ['http://localhost:8080', { origin: 'https://site.example' }, 403],
  ['http://localhost:8080', { origin: 'null' }, 403],
  ['http://localhost:8080', { 'sec-fetch-site': 'cross-site' }, 403],
  ['http://site.example:8080', { origin: 'http://site.example:8080' }, 403],
  ['http://127.0.0.1.site.example', {}, 403],
])('without tokens, a request for %s with %j gets %d', async (base, headers, status) => {
  const { ask, total } = await served();
  expect((await ask(`${base}/v1/stats`, { headers })).status).toBe(status);
  expect((await ask(`${base}/v1/events`, { headers, method: 'POST', body: lines([hit(1)]) })).status).toBe(status);
  expect(await total()).toBe(status === 200 ? 1 : 0);
});

test('any address but loopback needs tokens', async () => {
  expect(await resolveAddress(undefined, false)).toEqual({ host: '127.0.0.1', port: 8080, isLoopback: true });
  for (const addr of ['9000', ':9000', '[::1]:9000', '127.0.0.2:9000'])
    expect(await resolveAddress(addr, false)).toMatchObject({ port: 9000, isLoopback: true });
  for (const addr of ['0.0.0.0:9000', '[::]:9000', '192.0.2.1:9000']) {
    await expect(resolveAddress(addr, false)).rejects.toThrow('--token-file');
    expect(await resolveAddress(addr, true)).toMatchObject({ isLoopback: false });
  }
  for (const addr of ['localhost', '127.0.0.1:70000', '::1:80'])
    await expect(resolveAddress(addr, true)).rejects.toThrow('HOST:PORT');
});
