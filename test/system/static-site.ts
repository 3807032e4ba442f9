// Serves the built site as the plainest of hosts would: under a sub-path, and with no header but the type.
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { extname, join } from 'node:path';

const PREFIX = '/some/where/';
const TYPES: Record<string, string> = { '.html': 'text/html', '.js': 'text/javascript', '.wasm': 'application/wasm' };

export interface Site {
  readonly url: string;
  /** By name. A change takes effect at once. */
  readonly files: Map<string, string | Uint8Array>;
  close(): void;
}

/** `blank.html` is added, as a page to run code in. */
export async function serveSite(folder: string): Promise<Site> {
  const files: Site['files'] = new Map(readdirSync(folder).map((name) => [name, readFileSync(join(folder, name))]));
  files.set('blank.html', '<!doctype html><link rel="icon" href="data:,">');
  const server = createServer(({ url = '' }, response) => {
    const body = url.startsWith(PREFIX) ? files.get(url.slice(PREFIX.length)) : undefined;
    response.writeHead(body === undefined ? 404 : 200, { 'content-type': TYPES[extname(url)] ?? 'text/plain' });
    response.end(body);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address() as AddressInfo;
  return { url: `http://127.0.0.1:${port}${PREFIX}`, files, close: () => server.close().closeAllConnections() };
}
