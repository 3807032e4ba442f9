import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer, type Server } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import { isIPv6, type AddressInfo } from 'node:net';
import { getRequestListener } from '@hono/node-server';
import type { Compiled } from '../../compiler/index.ts';
import { describeSystemError, isSystemError } from '../cli/system-error.ts';
import { Failure, UsageError } from '../errors.ts';
import { Tokens } from './access.ts';
import { resolveAddress } from './address.ts';
import { createApp, type Service } from './app.ts';
import { ReaderPool } from './read/pool.ts';
import { WriterThread } from './write/writer.ts';

export interface ServeOptions {
  readonly file: string;
  /** Needed for a new file. An existing file brings its own. */
  readonly policy?: Compiled;
  /** `HOST:PORT`, or a port on loopback. Port 0 takes any that is free. */
  readonly addr?: string;
  readonly readOnly?: boolean;
  readonly tokenFile?: string;
  readonly tls?: { readonly cert: string; readonly key: string };
  /** Stops the server, once the requests in flight have been answered. */
  readonly signal: AbortSignal;
  readonly onListening: (url: string, service: Service) => void;
  readonly onWarning?: (text: string) => void;
}

const MAX_CONNECTIONS = 4096;
/** How long the requests in flight may take after a stop. */
const GRACE_MS = 30_000;

const HTTP_OPTIONS = {
  requestTimeout: 120_000,
  // Longer than clients and proxies keep theirs, so that none posts on a connection that is being closed.
  keepAliveTimeout: 75_000,
  // SQL comes in the URL.
  maxHeaderSize: 64 * 1024,
};

/** Serves a file until `signal` aborts. It prints nothing. */
export async function serve(options: ServeOptions): Promise<void> {
  const { file, policy, readOnly = false, tokenFile, tls, signal } = options;
  const tokens = tokenFile === undefined ? undefined : new Tokens(readFileSync(tokenFile, 'utf8'), tokenFile);
  const { host, port, isLoopback } = await resolveAddress(options.addr, tokens !== undefined);
  if (!isLoopback && !tls)
    options.onWarning?.('tokens and data travel unencrypted; use --tls-cert and --tls-key, or a proxy with TLS');

  const server = tls ? secureServer(tls) : createServer(HTTP_OPTIONS);
  server.maxConnections = MAX_CONNECTIONS;
  const reader = new ReaderPool({ file, follows: readOnly });
  const writer = readOnly ? undefined : await WriterThread.start({ file, policy: policy?.policy.text });
  try {
    const first = await reader.read('views', undefined);
    if (first.status !== 200) throw new Failure((JSON.parse(first.body) as { error: string }).error);
    const service = { reader, writer, tokens, stopping: signal };
    // Its cleanup would cut off a refused client that is still sending, which then never sees the status.
    server.on('request', getRequestListener(createApp(service).fetch, { autoCleanupIncoming: false }));
    options.onListening(`${tls ? 'https' : 'http'}://${await listen(server, host, port)}`, service);
    await Promise.race([signal.aborted || once(signal, 'abort'), ...(writer ? [writer.ended] : [])]);
    await drain(server);
  } finally {
    server.close().closeAllConnections();
    // The last connection to close folds the log into the file.
    await reader.close();
    await writer?.close();
  }
}

function secureServer({ cert, key }: NonNullable<ServeOptions['tls']>): Server {
  const pair = { cert: readFileSync(cert), key: readFileSync(key) };
  try {
    return createSecureServer({ ...HTTP_OPTIONS, ...pair });
  } catch (error) {
    throw new UsageError(
      `${cert} and ${key} must be a certificate and its key, both PEM (${(error as Error).message})`,
    );
  }
}

async function listen(server: Server, host: string, port: number): Promise<string> {
  const name = isIPv6(host) ? `[${host}]` : host;
  try {
    await once(server.listen({ host, port, backlog: MAX_CONNECTIONS }), 'listening');
  } catch (error) {
    if (!isSystemError(error)) throw error;
    throw new Failure(`cannot listen on ${name}:${port}: ${describeSystemError(error)}; choose another with --addr`);
  }
  // Such as running out of descriptors, which costs only the connection that was being accepted.
  server.on('error', (error) => console.error(error.message));
  return `${name}:${(server.address() as AddressInfo).port}`;
}

async function drain(server: Server): Promise<void> {
  const sweep = setInterval(() => server.closeIdleConnections(), 100);
  const deadline = setTimeout(() => server.closeAllConnections(), GRACE_MS);
  await once(server.close(), 'close');
  clearInterval(sweep);
  clearTimeout(deadline);
}
