// The same server, but each request is one INSERT through the triggers, synced. Usage: serve-inserts POLICY FILE
import { readFileSync } from 'node:fs';
import { serve } from '@hono/node-server';
import { compile } from '../compiler/index.ts';
import { createApp } from '../runtime/http/app.ts';
import { FileReader } from '../runtime/http/read/reader.ts';
import { newCounters, type Writer } from '../runtime/http/write/writer.ts';
import { ensureSchema } from '../runtime/store/schema.ts';
import { openStore } from '../runtime/store/sqlite.ts';

const [policy, file] = process.argv.slice(2);
const store = openStore(file, { access: 'engine' });
ensureSchema(store, compile(readFileSync(policy, 'utf8')));
const insert = store.prepare('INSERT INTO trades (ts, symbol, price, size) VALUES (?, ?, ?, ?)');
const decoder = new TextDecoder();

const writer: Writer = {
  counters: newCounters,
  async post(_, body) {
    const { ts, symbol, price, size } = JSON.parse(decoder.decode(body));
    insert.run([ts, symbol, price, size]);
    return { status: 200, body: '{"applied":1}' };
  },
};
const app = createApp({
  writer,
  reader: new FileReader({ file, follows: false }),
  stopping: new AbortController().signal,
});
serve({ fetch: app.fetch, hostname: '127.0.0.1', port: 0 }, ({ port }) =>
  console.log(`listening on http://127.0.0.1:${port}`),
);
process.on('SIGTERM', () => (store.close(), process.exit()));
