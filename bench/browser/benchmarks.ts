// The library in Chromium, with a profile on disk: a private window keeps its files in memory.
import { readFileSync, writeFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { generateTrades, type Market, TRADES_A_DAY } from '../../runtime/demo/trades.ts';
import { launchWithProfile } from '../../test/system/chromium.ts';
import { serveSite, type Site } from '../../test/system/static-site.ts';
import { baseline } from '../baseline.ts';
import { checkMinutes } from '../checks.ts';
import type { Benchmark, Figure } from '../figure.ts';
import { race } from '../measure.ts';
import { freshFile, inProject, POLICY } from '../workspace.ts';

/** Than the baseline is given. */
const MORE_TRADES = 10;

/** Calls a function of feed.js in a freshly loaded page, on a new file. */
type Call = <Result>(name: string) => Promise<Result>;

async function inChromium(
  profile: string,
  market: Market,
  measure: (call: Call) => Promise<Figure[]>,
): Promise<Figure[]> {
  const symbols: string[] = [];
  const trades = new Int32Array(4 * market.trades);
  for (const { seq, ts, symbol, cents, size } of generateTrades(market)) {
    if (!symbols.includes(symbol)) symbols.push(symbol);
    trades.set([ts, symbols.indexOf(symbol), cents, size], 4 * (seq - 1));
  }
  const context = await launchWithProfile(freshFile(profile));
  const site = await serveSite(inProject('dist/site'));
  site.files.set('feed.js', readFileSync(inProject('bench/browser/feed.js')));
  site.files.set('trades.bin', new Uint8Array(trades.buffer));
  const [page] = context.pages();
  let files = 0;
  try {
    return await measure(async (name) => {
      const job = { name: `${files++}.db`, policy: readFileSync(POLICY, 'utf8'), symbols };
      await page.goto(`${site.url}blank.html`);
      return page.evaluate(`import('./feed.js').then(({ ${name} }) => ${name}(${JSON.stringify(job)}))`);
    });
  } finally {
    site.close();
    await context.close();
  }
}

const speed: Benchmark = ({ runs, trades }) =>
  inChromium('speed-profile', { trades: MORE_TRADES * trades }, async (call) => {
    const sides = Object.entries({ worker: 'feedInWorker', page: 'feed' }).map(([place, name]) => {
      const side = {
        place,
        file: freshFile(`${place}.db`),
        rate: 0,
        async time() {
          const { seconds, checkpoints, base64 } = await call<{ seconds: number; checkpoints: number; base64: string }>(
            name,
          );
          writeFileSync(side.file, base64, 'base64');
          side.rate = checkpoints / seconds;
          return seconds;
        },
      };
      return side;
    });
    const theirs = await baseline(trades);
    const [baselineTime, ...times] = await race(runs, theirs.time, ...sides.map(({ time }) => time));
    theirs.check();
    return sides.map(({ place, file, rate }, index) => {
      checkMinutes(file, { trades: MORE_TRADES * trades }, 'policy');
      const [ours, base] = [(MORE_TRADES * trades) / times[index], trades / baselineTime];
      const detail = `${Math.round(ours)} trades/s against ${Math.round(base)}; ${rate.toFixed(1)} checkpoints/s`;
      const label = `Chromium, ${place}: speed against the baseline's`;
      return { label, value: ours / base, unit: 'x', better: 'higher', must: 8, goal: 20, detail };
    });
  });

const plug: Benchmark = ({ runs }) =>
  inChromium('plug-profile', { trades: TRADES_A_DAY }, async (call) => {
    const side = (name: string) => async (): Promise<number> => {
      const { seconds, position, total, acknowledged } = await call<Record<string, number>>(name);
      if (position < acknowledged || total !== position)
        throw new Error(`${acknowledged} trades were acknowledged; the file is at ${position} and counts ${total}`);
      return seconds;
    };
    const [fresh, spare] = await race(runs, side('pullPlug'), side('pullPlugWithSpare'));
    const label = 'Chromium: from a pulled plug to ready';
    const limits = { unit: ' s', better: 'lower', must: 0.2, goal: 0.1 } as const;
    return [
      { label, value: fresh, ...limits, detail: "from terminate() to a new worker's first answer" },
      { label: `${label}, spare worker`, value: spare, ...limits, detail: 'it has opened :memory: in advance' },
    ];
  });

/** A script, and those that it imports at once. */
function withImports(files: Site['files'], name: string): string[] {
  const imports = String(files.get(name)).matchAll(/(?:from|import)"\.\/([\w-]+\.js)"/g);
  return [name, ...[...imports].flatMap(([, other]) => withImports(files, other))];
}

const size: Benchmark = async () => {
  const { files, close } = await serveSite(inProject('dist/site'));
  close();
  const kilobytes = (names: string[]): number =>
    [...new Set(names)].reduce((sum, name) => sum + gzipSync(files.get(name)!, { level: 9 }).length / 1000, 0);
  const always = [...withImports(files, 'precomputing.js'), 'precomputing-disk.js', 'sqlite3.wasm'];
  const onDemand = [...String(files.get('precomputing.js')).matchAll(/import\("\.\/([\w-]+\.js)"\)/g)].map(
    ([, name]) => name,
  );
  const detail = `SQLite ${kilobytes(['sqlite3.wasm']).toFixed(0)} KB; ${kilobytes(onDemand).toFixed(0)} KB more on demand`;
  const label = 'the browser library with SQLite, gzipped';
  return [{ label, value: kilobytes(always), unit: ' KB', better: 'lower', must: 650, goal: 550, detail }];
};

export const BROWSER_BENCHMARKS: Readonly<Record<string, Benchmark>> = { browser: speed, plug, download: size };
