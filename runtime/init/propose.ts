// Makes a policy from a sample, and holds it to loading that sample.
import { pathText } from '../../compiler/check/names.ts';
import { compile, type Compiled } from '../../compiler/index.ts';
import { PolicyError } from '../../grammar/diagnostics.ts';
import { Failure } from '../errors.ts';
import { NOT_UTF8 } from '../input/faults.ts';
import type { ReadOptions } from '../input/plan.ts';
import { loadCalendar } from '../input/times.ts';
import type { Tally } from '../load/tally.ts';
import { parseZone } from '../zone.ts';
import { type Outline, plainName, printPolicy } from './print.ts';
import { type Choice, chooseRoles } from './roles.ts';
import { readSample } from './sample.ts';
import { findTime } from './time.ts';

export interface ProposalOptions extends Pick<ReadOptions, 'format' | 'columns' | 'time'> {
  /** What to call the stream. */
  readonly name?: string;
  readonly timeFormat?: string;
  readonly zone?: string;
  /** Only for the command that the policy suggests. */
  readonly encoding?: string;
}

export interface Proposal {
  readonly policy: string;
  /** How the sample is to be read with it, and what came of that. */
  readonly reading: ReadOptions;
  readonly tally: Tally;
}

/** Loads the sample into a file that is not kept. */
export type Trial = (policy: Compiled, reading: ReadOptions) => Promise<Tally>;

/** A log's own time and message are no fields to declare. */
const OF_LOG_LINE = /^(@?timestamp|ts|time|t|date|message|msg|body|line|template)$/;

const shellWord = (text: string): string =>
  /^[\w,.@-]+$/.test(text) ? text : `'${text.replaceAll("'", String.raw`'\''`)}'`;

function streamName(wanted = ''): string {
  const name = plainName(wanted, 'events');
  return /^((sqlite|precomputing)(_|$)|(logs?|stream|exact|where|from|select)$)/.test(name) ? `my_${name}` : name;
}

const demoted = ({ column, role }: Choice): Choice =>
  role === 'value'
    ? { column, role: 'field', why: 'not a value, since some of it is not a number' }
    : {
        column,
        role: null,
        why: column.cells.some((cell) => cell.includes('\uFFFD'))
          ? NOT_UTF8
          : 'some of it cannot be read, or its name is not its own',
      };

/** Demotes the columns that cost events, which are found by halving. */
async function sifted(
  choices: readonly Choice[],
  fits: (choices: readonly Choice[]) => Promise<boolean>,
): Promise<Choice[]> {
  if (choices.every(({ role }) => role === null) || (await fits(choices))) return [...choices];
  if (choices.length === 1) return sifted(choices.map(demoted), fits);
  const middle = choices.length >> 1;
  return [...(await sifted(choices.slice(0, middle), fits)), ...(await sifted(choices.slice(middle), fits))];
}

/** `bytes` are UTF-8, and with `isCut` only the start of the input. Throws a `Failure` that says what stands in the way. */
export async function propose(
  bytes: Uint8Array,
  isCut: boolean,
  options: ProposalOptions,
  trial: Trial,
): Promise<Proposal> {
  const { format, columns, encoding } = options;
  const zone = parseZone('--zone', options.zone);
  await loadCalendar();
  const sample = await readSample(bytes, { format, columns });
  const timing = findTime(sample, { ...options, zone });
  const time = timing || (sample.logFormat && options.time !== 'arrival') ? undefined : 'arrival';
  const reading = { format: sample.logFormat ? undefined : format, columns, time };
  const flags = Object.entries({ ...reading, columns: columns?.join(), encoding }).flatMap(([flag, value]) =>
    value ? `--${flag} ${shellWord(value)}` : [],
  );
  const outline: Omit<Outline, 'choices'> = {
    name: streamName(options.name),
    sample,
    isCut,
    zone: options.zone && zone.name,
    timing,
    flags,
  };
  const load = (choices: readonly Choice[]): Promise<Tally> =>
    trial(compile(printPolicy({ ...outline, choices })), reading);
  const rejectsOf = (choices: readonly Choice[]): Promise<number> =>
    load(choices).then(
      ({ rejected }) => rejected,
      (error: unknown) =>
        error instanceof Failure || error instanceof PolicyError ? Infinity : Promise.reject(error as Error),
    );

  const others = sample.columns.filter((column) =>
    sample.logFormat ? !OF_LOG_LINE.test(pathText(column.path)) : !timing?.columns.includes(column),
  );
  let choices = chooseRoles(sample, others);
  let tally = await load(choices).catch(() => undefined);
  if (tally?.rejected !== 0) {
    // Broken lines are rejected whatever the policy says.
    const broken = await rejectsOf([]);
    choices = await sifted(choices, async (some) => (await rejectsOf(some)) <= (broken === Infinity ? 0 : broken));
    if (!timing && !sample.logFormat && choices.every(({ role }) => role === null))
      throw new Failure('found no time and no field that a policy could read');
    tally = await load(choices);
  }
  return { policy: printPolicy({ ...outline, choices }), reading, tally };
}
