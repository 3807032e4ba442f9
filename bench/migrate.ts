// A time counts only if what was filled equals that of a file which had the new policy all along.
import { copyFileSync, readFileSync, writeFileSync } from 'node:fs';
import { expectSame, select } from './checks.ts';
import type { Benchmark } from './figure.ts';
import { WATCH_MEMORY, median, megabytesIn, node } from './measure.ts';
import { CLI, POLICY, freshFile, tradesFile } from './workspace.ts';

const TRADES = 1_000_000;

const CASES = [
  { name: 'from rollups', answer: 'max(trades.price) by symbol per hour' },
  { name: 'from raw events', answer: 'p99(trades.price) by symbol per hour' },
];

async function fileWith(name: string, policy: string): Promise<{ file: string; policyFile: string }> {
  const [file, policyFile] = [freshFile(`${name}.db`), freshFile(`${name}.precompute`)];
  writeFileSync(policyFile, policy);
  await node([CLI, 'put', '--policy', policyFile, '--seq', file], { stdin: await tradesFile({ trades: TRADES }) });
  return { file, policyFile };
}

export const migration: Benchmark = async ({ runs }) => {
  const policy = readFileSync(POLICY, 'utf8').replace('keep 5m', 'keep forever');
  const old = await fileWith('old', policy);
  const figures = [];
  for (const { name, answer } of CASES) {
    const allAlong = await fileWith('new', `${policy}precompute added = ${answer}\n`);
    const done = [];
    for (let run = 0; run < runs; run++) {
      const file = freshFile('migrated.db');
      copyFileSync(old.file, file);
      done.push(await node([...WATCH_MEMORY, CLI, 'migrate', file, '--policy', allAlong.policyFile]));
      const [wanted, found] = [allAlong.file, file].map((path) => select(path, 'SELECT * FROM added ORDER BY 1, 2'));
      expectSame('the migrated file differs', wanted, found);
    }
    const [time, memory] = [done.map(({ seconds }) => seconds), done.map(({ stderr }) => megabytesIn(stderr))].map(
      median,
    );
    figures.push(
      { label: `a new answer ${name}, 1,000,000 trades`, value: time, unit: ' s', must: 10, goal: 2, detail: answer },
      { label: `a new answer ${name}: peak memory`, value: memory, unit: ' MB', must: 300, goal: 150, detail: '' },
    );
  }
  return figures.map((figure) => ({ ...figure, better: 'lower' }));
};
