// The text of a first policy.
import { folded, pathText } from '../../compiler/check/names.ts';
import { DAY, HOUR } from '../../compiler/rules/grid.ts';
import { MICROS } from '../../compiler/values/time.ts';
import { spelledPath } from '../input/paths.ts';
import { arrivalTime } from '../input/times.ts';
import { counted } from '../words.ts';
import { type Choice, wordsOf } from './roles.ts';
import type { Sample } from './sample.ts';
import type { Timing } from './time.ts';

export interface Outline {
  readonly name: string;
  readonly sample: Sample;
  /** Whether the sample is only the start of the input. */
  readonly isCut: boolean;
  readonly zone: string | undefined;
  readonly timing: Timing | undefined;
  readonly choices: readonly Choice[];
  /** What `put` must be told to read such input. */
  readonly flags: readonly string[];
}

const LONGEST_NAME = 60;
const VALUES_WITH_ANSWERS = 3;

/** Columns of the views, and words that would read as part of the line. */
const TAKEN =
  /^(ts|n|w|z|value|period|anomalies|anomaly_of|window_start|line|template|key|field|derive|from|optional|text|real|integer|exact|where|by|per|keep|quantiles|true|false|null)$/;
const SUMMARY_COLUMN = /_(sum|avg|min|max|first|last|stddev|p\d\d)$/;

/** By the usual time from one event to the next. */
const PACES = [
  { upTo: 60, raw: '1d', rollups: ['1m keep 30d', '1h keep forever'], period: 'day' },
  { upTo: DAY - HOUR, raw: '30d', rollups: ['1h keep 400d', '1d keep forever'], period: 'day' },
  { upTo: Infinity, raw: 'forever', rollups: ['1d keep forever', '1mo keep forever'], period: 'month' },
];

export function plainName(text: string, fallback: string): string {
  const name = [...wordsOf(text).join('_')].slice(0, LONGEST_NAME).join('');
  return /^\p{L}/u.test(name) ? name : name ? `${fallback}_${name}` : fallback;
}

/** A comment ends with its line, and a terminal would act on control characters. */
const safe = (text: string): string => text.replace(/[\p{Cc}\p{Cf}\u2028\u2029]/gu, '?');

function namesOf(choices: readonly Choice[]): string[] {
  const used = new Set<string>();
  return choices.map(({ column: { path }, role }) => {
    const own = pathText(path);
    let stem = /^[a-z][a-z0-9_]{0,59}$/i.test(own) ? own : plainName(own, 'field');
    if (TAKEN.test(folded(stem)) && !(role === 'value' && /^(value|n|w)$/i.test(stem))) stem += '_';
    if (role === 'key' && SUMMARY_COLUMN.test(folded(stem))) stem += '_';
    let name = stem;
    for (let copy = 2; used.has(folded(name)); copy++) name = `${stem}_${copy}`;
    used.add(folded(name));
    return name;
  });
}

/** Lines of code and comment, with the comments in a column. */
function aligned(lines: readonly (readonly [code: string, comment?: string])[]): string[] {
  const width = Math.max(0, ...lines.map(([code, comment]) => (comment ? code.length : 0)));
  return lines.map(([code, comment]) => `  ${comment ? `${code.padEnd(width)}  # ${safe(comment)}` : code}`);
}

function paceOf(times: readonly number[] = []): (typeof PACES)[number] {
  const gaps = times
    .flatMap((time, index) => (time > times[index - 1] ? (time - times[index - 1]) / MICROS : []))
    .sort((a, b) => a - b);
  return PACES.find(({ upTo }) => (gaps[gaps.length >> 1] ?? 0) < upTo)!;
}

function answersOf(stream: string, key: string | undefined, values: readonly string[], period: string): string[] {
  const by = key === undefined ? '' : ` by ${key}`;
  const answers = [
    [`total_${stream}`, `count(${stream})${by}`],
    ...values
      .slice(0, VALUES_WITH_ANSWERS)
      .map((value) => [`${period}_avg_${value}`, `avg(${stream}.${value})${by} per ${period}`]),
  ];
  const width = Math.max(...answers.map(([name]) => name.length));
  return answers.map(([name, definition]) => `precompute ${name.padEnd(width)} = ${definition}`);
}

export function printPolicy({ name, sample, isCut, zone, timing, choices, flags }: Outline): string {
  const { kind, rows, logFormat } = sample;
  const names = namesOf(choices);
  const namesIn = (role: Choice['role']): string[] => names.filter((_, index) => choices[index].role === role);
  const declare = (role: Choice['role']): [string, string?][] =>
    choices.flatMap(({ column: { path, cells }, role: own, why }, index) => {
      if (own !== role) return [];
      const mayLack = isCut || logFormat !== undefined || cells.length < rows;
      const isOptional = mayLack && (role === 'value' || (role === 'key' && logFormat !== undefined));
      const from = names[index] === pathText(path) ? '' : ` from ${spelledPath(path)}`;
      return [
        [
          `${role!.padEnd(6)} ${names[index]} ${role === 'value' ? 'real' : 'text'}${isOptional ? ' optional' : ''}${from}`,
          why,
        ],
      ];
    });
  const hasTemplates = logFormat !== undefined && logFormat !== 'combined';
  const [keys, values] = [[...namesIn('key'), ...(hasTemplates ? ['template'] : [])], namesIn('value')];
  const { raw, rollups, period } = paceOf(timing?.times);
  const quantiles = values.length > 0 ? ` quantiles ${values.slice(0, VALUES_WITH_ANSWERS).join(', ')}` : '';
  const time =
    timing && !logFormat
      ? `time   from ${spelledPath(timing.columns.at(-1)!.path)}${timing.format ? ` format "${timing.format.replaceAll('"', '""')}"` : ''}`
      : undefined;
  const isAhead = (timing?.times.at(-1) ?? 0) > arrivalTime();
  const varying = names.find(
    (_, index) => choices[index].role === 'key' && new Set(choices[index].column.cells).size > 1,
  );
  const left = choices.filter(({ role }) => role === null);

  return `${[
    `# A first policy for ${kind}, made from ${isCut ? 'the start of a sample' : `a sample of ${counted(rows, 'event')}`}. Save it as ${name}.precompute, and load with:`,
    `#   ${safe(['precomputing put --policy', `${name}.precompute`, ...flags, '--input FILE'].join(' '))}`,
    ...(timing || logFormat ? [] : ['# No time is read from the events, so each is stamped as it arrives.']),
    '# To change it once a file has events, use "precomputing migrate".',
    '',
    ...(zone ? [`zone "${zone}"`, ''] : []),
    ...(logFormat ? ['logs {', `  format ${logFormat}`, '}', ''] : []),
    `stream ${name}${logFormat ? ' from logs' : ''} {`,
    '  # Keys group the events, values are summarised, and fields are only kept with whole events.',
    ...aligned([
      ...(time ? [[time] as const] : []),
      ...declare('key'),
      ...(hasTemplates
        ? [['key    template', 'the kind of message; "precomputing templates" lists them'] as const]
        : []),
      ...declare('value'),
      ...declare('field'),
    ]),
    ...left
      .slice(0, LONGEST_NAME)
      .map(({ column, why }) => `  # ${safe(`Left out: ${pathText(column.path)}; ${why}`)}`),
    '',
    ...aligned([
      [`raw    keep ${raw}`, 'whole events'],
      [`rollup ${rollups[0]}`, 'a summary for each window and key'],
      [`rollup ${rollups[1]}${quantiles}`, quantiles && 'with percentiles'],
      ...(isAhead ? [['future any', 'the sample has times in the future, which would be refused'] as const] : []),
    ]),
    '}',
    '',
    '# Answers are always current, and are kept for good.',
    ...answersOf(name, varying ?? keys.at(0), values, period),
  ].join('\n')}\n`;
}
