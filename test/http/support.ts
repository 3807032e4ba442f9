import { compile } from '../../compiler/index.ts';
import { Tokens } from '../../runtime/http/access.ts';
import { createApp } from '../../runtime/http/app.ts';
import { FileReader } from '../../runtime/http/read/reader.ts';
import { Ingest } from '../../runtime/http/write/ingest.ts';
import { ensureSchema } from '../../runtime/store/schema.ts';
import { openStore } from '../../runtime/store/sqlite.ts';
import { workspace } from '../cli/support/cli.ts';

export const POLICY = `
  stream hits { key route  value ms  raw keep forever  rollup 1m keep forever }
  precompute total = count(hits)
  precompute slowest = max(hits.ms) by route`;

export const START = 1_790_000_000;

export const hit = (seq: number, more = {}) => ({ seq, ts: START + (seq % 1000), route: '/a', ms: seq, ...more });
export const lines = (events: object[]) => events.map((event) => JSON.stringify(event)).join('\n');
export const hits = (from: number, to: number) =>
  Array.from({ length: to - from + 1 }, (_, index) => hit(from + index));

const closers: (() => void)[] = [];
afterEach(() => closers.splice(0).forEach((close) => close()));

/** The app on a new file, all on this thread and with no socket. */
export async function served({ policy = POLICY, tokens = '', readOnly = false } = {}) {
  const space = workspace();
  const file = space.path('served.db');
  const store = openStore(file, { access: 'engine' });
  const writer = await Ingest.start(store, ensureSchema(store, compile(policy)));
  const reader = new FileReader({ file, follows: readOnly });
  const stopper = new AbortController();
  closers.push(() => (reader.close(), store.close()));
  if (readOnly) store.close();
  const app = createApp({
    reader,
    writer: readOnly ? undefined : writer,
    tokens: tokens ? new Tokens(tokens, 'tokens') : undefined,
    stopping: stopper.signal,
  });

  async function ask(path: string, init?: object) {
    const reply = await app.request(path, init);
    const text = await reply.text();
    const body = reply.headers.get('content-type') === 'application/json' ? JSON.parse(text) : undefined;
    return { status: reply.status, headers: reply.headers, text, body };
  }
  const sql = (text: string) => ask(`/v1/query?sql=${encodeURIComponent(text)}`);
  return {
    ...{ space, file, store, writer, app, stopper, ask, sql },
    post: (body: unknown, query = '', headers = {}) =>
      ask(`/v1/events?${query}`, { method: 'POST', body, headers, duplex: 'half' }),
    total: async () => (await sql('SELECT count(*) AS n FROM hits')).body[0].n,
  };
}
