// A service's JSON log, the same on every run and machine. A line is about 250 bytes.
import { uniformFrom } from '../runtime/demo/trades.ts';

export interface Log {
  readonly lines: number;
  /** With `many`, the fields come in any order, some are optional, and some hold nested arrays. */
  readonly shapes: 'one' | 'many';
}

const SEED = 20250603;
const START_MS = Date.UTC(2025, 5, 2, 9);
const MS_A_LINE = 10;
/** Hosts' lines reach the log a little out of order. */
const JITTER_MS = 500;
const HOSTS = 50;
const LINES_A_CHUNK = 4000;

const ENVS = ['prod', 'prod', 'prod', 'staging', 'dev'];
const LEVELS = ['info', 'info', 'info', 'info', 'debug', 'warn', 'error'];
const SERVICES = ['checkout', 'search', 'auth', 'catalog', 'billing'];
const METHODS = ['GET', 'GET', 'GET', 'POST', 'PUT', 'DELETE'];
const STATUSES = [200, 200, 200, 200, 200, 201, 304, 404, 500];
const MESSAGES = ['request completed', 'served from cache', 'upstream was slow', 'retried "GET /stock"', 'done'];
const TAGS = ['canary', 'eu', 'us', 'mobile', 'beta'];

export function* generateEvents({ lines, shapes }: Log): Generator<object> {
  const uniform = uniformFrom(SEED);
  const below = (limit: number): number => Math.floor(uniform() * limit);
  const oneOf = <T>(choices: readonly T[]): T => choices[below(choices.length)];
  const hex = (): string => (2 ** 28 + below(2 ** 29)).toString(16);
  const some = <T>(make: () => T): T[] => Array.from({ length: below(4) }, make);

  function reshaped(event: object): object {
    const always = ['ts', 'host'];
    const extras = {
      tags: some(() => oneOf(TAGS)),
      spans: some(() => ({ id: below(1000), ms: [below(50), below(500) / 10] })),
      user: uniform() < 0.5 ? null : { id: below(100_000), admin: uniform() < 0.1 },
    };
    const fields = [
      ...Object.entries(event).filter(([name]) => always.includes(name) || uniform() < 0.8),
      ...Object.entries(extras).filter(() => uniform() < 0.45),
    ];
    for (let last = fields.length - 1; last > 0; last--) {
      const other = below(last + 1);
      [fields[last], fields[other]] = [fields[other], fields[last]];
    }
    return Object.fromEntries(fields);
  }

  for (let line = 0; line < lines; line++) {
    const event = {
      ts: new Date(START_MS + line * MS_A_LINE + below(JITTER_MS)).toISOString(),
      level: oneOf(LEVELS),
      env: oneOf(ENVS),
      host: `web-${below(HOSTS)}`,
      service: oneOf(SERVICES),
      cpu: below(1001) / 10,
      req: {
        method: oneOf(METHODS),
        path: `/api/v1/items/${below(100_000)}`,
        status: oneOf(STATUSES),
        ms: Math.round(uniform() * uniform() * 50_000) / 100,
      },
      trace: hex() + hex() + hex(),
      msg: oneOf(MESSAGES),
    };
    yield shapes === 'one' ? event : reshaped(event);
  }
}

export function* jsonLines(log: Log): Generator<Buffer> {
  let lines: string[] = [];
  for (const event of generateEvents(log)) {
    if (lines.push(`${JSON.stringify(event)}\n`) < LINES_A_CHUNK) continue;
    yield Buffer.from(lines.join(''));
    lines = [];
  }
  yield Buffer.from(lines.join(''));
}
