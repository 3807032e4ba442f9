// The HTTP API on loopback, fully synced. The clients share the machine with the server.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { setTimeout } from 'node:timers/promises';
import { generateTrades } from '../../runtime/demo/trades.ts';
import { expectSame, select } from '../checks.ts';
import { seconds, type Benchmark, type Figure } from '../figure.ts';
import { env, median, megabytesIn, node, race, WATCH_MEMORY } from '../measure.ts';
import { built, CLI, freshFile, generated, POLICY } from '../workspace.ts';
import { connection, request, sendAll } from './client.ts';

const BATCH = 1000;
const READ_EVERY_MS = 5;
const CLIENTS = 8;
const serving = (policy: string): string[] => [CLI, 'serve', '--addr', '127.0.0.1:0', '--policy', policy];
const SERVE = serving(POLICY);
const INSERTS = [built('serve-inserts'), POLICY];

function* bodies(trades: number, size: number): Generator<string> {
  let body = '';
  let count = 0;
  for (const { ts, symbol, cents, size: shares } of generateTrades({ trades })) {
    body += `{"ts":${ts},"symbol":"${symbol}","price":${cents / 100},"size":${shares}}\n`;
    if (++count % size > 0 && count < trades) continue;
    yield body;
    body = '';
  }
}

function* mapped(texts: Iterable<string>, convert: (text: string) => Buffer): Generator<Buffer> {
  for (const each of texts) yield convert(each);
}

const posts = (trades: number, size: number): Iterable<Buffer> =>
  mapped(bodies(trades, size), (body) => request('POST /v1/events', body));

const expectCounted = (file: string, trades: number): void =>
  expectSame('not every trade was counted once', [[trades]], select(file, 'SELECT value FROM trades_total'));

/** Starts a server on a new file, and checks the file afterwards. The time is that of `work`. */
async function served(
  program: string[],
  trades: number,
  work: (port: number) => Promise<unknown>,
): Promise<{ time: number; megabytes: number }> {
  const file = freshFile('served.db');
  const server = spawn(process.execPath, [...WATCH_MEMORY, ...program, file], { env });
  const stderr = text(server.stderr);
  let time;
  try {
    const [line] = await Promise.race([
      once(server.stdout, 'data'),
      stderr.then((why) => Promise.reject(new Error(why))),
    ]);
    const started = performance.now();
    await work(Number(/:(\d+)$/m.exec(String(line))![1]));
    time = (performance.now() - started) / 1000;
  } finally {
    server.kill();
  }
  const megabytes = megabytesIn(await stderr);
  expectCounted(file, trades);
  return { time, megabytes };
}

/** The 99th percentile, in milliseconds, of the reads of one answer that are made during `load`. */
async function readsDuring(port: number, load: Promise<void>): Promise<number> {
  const { send, close } = await connection(port);
  const read = request('GET /v1/answers/last_price');
  const times: number[] = [];
  for (
    let isDone = false;
    !isDone;
    isDone = await Promise.race([load.then(() => true), setTimeout(READ_EVERY_MS, false)])
  ) {
    const started = performance.now();
    await send(read);
    times.push(performance.now() - started);
  }
  close();
  return times.sort((a, b) => a - b)[Math.ceil(0.99 * times.length) - 1];
}

const perSecond = (events: number, time: number): string => `${Math.round(events / time).toLocaleString('en')}/s`;

const batches: Benchmark = async ({ runs, lines }) => {
  const trades = 4 * lines;
  const input = await generated(
    'trades.jsonl',
    'runtime/demo/trades.ts',
    { trades },
    mapped(bodies(trades, BATCH), Buffer.from),
  );
  const requests = [...posts(trades, BATCH)];
  async function compared(label: string, policy: string, flags: string[] = []): Promise<Figure> {
    const [posted, put] = await race(
      runs,
      async () => (await served(serving(policy), trades, (port) => sendAll(port, CLIENTS, requests))).time,
      async () => {
        const file = freshFile('put.db');
        const done = await node([CLI, 'put', '--policy', policy, file, ...flags], { stdin: input });
        expectCounted(file, trades);
        return done.seconds;
      },
    );
    const detail = `${perSecond(trades, posted)}; ${seconds(posted)} against ${seconds(put)}`;
    return { label, value: put / posted, unit: 'x', better: 'higher', must: 0.5, goal: 0.8, detail };
  }
  // put never writes the raw trades that expire between two of its checkpoints, but a server must before it replies.
  const withoutRaw = freshFile('no-raw.precompute');
  writeFileSync(withoutRaw, readFileSync(POLICY, 'utf8').replace(/^ *raw .*/m, ''));
  return [
    await compared("batches of 1,000 from 8 clients: speed against put's", POLICY),
    await compared('the same, against put --every 8000', POLICY, ['--every', String(CLIENTS * BATCH)]),
    await compared('the same, for a policy without raw events', withoutRaw),
  ];
};

const singles: Benchmark = async ({ runs, trades }) => {
  const requests = [...posts(Math.ceil(trades / 2), 1)];
  const fewer = requests.slice(0, Math.ceil(requests.length / 5));
  const p99s: number[] = [];
  const [ours, theirs] = await race(
    runs,
    async () => {
      const work = async (port: number): Promise<number> =>
        p99s.push(await readsDuring(port, sendAll(port, 64, requests)));
      return (await served(SERVE, requests.length, work)).time / requests.length;
    },
    async () => (await served(INSERTS, fewer.length, (port) => sendAll(port, 64, fewer))).time / fewer.length,
  );
  const detail = `${perSecond(1, ours)} against ${perSecond(1, theirs)}`;
  return [
    {
      label: 'single events from 64 clients: against an INSERT each',
      value: theirs / ours,
      unit: 'x',
      better: 'higher',
      must: 2,
      goal: 5,
      detail,
    },
    {
      label: 'p99 of reading an answer under that load',
      value: median(p99s),
      unit: ' ms',
      better: 'lower',
      must: 50,
      goal: 10,
      detail: '',
    },
  ] satisfies Figure[];
};

const memory: Benchmark = async ({ lines }) => {
  const peak = async (trades: number): Promise<number> =>
    (await served(SERVE, trades, (port) => sendAll(port, CLIENTS, posts(trades, BATCH)))).megabytes;
  const [some, many] = [await peak(lines), await peak(10 * lines)];
  const detail = `${Math.round(many)} MB against ${Math.round(some)} MB, without the reader; one run`;
  return [
    {
      label: 'serve, peak memory after ten times the events',
      value: many / some,
      unit: 'x',
      better: 'lower',
      must: 1.25,
      goal: 1.1,
      detail,
    },
  ];
};

export const SERVE_BENCHMARKS: Readonly<Record<string, Benchmark>> = { batches, singles, 'serve-rss': memory };
