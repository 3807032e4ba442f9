import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { flattenJson } from '../../runtime/input/json/document.ts';
import { hit, hits, lines, served, START } from './support.ts';

const MIB = 2 ** 20;
const csv = (events: ReturnType<typeof hit>[]) =>
  `ts,route,ms\n${events.map(({ ts, route, ms }) => `${ts},${route},${ms}`).join('\n')}`;

const FORMS = {
  'JSON lines': lines,
  'JSON lines with a BOM and CRLF': (events) => `\uFEFF${lines(events).replaceAll('\n', '\r\n')}\r\n`,
  'an array': (events) => JSON.stringify(events),
  'an indented array': (events) => `\n${JSON.stringify(events, null, 2)}\n`,
  CSV: csv,
  'UTF-16 CSV': (events) => Buffer.from(`\uFEFF${csv(events)}`, 'utf16le'),
  gzip: (events) => gzipSync(lines(events)),
};

test.each(Object.entries(FORMS))(
  '%s is counted, short or long, and a bad event is named by its place',
  async (form, encode) => {
    const { post, sql } = await served();
    const expected = [];
    for (const size of [60, 12_000, 60]) {
      const events = hits(1, size).with(size - 2, hit(0, { ms: 'slow' }));
      expected.push(...events.filter(({ seq }) => seq > 0).map(({ ts, route, ms }) => ({ ts, route, ms })));
      expect((await post(encode(events))).body).toEqual({
        ...{ applied: size - 1, skipped: 0, refused: 1, committed: expected.length },
        reasons: [
          {
            line: form.includes('CSV') ? size : size - 1,
            stream: 'hits',
            reason: expect.stringContaining('ms must be'),
          },
        ],
      });
    }
    expect((await sql('SELECT * FROM hits')).body).toEqual(expected);
    expect((await sql('SELECT count(*) AS n FROM _precomputing_rejects')).body).toEqual([{ n: 3 }]);
  },
);

test('an array becomes the lines of its elements, whatever their texts hold', () => {
  const value = fc.oneof(fc.jsonValue({ maxDepth: 3 }), fc.string({ unit: fc.constantFrom(...'"\\,[]{}\n') }));
  const events = fc.array(fc.record({ value }), { minLength: 1 });
  const property = fc.property(events, fc.nat(2), (given, indent) => {
    const text = JSON.stringify(given, null, indent);
    const bytes = Buffer.from(text);
    flattenJson(bytes);
    expect(
      String(bytes)
        .split('\n')
        .map((line) => JSON.parse(line)),
    ).toEqual(JSON.parse(text));
  });
  fc.assert(property, { seed: 7, numRuns: 200 });
});

test('one indented object is an event, and an empty body or array asks for the position', async () => {
  const { post } = await served();
  expect((await post(JSON.stringify(hit(1), null, 2))).body.applied).toBe(1);
  for (const body of ['', '[ ]', '\n'])
    expect((await post(body)).body).toEqual({ applied: 0, skipped: 0, refused: 0, committed: 1 });
});

test('asking for a position leaves nothing in memory', async () => {
  const { post, writer } = await served();
  for (const source of 'abc') await post('', `source=${source}&seq=1`);
  expect(writer['ledger'].waitingSources).toEqual([]);
});

test('log lines are counted by their templates', async () => {
  const policy = `logs { format "<timestamp> <level> <message>" }
    stream app from logs { key level  key template  raw keep forever }`;
  const { post, sql } = await served({ policy });
  const texts = ['INFO user 1 came', 'ERROR disk is full\n  at write (disk.js:1)', 'INFO user 2 came'].map(
    (text) => `2026-10-05T09:00:00Z ${text}`,
  );
  await Promise.all(texts.map((text) => post(text)));
  expect((await sql('SELECT template, line FROM app')).body).toEqual(
    texts.map((line, index) => ({ template: 1 + (index % 2), line })),
  );
});

test('an unusable first element costs only itself, and text in brackets is no array', async () => {
  const { post } = await served();
  expect((await post(JSON.stringify([null, hit(1), hit(2)]))).body).toMatchObject({
    applied: 2,
    reasons: [{ line: 1 }],
  });
  expect((await post(`[a,${START},1,{b}]\n[c,${START},2,d`, 'columns=route,ts,ms,note')).body).toMatchObject({
    applied: 2,
    refused: 0,
  });
});

test('the reply accounts for numbered lines of a stack trace', async () => {
  const policy = 'logs { format "<timestamp> <level> <message>" }  stream app from logs { key level  raw keep 1d }';
  const { post } = await served({ policy });
  const { body } = await post('1 2026-10-05T09:00:00Z ERROR failed\n2   at write (disk.js:1)', 'source=a&seq=1');
  expect(body).toMatchObject({ applied: 1, refused: 0, continued: 1, committed: 2 });
});

test("one sender's way to write dates is not assumed of another", async () => {
  const { post } = await served();
  const ending = async (ts: string) => (await post(lines([...hits(1, 300), hit(0, { ts })]))).body.refused;
  expect(await ending('13/10/2026 09:00:00')).toBe(0);
  expect(await ending('01/10/2026 09:00:00')).toBe(1);
  expect(await ending('10/13/2026 09:00:00')).toBe(0);
});

test('no request changes how another is read', async () => {
  const { post, sql } = await served();
  await post(lines(hits(1, 100)));
  const one = async (event: object) => (await post(JSON.stringify({ route: '/b', ms: 1, ...event }))).body;
  expect(await one({ at: '2026-10-05T09:00:00Z' })).toMatchObject({
    applied: 1,
    notes: ['the time is taken from "at"'],
  });
  expect(await one({ seen: '2026-10-06T09:00:00Z' })).toMatchObject({ applied: 1 });
  expect(await one({ ts: '13/10/2026 09:00:00' })).toMatchObject({ applied: 1 });
  expect((await one({ ts: '01/10/2026 09:00:00' })).reasons[0].reason).toContain('ambiguous');
  expect((await one({ ts: 20261005 })).error).toContain('looks like a date');
  expect((await one({})).reasons[0].reason).toContain('?time=arrival');
  expect((await one({ ts: START, route: undefined, rout: '/c' })).notes[0]).toContain('"rout"');
  expect((await one({ ts: START, ms: undefined, mss: 1 })).notes[0]).toContain('"mss"');
  const days = await sql("SELECT date(ts, 'unixepoch') AS day FROM hits WHERE route = '/b'");
  expect(days.body.map(({ day }) => day)).toEqual(['2026-10-05', '2026-10-06', '2026-10-13']);
});

test('parameters do what the flags of put do', async () => {
  const { post, sql } = await served();
  expect((await post('7', 'columns=ms&time=arrival&set=route=/x&stream=hits')).body.applied).toBe(1);
  expect(
    (await post(Buffer.from(`ts,route,ms\n${START},/é,8`, 'latin1'), 'encoding=latin1&source=&seq=')).body.applied,
  ).toBe(1);
  expect((await sql('SELECT route, ms FROM hits')).body).toEqual([
    { route: '/x', ms: 7 },
    { route: '/é', ms: 8 },
  ]);
});

test('resends are skipped, and a gap gets 409 with the number expected', async () => {
  const { post, total } = await served();
  const send = (events: object[], more = '') => post(lines(events), `source=a&seq=1${more}`);
  expect((await send(hits(1, 3))).body).toEqual({ applied: 3, skipped: 0, refused: 0, committed: 3 });
  // The body is whole, so an unusable last line uses up its number even without a line end.
  expect((await send([...hits(2, 4), hit(5, { ms: 'x' })])).body).toMatchObject({
    applied: 1,
    skipped: 2,
    refused: 1,
    committed: 5,
  });
  expect(await send([hit(6), hit(8), hit(9)])).toMatchObject({
    status: 409,
    body: { applied: 1, committed: 6, expected: 7 },
  });
  expect((await send([hit(8)], '&allow-gaps=1')).body).toMatchObject({ applied: 1, committed: 8, missing: 1 });
  expect((await post(lines([hit(9)]), 'source=a')).status).toBe(400);
  expect(await total()).toBe(6);
});

test('an exact stream reports repeats, and names late events', async () => {
  const policy = 'stream use exact { id rid integer refuse repeats 7d  value ms  late 1h  rollup 1d keep forever }';
  const { post, sql } = await served({ policy });
  const use = (rid: string, ts = START) => `{"rid":${rid},"ts":${ts},"ms":1}`;
  const events = [use('9007199254740993'), use('9007199254740992'), use('9007199254740993')];
  expect((await post(`[${events}]`)).body).toMatchObject({ applied: 2, repeats: 1 });
  expect((await post(`[${use('9007199254740992')},${use('3', START - 7200)}]`)).body).toMatchObject({
    refused: 1,
    reasons: [{ line: 2, stream: 'use', reason: 'late' }],
  });
  expect((await sql('SELECT n FROM use_1d')).body).toEqual([{ n: 2 }]);
});

test.each([
  ['JSON lines', 50, 1],
  ['an indented array', 12_000, 1],
  ['CSV', 50, 0],
  ['CSV', 30_000, 0],
])('an exact stream takes %s of %d events in time order', async (form, size, headless) => {
  const policy =
    'stream hits exact { id ms integer refuse repeats 7d  key route  late 10s  raw keep forever  rollup 1d keep forever }';
  const { post, sql } = await served({ policy });
  const events = hits(1, size).map((event) => ({ ...event, ts: START - event.seq }));
  const { body } = await post(FORMS[form](events.with(size - 5, hit(0, { ms: 'unusable' }))));
  expect(body).toMatchObject({ applied: size - 1, refused: 1, reasons: [{ line: size - 3 - headless }] });
  expect((await sql('SELECT ms FROM hits')).body).toEqual(
    events
      .toSpliced(size - 5, 1)
      .toReversed()
      .map(({ ms }) => ({ ms })),
  );
  expect((await sql('SELECT input FROM _precomputing_rejects')).body[0].input).toMatch(
    /^\s*(\{.*"unusable"\s*\}|\d+,\/a,unusable)$/,
  );
});

function streamOf(...chunks: (Uint8Array | Error)[]) {
  return new ReadableStream({
    pull(controller) {
      const chunk = chunks.shift();
      if (chunk instanceof Error) controller.error(chunk);
      else if (chunk) controller.enqueue(chunk);
      else controller.close();
    },
  });
}

test('a request that fails as a whole applies nothing', async () => {
  const { post, total, sql } = await served();
  const many = hits(1, 20_000);
  const good = Buffer.from(`${lines(many)}\n`);
  const blank = Buffer.alloc(64 * MIB, '\n');
  const failures = [
    [400, 'cut off', streamOf(good, new Error('reset'))],
    [400, 'gzip', gzipSync(good).subarray(0, -4)],
    [400, 'gzip', good, '', { 'content-encoding': 'gzip' }],
    [415, 'gzip', good, '', { 'content-encoding': 'br' }],
    [415, '--data-binary', good, '', { 'content-type': 'multipart/form-data; boundary=x' }],
    [413, '64 MiB', streamOf(good, blank)],
    [413, '64 MiB', Buffer.concat([gzipSync(good), gzipSync(blank, { level: 1 })])],
    [400, 'never closed', JSON.stringify(many).slice(0, -1)],
    [400, 'after its end', `${JSON.stringify(many)}[]`],
    [400, 'second header', `${csv(many)}\nms,ts,route\n1,${START},/a`],
    [400, 'none of the first lines', `${'{"ms":\n'.repeat(1000)}${good}`],
    [400, 'did you mean "source"', good, 'sorce=a'],
    [400, 'needs a source', good, 'seq=1'],
    [400, 'given twice', good, 'source=a&source=b'],
    [400, 'no stream "hit"', good, 'stream=hit'],
    [400, 'not known', good, 'encoding=runes'],
  ] as const;
  for (const [status, text, body, query, headers] of failures)
    expect(await post(body, query, headers)).toMatchObject({ status, body: { error: expect.stringContaining(text) } });
  await post(lines([hit(1)]));
  expect(await total()).toBe(1);
  expect((await sql('SELECT * FROM _precomputing_rejects')).body).toEqual([]);
});

test('concurrent requests share a checkpoint, and each is in the file before its reply', async () => {
  const { post, writer, total } = await served();
  const seen = await Promise.all(hits(1, 50).map((event) => post(lines([event])).then(total)));
  expect(seen).toEqual(Array(50).fill(50));
  expect(writer.counters().checkpoints).toBe(1);
});

test('a long request lets others by, but not those of its own source', async () => {
  const { writer } = await served();
  const order: string[] = [];
  const send = async (name: string, source: string, events: object[]) => {
    const { status } = await writer.post(`source=${source}&seq=1`, Buffer.from(lines(events)));
    order.push(`${name} ${status}`);
  };
  await Promise.all([
    send('long', 'a', hits(1, 30_000)),
    send('next', 'a', [hit(30_001)]),
    send('other', 'b', [hit(1)]),
  ]);
  expect(order).toEqual(['other 200', 'long 200', 'next 200']);
});

test('a failed checkpoint acknowledges nothing, not even a resend, and the server recovers', async () => {
  const { post, store, total, ask } = await served();
  const send = (events: object[]) => post(lines(events), 'source=a&seq=1');
  await send([hit(1)]);
  store.exec('PRAGMA max_page_count = 1');
  for (const reply of await Promise.all([send(hits(2, 2000)), send(hits(2, 2000))])) {
    expect(reply).toMatchObject({ status: 503, body: { error: expect.stringContaining('the disk is full') } });
    expect(reply.headers.get('retry-after')).toBe('1');
  }
  expect([await total(), (await ask('/healthz')).status]).toEqual([1, 503]);
  store.exec('PRAGMA max_page_count = 1000000');
  expect((await send(hits(1, 2000))).body).toEqual({ applied: 1999, skipped: 1, refused: 0, committed: 2000 });
  expect([await total(), (await ask('/healthz')).status]).toEqual([2000, 200]);
});

test('requests past the memory budget get 503, until others have ended', async () => {
  const { post, total } = await served();
  const chunk = new Uint8Array(43 * MIB);
  const controllers: ReadableStreamDefaultController[] = [];
  const start = (controller) => (controller.enqueue(chunk), void controllers.push(controller));
  const stalled = [1, 2, 3].map(() => post(new ReadableStream({ start })));
  const refused = await Promise.race(stalled);
  expect([refused.status, refused.headers.get('retry-after')]).toEqual([503, '1']);
  for (const controller of controllers) controller.error(new Error('reset'));
  await Promise.all(stalled);
  expect(
    (await post(streamOf(Buffer.from(lines([hit(1)])), Buffer.alloc(44 * MIB, `${' '.repeat(999)}\n`)))).status,
  ).toBe(200);
  expect(await total()).toBe(1);
});
