import { readdirSync, renameSync, rmSync } from 'node:fs';
import { hit, hits, lines, served, START } from './support.ts';

test('answers and ranges are read by name and filtered', async () => {
  const { post, ask } = await served();
  await post(lines([...hits(1, 100), hit(7, { route: 'a b&c' })]));
  expect((await ask('/v1/answers/slowest')).body).toEqual([
    { route: '/a', value: 100 },
    { route: 'a b&c', value: 7 },
  ]);
  expect((await ask('/v1/answers/slowest?route=a+b%26c')).body).toEqual([{ route: 'a b&c', value: 7 }]);
  expect((await ask('/v1/answers')).body).toContainEqual(
    expect.objectContaining({ name: 'slowest', columns: ['route', 'value'] }),
  );
  expect(await ask('/v1/answers/slowst')).toMatchObject({ status: 404, text: expect.stringContaining('slowest') });
  expect((await ask('/v1/answers/SELECT%201')).status).toBe(404);
  expect(await ask('/v1/answers/slowest?rout=a')).toMatchObject({
    status: 400,
    text: expect.stringContaining('route'),
  });

  const { body } = await ask(`/v1/range/hits?from=${START - 20}&step=1m&by=route&where.route=/a`);
  expect(body.coverage).toMatchObject({ step: '1m', rollups: ['1m'] });
  expect(body.rows).toMatchObject([
    { route: '/a', n: 39 },
    { route: '/a', n: 60 },
    { route: '/a', n: 1 },
  ]);
  expect((await ask('/v1/range/hits?step=7x')).status).toBe(400);
});

test('SQL can only read this file, and its result is limited', async () => {
  const { post, sql, total, space } = await served();
  await post(lines([hit(1)]));
  const other = space.path('other.db');
  const refused = [
    'DELETE FROM _precomputing_sources RETURNING *',
    `INSERT INTO hits (ts, route, ms) VALUES (${START}, 'x', 1)`,
    'CREATE TEMP TABLE t AS SELECT 1',
    `ATTACH '${other}' AS other`,
    `VACUUM INTO '${other}'`,
    '/**/ PRAGMA query_only = OFF',
    'COMMIT',
    'SELECT 1; DROP VIEW total',
    `SELECT load_extension('${other}')`,
    'SELECT zeroblob(5000000000)',
    '',
  ];
  for (const text of refused) expect([text, (await sql(text)).status]).toEqual([text, 400]);
  expect(readdirSync(space.folder)).not.toContain('other.db');
  expect(
    (await sql('WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL SELECT n FROM r) SELECT hex(zeroblob(50000)) FROM r'))
      .status,
  ).toBe(422);
  expect((await sql('SELECT 9223372036854775807 AS n')).text).toBe('[{"n":9223372036854775807}]');
  expect(await total()).toBe(1);
});

test("stats and metrics show the senders, and a source's name stays text", async () => {
  const { post, ask } = await served();
  const source = 'a"} 1\nb\\';
  await post(lines([hit(1), hit(2, { ms: 'x' })]), `seq=1&source=${encodeURIComponent(source)}`);
  expect((await ask('/v1/stats')).body).toMatchObject({
    file: { rejects: 1 },
    sources: [{ source, seq: 2, events: 1 }],
    server: { events: { applied: 1, refused: 1 }, checkpoints: 1 },
  });
  expect((await ask('/v1/stats?sizes=1')).body.views).toContainEqual({ view: 'hits', rows: 1 });
  expect((await ask('/metrics')).text.split('\n')).toEqual(
    expect.arrayContaining([
      String.raw`precomputing_source_seq{source="a\"} 1\nb\\"} 2`,
      'precomputing_events_total{outcome="refused"} 1',
      `precomputing_stream_clock_seconds{stream="hits"} ${START + 1}`,
      'precomputing_http_requests_total{status="200"} 3',
    ]),
  );
});

test('the OpenAPI description names routes that exist, and what a receipt holds', async () => {
  const { app, ask, post } = await served();
  const { paths, components } = (await ask('/openapi.json')).body;
  const described = Object.entries(paths).map(
    ([path, item]) => `${Object.keys(item!)} ${path.replace(/{(\w+)}/, ':$1')}`,
  );
  expect(app.routes.map(({ method, path }) => `${method.toLowerCase()} ${path}`)).toEqual(
    expect.arrayContaining(described),
  );
  const unset = paths['/v1/events'].post.parameters.flatMap(({ name }) => (name === 'set' ? [] : `${name}=`));
  expect((await post('', unset.join('&'))).status).toBe(200);
  const { body } = await post(lines([hit(1, { ms: 'x' }), hit(3)]), 'source=a&seq=1');
  expect(Object.keys(components.schemas.Receipt.properties)).toEqual(expect.arrayContaining(Object.keys(body)));
});

test('a server that only reads follows other writers, and a file that is replaced', async () => {
  const { post, ask, space, file } = await served({ readOnly: true });
  expect((await post(lines([hit(1)]))).status).toBe(405);
  expect((await ask('/v1/answers/slowest')).body).toEqual([]);
  space.sql('served.db', `INSERT INTO hits (ts, route, ms) VALUES (${START}, '/a', 5)`);
  expect((await ask('/v1/answers/slowest')).body).toEqual([{ route: '/a', value: 5 }]);

  space.create('next.db', 'stream s { value x } precompute sum_x = sum(s.x)', 'INSERT INTO s (x) VALUES (3)');
  renameSync(space.path('next.db'), file);
  expect((await ask('/v1/answers/sum_x')).body).toEqual([{ value: 3 }]);
  rmSync(file);
  expect((await ask('/v1/answers/sum_x')).status).toBe(503);
});

test('a wrong method gets 405 with the right one', async () => {
  const { ask } = await served();
  const allowed = async (path: string, method: string) => {
    const { status, headers } = await ask(path, { method });
    return [status, headers.get('allow')];
  };
  expect(await allowed('/v1/events', 'GET')).toEqual([405, 'POST']);
  expect(await allowed('/v1/answers/total', 'POST')).toEqual([405, 'GET, HEAD']);
  expect(await allowed('/v1/nothing', 'POST')).toEqual([404, null]);
});

test('a function that writes is the mistake of its query, and no fault of the server', async () => {
  const { post, sql } = await served();
  await post(lines([hit(1)]));
  expect(await sql('SELECT * FROM pragma_optimize(0x10002)')).toMatchObject({ status: 400 });
});
