import { Mistake } from '../../grammar/diagnostics.ts';
import type * as Syntax from '../../grammar/syntax.ts';
import type { Allowance, AnomalyRule, Rollup, Stream } from '../policy.ts';
import { type Grid, HOUR, longestWindow } from '../rules/grid.ts';
import { MAX_COUNT, positiveSeconds, seconds, wholeNumber } from './amounts.ts';
import type { Fields } from './fields.ts';
import { declared, fieldInRole } from './names.ts';

const MAX_REPEATED_LINES = 32;
const ACCURACY_PERCENT = { finest: 0.01, coarsest: 50, default: 1 };
const DEFAULTS = { future: 300, leap: HOUR, memory: 3000, warmup: 500, anomaliesKept: 20, anomalyWindow: 60 };

type Line<Kind> = Syntax.StreamLine & { kind: Kind };

export function linesOf<Kind extends Syntax.StreamLine['kind']>(
  { lines }: Syntax.StreamDeclaration,
  kind: Kind,
  most = Infinity,
): Line<Kind>[] {
  const found = lines.filter((line): line is Line<Kind> => line.kind === kind);
  if (found.length <= most) return found;
  throw new Mistake(
    `a stream takes ${most === 1 ? `one "${kind}" line` : `${most} "${kind}" lines at most`}`,
    found[most].span,
    'remove this one',
  );
}

function grid(window: Syntax.Duration): Grid {
  if (window.unit !== 'mo' && window.unit !== 'y') return positiveSeconds(window);
  if (window.count !== 1)
    throw new Mistake(
      'a calendar window is one month or one year',
      window.span,
      `write 1${window.unit}, or a number of days`,
    );
  return window.unit === 'mo' ? 'month' : 'year';
}

function checkRollups(lines: readonly Line<'rollup'>[], { all: fields, zone }: Fields): Rollup[] {
  const rollups: Rollup[] = [];
  for (const { window, keep, quantiles } of lines) {
    const rollup: Rollup = {
      name: `${window.count}${window.unit}`,
      span: window.span,
      grid: grid(window),
      zone,
      keep: positiveSeconds(keep),
      quantiles: quantiles.map((name) => fieldInRole(fields, name, 'value', '"quantiles" takes values')),
    };
    const twin = rollups.find((other) => other.grid === rollup.grid);
    if (twin) throw new Mistake(`there is already a rollup of ${twin.name}`, window.span, 'remove one of them');
    rollups.push(rollup);
  }
  return rollups;
}

function checkSamples({ count, window }: Syntax.Allowance, rollups: readonly Rollup[]): Allowance {
  const rollup = rollups.find((candidate) => candidate.grid === grid(window));
  if (rollup) return { count: wholeNumber(count, 1), grid: rollup.grid, zone: rollup.zone, keep: rollup.keep };
  const name = `${window.count}${window.unit}`;
  const others = rollups.length > 0 ? `, or use ${rollups.map((other) => other.name).join(' or ')}` : '';
  throw new Mistake(
    `samples are kept with a rollup, and there is none of ${name}`,
    window.span,
    `add "rollup ${name} keep 30d"${others}`,
  );
}

function checkAnomalies(
  line: Line<'anomalies'>,
  { all: fields, zone }: Fields,
  rollups: readonly Rollup[],
): AnomalyRule {
  const { threshold, keep } = line;
  if (!(threshold.value > 0 && threshold.value <= MAX_COUNT)) {
    throw new Mistake(`the threshold must be above 0 and at most ${MAX_COUNT}`, threshold.span, 'for example: z > 4');
  }
  const window = keep
    ? grid(keep.window)
    : (rollups.find((rollup) => longestWindow(rollup.grid) >= DEFAULTS.anomalyWindow)?.grid ?? DEFAULTS.anomalyWindow);
  const longestKeep = rollups.length > 0 ? Math.max(...rollups.map((rollup) => rollup.keep)) : Infinity;
  return {
    value: fieldInRole(fields, line.value, 'value', '"anomalies" takes a value'),
    log: line.log,
    change: line.change,
    threshold: threshold.value,
    memory: line.memory ? wholeNumber(line.memory, 1) : DEFAULTS.memory,
    warmup: line.warmup ? wholeNumber(line.warmup, 1) : DEFAULTS.warmup,
    kept: {
      count: keep ? wholeNumber(keep.count, 0) : DEFAULTS.anomaliesKept,
      grid: window,
      zone,
      keep: rollups.find((rollup) => rollup.grid === window)?.keep ?? longestKeep,
    },
  };
}

export function checkAccuracy(line: Line<'quantile'> | undefined): number {
  if (!line) return ACCURACY_PERCENT.default / 100;
  const { finest, coarsest } = ACCURACY_PERCENT;
  if (line.percent.value >= finest && line.percent.value <= coarsest) return line.percent.value / 100;
  throw new Mistake(
    `the accuracy must be from ${finest}% to ${coarsest}%`,
    line.percent.span,
    'it is the error that you allow, for example: quantile accuracy 1%',
  );
}

const checkRawKeep = ({ keep, untilClosed }: Line<'raw'>): number =>
  untilClosed ? (keep ? seconds(keep) : 0) : positiveSeconds(keep);

export function checkStream(
  declaration: Syntax.StreamDeclaration,
  fields: Fields,
): Omit<Stream, 'answers' | 'queries' | 'quotas' | 'exact'> {
  const only = <Kind extends Syntax.StreamLine['kind']>(kind: Kind): Line<Kind> | undefined =>
    linesOf(declaration, kind, 1)[0];
  const values = fields.all.filter(({ role }) => role === 'value');
  const rollups = checkRollups(linesOf(declaration, 'rollup', MAX_REPEATED_LINES), fields);
  const [time, raw, samples, future, leap] = [only('time'), only('raw'), only('samples'), only('future'), only('leap')];
  return {
    ...declared(declaration.name),
    inputs: fields.inputs,
    computed: fields.computed,
    keys: fields.all.filter(({ role }) => role === 'key'),
    values,
    time: time ? { path: time.from, format: time.format } : null,
    zone: fields.zone,
    fromLogs: declaration.fromLogs ?? false,
    where: declaration.where && fields.checker().condition(declaration.where),
    rawKeep: raw ? checkRawKeep(raw) : null,
    rollups,
    accuracy: checkAccuracy(only('quantile')),
    samples: samples ? checkSamples(samples, rollups) : null,
    anomalies: linesOf(declaration, 'anomalies', MAX_REPEATED_LINES).map((line) =>
      checkAnomalies(line, fields, rollups),
    ),
    future: future ? seconds(future.limit) : DEFAULTS.future,
    leap: leap ? positiveSeconds(leap.limit) : DEFAULTS.leap,
  };
}
