// The routes, and the checks in front of them.
import type { HttpBindings } from '@hono/node-server';
import { Hono, type Context } from 'hono';
import { UsageError } from '../errors.ts';
import { checkLocal, type Tokens } from './access.ts';
import { MAX_BODY_BYTES, readBody } from './body.ts';
import { Budget } from './budget.ts';
import { asset, ASSETS } from './dashboard/assets.ts';
import { Metrics, type Stats } from './metrics.ts';
import { OPENAPI } from './openapi.ts';
import { answerFilter, Parameters, queryOf, rangeOptions } from './parameters.ts';
import type { Reader } from './read/reader.ts';
import { errorReply, Refusal, replyTo, type Reply } from './refusal.ts';
import type { Writer } from './write/writer.ts';

export interface Service {
  readonly reader: Reader;
  /** Absent where the server only reads. */
  readonly writer?: Writer;
  readonly tokens?: Tokens;
  /** Aborts when the server is to stop, which it does once every reply has ended. */
  readonly stopping: AbortSignal;
}

type Environment = { Bindings: Partial<HttpBindings> | undefined };
export type App = Hono<Environment>;

const HELD_BYTES = 2 * MAX_BODY_BYTES + 2 ** 20;
/** About what a request costs besides its body. */
const REQUEST_BYTES = 16 * 1024;
/** A reply up to this size goes straight into the socket's buffer. */
const SHORT_REPLY_BYTES = 16 * 1024;
const STALLED_CLIENT_MS = 30_000;

const HEADERS = {
  'Content-Type': 'application/json',
  'Cache-Control': 'no-store',
  'X-Content-Type-Options': 'nosniff',
};
const HEADERS_BY_STATUS: Readonly<Record<number, Record<string, string>>> = {
  401: { ...HEADERS, 'WWW-Authenticate': 'Bearer' },
  405: { ...HEADERS, Allow: '' },
  503: { ...HEADERS, 'Retry-After': '1' },
};

/** What holds no data is served without a token. */
const OPEN_PATHS = /^\/(|healthz|openapi\.json|assets\/.*)$/;

const respond = ({ status, body }: Reply, headers = HEADERS_BY_STATUS[status] ?? HEADERS): Response =>
  new Response(body, { status, headers });

export function createApp(service: Service): App {
  const { reader, writer, tokens, stopping } = service;
  const app: App = new Hono();
  const metrics = new Metrics();
  const bodies = new Budget(HELD_BYTES);
  const replies = new Budget(HELD_BYTES);

  /** A long reply stays in memory until its client has taken it. */
  const send = (context: Context<Environment>, reply: Reply): Response => {
    const outgoing = context.env?.outgoing;
    const { length } = reply.body;
    if (length > SHORT_REPLY_BYTES && outgoing && !outgoing.closed) {
      replies.take(length);
      outgoing.setTimeout(STALLED_CLIENT_MS).once('close', () => replies.release(length));
    }
    return respond(reply);
  };

  app.onError((error) => respond(replyTo(error)));
  app.notFound(({ req }) => {
    const routes = (method: string): boolean =>
      app.router.match(method, req.path)[0].some(([[, route]]) => route.method === method);
    const allowed = routes('POST') ? 'POST' : routes('GET') ? 'GET, HEAD' : undefined;
    return allowed
      ? respond(errorReply(405, `this route takes only ${allowed}`), { ...HEADERS, Allow: allowed })
      : respond(errorReply(404, 'there is no such route; /openapi.json describes them'));
  });
  app.use(async (context, next) => {
    const { req } = context;
    try {
      if (stopping.aborted) throw new Refusal(503, 'the server is stopping, and did nothing; try again');
      if (!tokens) checkLocal(req);
      else if (!OPEN_PATHS.test(req.path))
        tokens.check(req.header('authorization'), req.method === 'GET' || req.method === 'HEAD' ? 'read' : 'write');
      await next();
    } catch (error) {
      context.res = respond(replyTo(error));
    }
    metrics.count(context.res.status);
    if (stopping.aborted) context.env?.outgoing?.setHeader('Connection', 'close');
  });

  app.post('/v1/events', async ({ req }) => {
    if (!writer) throw new Refusal(405, 'this server only reads, as it was started with --read-only');
    let held = 0;
    const pay = (bytes: number): void => {
      bodies.take(bytes);
      held += bytes;
    };
    try {
      pay(REQUEST_BYTES);
      return respond(await writer.post(queryOf(req.url), await readBody(req, pay)));
    } finally {
      bodies.release(held);
    }
  });

  app.get('/v1/answers', async (context) => send(context, await reader.read('views', undefined)));
  app.get('/v1/answers/:name', async (context) => {
    const { req } = context;
    return send(
      context,
      await reader.read('answer', { name: req.param('name'), where: answerFilter(queryOf(req.url)) }),
    );
  });
  app.get('/v1/range/:stream', async (context) => {
    const { req } = context;
    return send(
      context,
      await reader.read('range', { stream: req.param('stream'), options: rangeOptions(queryOf(req.url)) }),
    );
  });
  app.get('/v1/query', async (context) => {
    const sql = new Parameters(queryOf(context.req.url), ['sql']).one('sql');
    if (sql === undefined) throw new UsageError('give the SQL as ?sql=SELECT...');
    return send(context, await reader.read('query', sql));
  });
  app.get('/v1/stats', async (context) => {
    const reply = await reader.read('stats', new Parameters(queryOf(context.req.url), ['sizes']).flag('sizes'));
    if (reply.status !== 200) return respond(reply);
    const { events, checkpoints, failure } = writer?.counters() ?? {};
    const server = {
      started: metrics.startedAt,
      read_only: !writer,
      requests: metrics.requests,
      events,
      checkpoints,
      failure,
    };
    return send(context, { status: 200, body: `${reply.body.slice(0, -1)},"server":${JSON.stringify(server)}}` });
  });
  app.get('/metrics', async () => {
    const { status, body } = await reader.read('stats', false);
    const text = await metrics.text(
      status === 200 ? (JSON.parse(body) as Stats) : undefined,
      writer?.counters(),
      bodies.used,
    );
    return respond({ status: 200, body: text }, { ...HEADERS, 'Content-Type': metrics.contentType });
  });
  app.get('/healthz', () =>
    respond(
      writer?.counters().failure
        ? errorReply(503, 'the latest checkpoint failed')
        : { status: 200, body: '{"ok":true}' },
    ),
  );

  app.get('/openapi.json', () => respond({ status: 200, body: JSON.stringify(OPENAPI) }));

  for (const [path, [file, type]] of Object.entries(ASSETS)) app.get(path, () => asset(file, type));
  app.get('/v1/dashboard/:panel', async (context) => {
    const { req } = context;
    return send(context, await reader.read('dashboard', { panel: req.param('panel'), query: queryOf(req.url) }));
  });

  return app;
}
