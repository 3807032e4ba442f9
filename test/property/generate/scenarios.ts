// A policy together with the events and clock advances that it is given.
import { inspect } from 'node:util';
import fc from 'fast-check';
import { isoText, wholeSeconds } from '../../reference/calendar.ts';
import { inputsOf, type Field, type Input, type Policy, type Step } from '../../reference/model.ts';
import { offsetAt } from '../../reference/zone.ts';
import { choice, oneOf, pick, sometimes, upTo, type Drawn } from './choices.ts';
import { printPolicy } from './print.ts';
import { CONVERTED, DRIFTING, INTEGERS, REALS, TEXTS, UNTYPED, UNUSABLE } from './values.ts';
import { inZone, ZONE_EDGES } from './zones.ts';

export interface Scenario {
  policy: Policy;
  text: string;
  steps: Step[];
}

const SECOND = 1e6;
const [MINUTE, HOUR, DAY] = [60 * SECOND, 3600 * SECOND, 86_400 * SECOND];
const micros = (iso: string): number => Date.parse(iso) * 1000;

/** Each is the start of a day, and of a week, month or year. Streams begin a little before one. */
const BOUNDARIES = ['2021-03-01', '1970-01-01', '2018-01-01', '2020-02-29', '1969-12-29', '1900-03-01', '2000-03-01'];
/** Times stay before this or jump to FAR_FUTURE, so that no verdict depends on the day that the tests run. */
const LATEST = micros('2025-12-01');
const FAR_FUTURE = micros('2200-01-01');

const MOVES = [
  ...Array<'tie' | 'onward'>(24).fill('tie').fill('onward', 8),
  ...(['late', 'late', 'late', 'late', 'very late', 'edge', 'edge', 'edge', 'stray', 'jump'] as const),
] as const;

const stepDraft = fc.record({
  move: oneOf(...MOVES),
  distance: choice,
  rarity: choice,
  form: choice,
  stream: choice,
  cells: fc.tuple(choice, choice, choice, choice, choice, choice, choice),
});

/** What a whole stream of events is like. */
const temperDraft = fc.record({
  boundary: oneOf(...BOUNDARIES),
  zoneEdge: sometimes(35, oneOf(...ZONE_EDGES)),
  pace: oneOf(SECOND, SECOND / 10, 10 * SECOND, MINUTE, 20 * MINUTE, 6 * HOUR, 5 * DAY),
  fractions: oneOf(false, true),
  keys: oneOf(1, 2, 2, 3, 40, 1000),
  wildPercent: oneOf(0, 0, 10, 10, 40, 90),
  unusablePercent: oneOf(0, 0, 1, 4),
});

type Temper = Drawn<typeof temperDraft>;
type StepDraft = Drawn<typeof stepDraft>;

function isoWithOffset(time: number, offsetMinutes: number, zone: string): string {
  const fraction = time - wholeSeconds(time) * SECOND;
  const local = isoText(wholeSeconds(time) + Math.round(offsetMinutes * 60)).slice(0, -1);
  return `${local}${fraction === 0 ? '' : `.${String(fraction).padStart(6, '0')}`}${zone}`;
}

/** Near 1970 the finer epoch units read as seconds, and so as another time, which may be near the wall clock. */
function timeAs(form: number, time: number, zone?: string): Input {
  const whole = time % SECOND === 0;
  const finer = Math.abs(time) > 1e14 ? [time / 1000, BigInt(time), BigInt(time) * 1000n + 999n, String(time)] : [];
  const forms = [
    ...[time / SECOND, whole ? BigInt(time / SECOND) : time / SECOND, isoWithOffset(time, 0, 'Z')],
    ...[
      isoWithOffset(time, offsetAt(wholeSeconds(time), zone) / 60, '').replace('T', ' '),
      isoWithOffset(time, 330, '+05:30'),
    ],
    ...[isoWithOffset(time, -480, '-0800'), whole ? String(time / SECOND) : time / SECOND, ...finer],
  ];
  return pick(forms, form);
}

function untypedInput(role: Field['role'], drawn: number, temper: Temper): Input {
  const [percent, rest] = [drawn % 100, Math.floor(drawn / 100)];
  if (percent >= 88) return null;
  if (percent > 0 && percent <= temper.wildPercent)
    return pick(UNTYPED, role === 'key' ? (rest % 12) * 37 + temper.pace : rest);
  if (role === 'field') return pick(['true', 'false', 'true', ...(temper.keys > 2 ? DRIFTING : [])], rest);
  if (role === 'key') return pick(['a', 200n, 'b', '200', 1.5, '012', 12n, -3n], rest % temper.keys);
  if (percent >= 75) return pick(DRIFTING, rest);
  return rest % 3 === 2 ? (rest % 97) / (temper.fractions ? 10 : 8) : BigInt(rest % 23);
}

function inputFor({ role, type, optional }: Field, drawn: number, temper: Temper): Input {
  if (type === 'any') return untypedInput(role, drawn, temper);
  const [percent, rest] = [drawn % 100, Math.floor(drawn / 100)];
  if (percent >= 100 - temper.unusablePercent) return pick([...UNUSABLE[type], null, ''], rest);
  if (percent >= 85 && (optional || role !== 'value')) return type !== 'text' && rest % 4 === 3 ? '' : null;
  const wild: Input[] = [...{ text: TEXTS, integer: INTEGERS, real: REALS }[type], ...CONVERTED[type]];
  if (role === 'key') {
    const nth = rest % temper.keys;
    if (temper.wildPercent > 0) return pick(wild, nth * (1 + temper.wildPercent) + temper.pace);
    return type === 'text' ? (TEXTS[nth] ?? `key ${nth}`) : BigInt(nth);
  }
  if (percent > 0 && percent <= temper.wildPercent) return pick(wild, rest);
  if (type === 'text') return pick(TEXTS.slice(0, 5), rest);
  const size = rest % 16 === 15 ? 10 * rest : rest % 16 === 14 ? -(rest % 7) : 1 + (rest % 23);
  return type === 'integer' ? BigInt(size) : size + (rest % 10) / (temper.fractions ? 10 : 8);
}

function stepsOf(policy: Policy, temper: Temper, drafts: StepDraft[]): Step[] {
  const { pace, fractions } = temper;
  const grain = fractions || pace < SECOND ? 1 : SECOND;
  const [zone, boundary] = temper.zoneEdge ?? [undefined, temper.boundary];
  let now = micros(boundary) - 10 * Math.max(pace, SECOND);

  function timeOf(move: (typeof MOVES)[number], distance: number): number {
    const stride = (paces: number) => Math.round((paces * pace * (distance % 1000)) / 1000 / grain) * grain;
    const guard = pick([HOUR, 5 * SECOND, MINUTE, DAY], distance);
    const hair = pick([0, grain, -grain], distance >> 2);
    if (move === 'late') return now - stride(5);
    if (move === 'very late')
      return now - pick([stride(200), 30 * SECOND + hair, 5 * MINUTE + hair, 400 * DAY], distance);
    if (move === 'stray') return Math.min(now + guard + hair, LATEST);
    if (move === 'onward') now += stride(2);
    if (move === 'jump' && distance % 3 === 0) now += pick([2 * HOUR, 2 * MINUTE, 2 * DAY, 40 * DAY], distance >> 2);
    if (move === 'edge') {
      const lengths = [SECOND, 10 * SECOND, MINUTE, HOUR, DAY].filter((length) => length <= 20 * pace);
      now = Math.ceil(now / pick(lengths, distance)) * pick(lengths, distance);
    }
    now = Math.min(now, LATEST);
    return move === 'edge' ? now + hair : now;
  }

  return drafts.map(({ move, distance, rarity, form, stream: drawn, cells }) => {
    const stream = drawn % policy.length;
    const time = timeOf(move, distance);
    const perMille = 999 - (rarity % 1000);
    let ts = timeAs(form, time, zone);
    if (perMille < 5 * temper.unusablePercent) ts = pick([...UNUSABLE.time, timeAs(form, FAR_FUTURE)], distance);
    if (perMille === 100) ts = timeAs(form, FAR_FUTURE);
    if (perMille > 100 && perMille <= 120) return { stream, ts };
    return { stream, ts, inputs: inputsOf(policy[stream]).map((field, at) => inputFor(field, cells[at], temper)) };
  });
}

const SHOWN_STEPS = 120;

export function scenarioOf(policy: Policy, steps: Step[]): Scenario {
  const text = printPolicy(policy);
  const lines = () => steps.slice(0, SHOWN_STEPS).map((step) => inspect(step, { breakLength: Infinity }));
  return {
    policy,
    text,
    steps,
    [fc.toStringMethod]: () => `\n${text}${lines().join('\n')}\n${steps.length} steps`,
  } as Scenario;
}

export function scenarios(policies: fc.Arbitrary<Policy>, maxSteps = SHOWN_STEPS): fc.Arbitrary<Scenario> {
  return fc
    .tuple(policies, temperDraft, upTo(maxSteps, stepDraft))
    .map(([policy, temper, drafts]) =>
      scenarioOf(inZone(policy, temper.zoneEdge?.[0]), stepsOf(policy, temper, drafts)),
    );
}

/** Long enough to outgrow the Engine's first buffers and to fill its batched writes. Only the length shrinks. */
export function longScenarios(policies: fc.Arbitrary<Policy>): fc.Arbitrary<Scenario> {
  const length = fc.noBias(fc.integer({ min: 1, max: 6000 }));
  return fc.tuple(policies, temperDraft, fc.noShrink(choice), length).map(([policy, temper, seed, numRuns]) => {
    const drafts = fc.sample(stepDraft, { seed, numRuns });
    // Each advance costs a checkpoint, and jumps would keep every window small, so both are rarer here.
    const calmer = drafts.map((draft, at): StepDraft =>
      at % 50 === 0 || draft.move !== 'jump' ? draft : { ...draft, move: 'tie' },
    );
    return scenarioOf(
      inZone(policy, temper.zoneEdge?.[0]),
      stepsOf(policy, temper, calmer).filter((step, at) => step.inputs || at % 50 === 0),
    );
  });
}
