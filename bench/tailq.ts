// A time counts only if tailq's answer is that of the program it raced.
import { createReadStream } from 'node:fs';
import { grouped } from '../runtime/cli/terminal.ts';
import { expectSame } from './checks.ts';
import { seconds, type Benchmark, type Figure } from './figure.ts';
import { ASKING, QUERY, answerOf } from './log-query.ts';
import { WATCH_MEMORY, median, megabytesIn, node, race, run, type Finished } from './measure.ts';
import { peer, type Peer } from './peers.ts';
import { TAILQ, built, logFile } from './workspace.ts';

const LONG = 10;
const SLOW_PEERS = { JQ: 'jq', MLR: 'Miller', AGRIND: 'angle-grinder' } as const;

interface Runner {
  /** Of its last run. */
  stdout: string;
  time(): Promise<number>;
}

function runner(once: () => Promise<Finished>): Runner {
  const result: Runner = {
    stdout: '',
    async time() {
      const done = await once();
      result.stdout = done.stdout;
      return done.seconds;
    },
  };
  return result;
}

const tailq = (file: string): Runner => runner(() => node([TAILQ, ...ASKING.tailq.args(file)]));

async function other(name: Peer, file: string): Promise<Runner> {
  const program = await peer(name);
  return runner(() => run(program, ASKING[name].args(file)));
}

function expectAgreement(ours: string, name: Peer, theirs: string): void {
  expectSame(`${name} and tailq differ`, answerOf(name, theirs), answerOf('tailq', ours));
}

async function duckdbAnswer(file: string): Promise<string> {
  return (await run(await peer('DUCKDB'), ASKING.DUCKDB.args(file))).stdout;
}

function againstDuckdb(scale: number, must: number, goal: number): Benchmark {
  return async ({ runs, lines }) => {
    const file = await logFile({ lines: scale * lines, shapes: 'one' });
    const [ours, theirs] = [tailq(file), await other('DUCKDB', file)];
    const [ourTime, duckdbTime] = await race(runs, ours.time, theirs.time);
    expectAgreement(ours.stdout, 'DUCKDB', theirs.stdout);
    const label = `tailq, ${grouped(scale * lines)} lines: time against DuckDB's`;
    const detail = `${seconds(ourTime)} against ${seconds(duckdbTime)}`;
    return [{ label, value: ourTime / duckdbTime, unit: 'x', better: 'lower', must, goal, detail }];
  };
}

const manyShapes: Benchmark = async ({ runs, lines }) => {
  const file = await logFile({ lines, shapes: 'many' });
  const [ours, loop] = [tailq(file), runner(() => node([built('parse'), file]))];
  const [ourTime, loopTime] = await race(runs, ours.time, loop.time);
  expectAgreement(ours.stdout, 'DUCKDB', await duckdbAnswer(file));
  const counted = answerOf('tailq', ours.stdout).reduce((sum, row) => sum + Number(row.at(-1)), 0);
  expectSame('the loop and tailq count differently', [[Number(loop.stdout)]], [[counted]]);
  const label = "tailq, many shapes: speed against a JSON.parse loop's";
  const detail = `${seconds(ourTime)} against ${seconds(loopTime)}`;
  return [{ label, value: loopTime / ourTime, unit: 'x', better: 'higher', must: 1, goal: 3, detail }];
};

const slowPeers: Benchmark = async ({ runs, lines }) => {
  const file = await logFile({ lines, shapes: 'one' });
  const figures: Figure[] = [];
  for (const name of Object.keys(SLOW_PEERS) as (keyof typeof SLOW_PEERS)[]) {
    const [ours, theirs] = [tailq(file), await other(name, file)];
    const [ourTime] = await race(runs, ours.time);
    const theirTime = await theirs.time();
    expectAgreement(ours.stdout, name, theirs.stdout);
    const label = `tailq: speed against ${SLOW_PEERS[name]}'s`;
    const detail = `${seconds(ourTime)} against ${seconds(theirTime)}, one run on the same lines`;
    figures.push({ label, value: theirTime / ourTime, unit: 'x', better: 'higher', must: 10, goal: 20, detail });
  }
  return figures;
};

const memory: Benchmark = async ({ runs, lines }) => {
  const figures: Figure[] = [];
  for (const size of [lines, LONG * lines]) {
    const file = await logFile({ lines: size, shapes: 'one' });
    const expected = await duckdbAnswer(file);
    for (const origin of ['file', 'pipe']) {
      const [value] = await race(size === lines ? runs : 1, async () => {
        const command = [...WATCH_MEMORY, TAILQ, '--json', QUERY];
        const { stdout, stderr } = await (origin === 'file'
          ? node([...command, file])
          : node(command, { stdin: createReadStream(file) }));
        expectAgreement(stdout, 'DUCKDB', expected);
        return megabytesIn(stderr);
      });
      const label = `tailq, peak memory on ${grouped(size)} lines`;
      const detail = `from a ${origin}${size === lines ? '' : ', one run'}`;
      figures.push({ label, value, unit: ' MB', better: 'lower', must: 150, goal: 90, detail });
    }
  }
  return figures;
};

const libraryWrite: Benchmark = async ({ runs, lines }) => {
  const results: Record<'write' | 'parse', number>[] = [];
  for (let round = 0; round < runs; round++)
    results.push(JSON.parse((await node([built('write'), String(lines)])).stdout));
  const [write, parse] = [median(results.map(({ write }) => write)), median(results.map(({ parse }) => parse))];
  const label = "Stream.write: speed against JSON.parse's";
  const detail = `${seconds(write)} against ${seconds(parse)}`;
  return [{ label, value: parse / write, unit: 'x', better: 'higher', must: 2, goal: 5, detail }];
};

export const TAILQ_BENCHMARKS: Readonly<Record<string, Benchmark>> = {
  tailq: againstDuckdb(1, 1.5, 1),
  long: againstDuckdb(LONG, 1, 0.5),
  shapes: manyShapes,
  peers: slowPeers,
  flat: memory,
  write: libraryWrite,
};
