import { availableParallelism, cpus } from 'node:os';
import { parseArgs } from 'node:util';
import { BENCHMARKS } from './benchmarks.ts';
import type { Figure, Settings } from './figure.ts';

const NAMES = Object.keys(BENCHMARKS);
const USAGE = `Usage: npm run bench -- [--runs 5] [--trades 200000] [--lines 1000000] [${NAMES.join('] [')}]`;

const count = (otherwise: number) => ({ type: 'string', default: String(otherwise) }) as const;

function readArguments(): Settings & { chosen: string[] } {
  try {
    const options = { runs: count(5), trades: count(200_000), lines: count(1_000_000) };
    const { values, positionals } = parseArgs({ options, allowPositionals: true });
    const unknown = positionals.find((name) => !NAMES.includes(name));
    if (unknown !== undefined) throw new Error(`There is no benchmark "${unknown}"`);
    for (const [name, value] of Object.entries(values)) {
      if (!/^[1-9]\d*$/.test(value)) throw new Error(`--${name} takes a whole number above 0`);
    }
    return {
      runs: Number(values.runs),
      trades: Number(values.trades),
      lines: Number(values.lines),
      chosen: positionals.length > 0 ? positionals : NAMES,
    };
  } catch (error) {
    console.error(`${(error as Error).message}\n${USAGE}`);
    process.exit(2);
  }
}

function verdict({ value, better, must, goal }: Figure): string {
  const meets = (bound: number): boolean => (better === 'lower' ? value <= bound : value >= bound);
  return meets(goal) ? 'goal' : meets(must) ? 'must' : 'MISSED';
}

function printLine(name: string, label: string, figures: string[], met: string, detail: string): void {
  const numbers = figures.map((figure) => figure.padStart(10)).join('');
  console.log(`${name.padEnd(11)}${label.padEnd(55)}${numbers}  ${met.padEnd(8)}${detail}`.trimEnd());
}

const { chosen, ...settings } = readArguments();
console.log(`${cpus()[0]?.model}, ${availableParallelism()} cores, Node ${process.version}`);
console.log(`Medians of ${settings.runs}; ${settings.trades} trades through triggers\n`);
printLine('', '', ['measured', 'must', 'goal'], 'meets', '');
for (const name of chosen) {
  try {
    for (const figure of await BENCHMARKS[name](settings)) {
      const { label, value, unit, must, goal, detail } = figure;
      const figures = [value.toFixed(value < 10 ? 2 : 1), must, goal].map((number) => `${number}${unit}`);
      printLine(name, label, figures, verdict(figure), detail);
    }
  } catch (error) {
    console.error(`${name.padEnd(11)}failed: ${(error as Error).message}`);
    process.exitCode = 1;
  }
}
