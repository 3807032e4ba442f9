// A time counts only if every line is counted, under a template.
import { writeFileSync } from 'node:fs';
import { baseline } from '../baseline.ts';
import { expectSame, select } from '../checks.ts';
import { seconds, type Benchmark, type Figure } from '../figure.ts';
import { WATCH_MEMORY, median, megabytesIn, node, race } from '../measure.ts';
import { CLI, freshFile, generated } from '../workspace.ts';
import { generateLines, groupingAccuracy, type Style } from './generate.ts';
import { HELD_OUT } from './held-out.ts';
import { ACCESS, TUNED } from './styles.ts';

const LINES = 300_000;
const GROUPED_LINES = 20_000;

const ACCESS_STREAMS = `
  stream web from logs {
    key method  key status integer  key template  value bytes integer
    rollup 1m keep 30d quantiles bytes
    rollup 1h keep forever quantiles bytes
    samples 3 per 1m
  }
  precompute lines = count(web)
  precompute by_status = count(web) by status
  precompute p99_bytes = p99(web.bytes) by method`;

const OTHER_STREAMS = `
  stream log from logs {
    key template  value ms optional
    rollup 1m keep 30d quantiles ms
    rollup 1h keep forever quantiles ms
    samples 3 per 1m
  }
  precompute lines = count(log)`;

function logFile(style: Style, lines: number): Promise<string> {
  function* chunks(): Generator<Buffer> {
    yield Buffer.from(Array.from(generateLines(style, lines), ({ text }) => `${text}\n`).join(''));
  }
  return generated('lines.log', 'bench/logs/generate.ts', { style, lines }, chunks());
}

function policyFile(logs: string, streams: string): string {
  const path = freshFile('logs.precompute');
  writeFileSync(path, `logs { format ${logs} }${streams}`);
  return path;
}

function speed(name: string, style: Style, logs = style.format): Benchmark {
  return async ({ runs, trades }) => {
    const log = await logFile(style, LINES);
    const policy = policyFile(logs, style === ACCESS ? ACCESS_STREAMS : OTHER_STREAMS);
    const peaks: number[] = [];
    let file = '';
    const put = async (): Promise<number> => {
      file = freshFile('logs.db');
      const done = await node([...WATCH_MEMORY, CLI, 'put', '--policy', policy, file], { stdin: log });
      peaks.push(megabytesIn(done.stderr));
      return done.seconds;
    };
    const theirs = await baseline(trades);
    const [time, baselineTime] = await race(runs, put, theirs.time);
    theirs.check();
    const totals = 'SELECT value, (SELECT sum(n) FROM _precomputing_templates) FROM lines';
    expectSame('lines are missing', [[LINES, LINES]], select(file, totals));

    const [ours, baselineSpeed] = [LINES / time, trades / baselineTime];
    const detail = `${seconds(time)}; ${Math.round(ours)} lines/s against ${Math.round(baselineSpeed)} trades/s`;
    const label = `${name}: speed against the baseline's`;
    const limits = { unit: ' MB', better: 'lower', must: 300, goal: 150, detail: '' } as const;
    return [
      { label, value: ours / baselineSpeed, unit: 'x', better: 'higher', must: 4.5, goal: 9, detail },
      { label: `${name}: peak memory`, value: median(peaks), ...limits },
    ];
  };
}

async function grouping(label: string, style: Style): Promise<Figure> {
  const file = freshFile('templates.db');
  const policy = policyFile(style.format, ' stream l from logs { key template  raw keep forever }');
  await node([CLI, 'put', '--policy', policy, file], { stdin: await logFile(style, GROUPED_LINES) });
  const groups = Array.from(generateLines(style, GROUPED_LINES), ({ group }) => group);
  const templates = select(file, 'SELECT template FROM _l_raw ORDER BY _arrival').flat();
  expectSame('lines are missing', [[groups.length]], [[templates.length]]);
  const detail = `${new Set(templates).size} templates for ${new Set(groups).size}`;
  return {
    label,
    value: groupingAccuracy(groups, templates),
    unit: '',
    better: 'higher',
    must: 0.8,
    goal: 0.95,
    detail,
  };
}

const templates: Benchmark = async () => {
  const figures = [];
  for (const [name, style] of Object.entries(TUNED)) figures.push(await grouping(`grouping, tuned on: ${name}`, style));
  for (const [name, style] of Object.entries(HELD_OUT))
    figures.push(await grouping(`grouping, held out: ${name}`, style));
  return figures;
};

const OPTIONAL_PID = String.raw`"<timestamp> <host> <app>(\[<pid>\])?: <message>"`;

export const LOG_BENCHMARKS: Readonly<Record<string, Benchmark>> = {
  access: speed('access log', ACCESS),
  syslog: speed('syslog', TUNED.sshd),
  logfmt: speed('logfmt', TUNED.logfmt),
  format: speed('a format', TUNED.application),
  mask: speed('a format and a mask', TUNED.application, `${TUNED.application.format} mask "[0-9a-f]{12}"`),
  pattern: speed('a format with a pattern', TUNED.sshd, OPTIONAL_PID),
  templates,
};
