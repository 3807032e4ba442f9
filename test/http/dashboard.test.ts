import { decode } from '../../runtime/web/model.ts';
import { lines, served } from './support.ts';

const START = Date.UTC(2021, 2, 27) / 1000;

async function dashboard(policy: string, events: object[]) {
  const { post, ask } = await served({ policy });
  expect((await post(lines(events))).body.applied).toBe(events.length);
  const reply = (path: string) => ask(`/v1/dashboard/${path}&stream=hits`);
  return { post, reply, panel: async (path: string) => decode((await reply(path)).text) as any };
}

const sum = (cells: (number | null)[]) => cells.reduce((total, cell) => total! + cell!, 0);

test('charts have the busiest keys, a missing key among them, and a total of all', async () => {
  const events = Array.from({ length: 12 }, (_, key) =>
    Array.from({ length: key + 1 }, (_, at) => ({
      ts: START + 60 * at,
      route: key === 11 ? null : `/${key}`,
      ms: key,
    })),
  ).flat();
  const { panel } = await dashboard('stream hits { key route  value ms  rollup 1m keep 1d }', events);
  const { groups, hasMoreGroups, total, edges } = await panel('charts?by=route');
  expect(groups.map(({ key, series }: any) => [key, sum(series.n)])).toEqual([
    [null, 12],
    ...[10, 9, 8, 7, 6, 5, 4].map((key) => [`/${key}`, key + 1]),
  ]);
  expect([hasMoreGroups, total.n, edges.length]).toEqual([true, [12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1], 13]);
  expect(sum((await panel('charts?null=route')).total.ms_sum)).toBe(12 * 11);
});

test("steps follow the zone's days, and those without events are empty", async () => {
  const events = [0, 2].map((day) => ({ ts: START + day * 86_400 }));
  const { panel } = await dashboard('zone "Europe/Berlin"  stream hits { rollup 1d keep forever }', events);
  const { edges, total } = await panel('charts?');
  expect(edges.map((edge: number) => (edge - START) / 3600)).toEqual([-1, 23, 46, 70]);
  expect(total.n).toEqual([1, null, 1]);
});

test('answers come a page at a time, sorted, for one period', async () => {
  const policy = `stream hits { key route  value ms }
    precompute n = count(hits) by route per day
    precompute slow = p99(hits.ms) by route per day`;
  const events = Array.from({ length: 25 }, (_, at) => ({ ts: START, route: `/${at}`, ms: 100 - at }));
  const { panel } = await dashboard(policy, [...events, { ts: START + 86_400, route: '/next', ms: 5 }]);
  const latest = await panel('answers?view=n');
  expect(latest).toMatchObject({
    rows: [['/next', 1, 5]],
    periods: [{ label: '2021-03-28' }, { label: '2021-03-27' }],
  });
  const pages = await Promise.all(
    [0, 1, 2].map((page) => panel(`answers?view=n&period=${START}&sort==slow&page=${page}`)),
  );
  expect(pages.map(({ hasMore }) => hasMore)).toEqual([true, true, false]);
  expect(pages.flatMap(({ rows }) => rows)).toEqual(events.toReversed().map(({ route, ms }) => [route, 1, ms]));
});

test('a search finds the key that it names among many that contain it', async () => {
  const routes = [...Array.from({ length: 200 }, (_, at) => `${at}z`), 'z', '100%'];
  const { panel } = await dashboard(
    'stream hits { key route  rollup 1m keep 1d }',
    routes.map((route) => ({ ts: START, route })),
  );
  const { rows, hasMore } = await panel('keys?key=route&search=z');
  expect([rows[0], rows.length, hasMore]).toEqual([['z'], 50, true]);
  expect((await panel('keys?key=route&search=%25')).rows).toEqual([['100%']]);
});

test("the example event fits the policy's paths", async () => {
  const policy = 'stream hits { key route from request.path  value ms integer from timings[1].ms }';
  const { panel, post } = await dashboard(policy, [{ ts: START, request: { path: '/' }, timings: [0, { ms: 1 }] }]);
  const [{ example }] = (await panel('layout?')).streams;
  expect((await post(example, 'time=arrival')).body.applied).toBe(1);
});

test('what cannot be asked is refused', async () => {
  const policy = 'stream hits { key code integer  rollup 1m keep 1d }  precompute n = count(hits) by code';
  const { reply } = await dashboard(policy, [{ ts: START, code: 1 }]);
  const mistakes = [
    'answers?view=x',
    'answers?view=n&sort=1;',
    'answers?view=n&page=x',
    'charts?where.code=x',
    'charts?by=x',
  ];
  for (const path of [...mistakes, 'charts?from=x', 'events?kind=stream', 'templates?', 'refused?', 'quota?view=n'])
    expect([path, (await reply(path)).status]).toEqual([path, 400]);
  expect((await reply('constructor?')).status).toBe(404);
});
