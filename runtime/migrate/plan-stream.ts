// The plan for a stream that is in both policies.
import { pathText } from '../../compiler/check/names.ts';
import { streamSql } from '../../compiler/emit-sql/objects.ts';
import { add } from '../../compiler/ir/arithmetic.ts';
import { toExpr } from '../../compiler/ir/convert.ts';
import { literal } from '../../compiler/ir/expr.ts';
import { compare, isPresent, lesser } from '../../compiler/ir/logic.ts';
import type { Assignment, StreamProgram } from '../../compiler/ir/program.ts';
import { EVENT_TIME, storedField } from '../../compiler/lower/event.ts';
import type { Exactness, Layout, Stream } from '../../compiler/policy.ts';
import { LATEST_EVENT } from '../../compiler/rules/clock.ts';
import { idLife } from '../../compiler/rules/exact.ts';
import { secondOf } from '../../compiler/rules/grid.ts';
import { LATEST_TIME, MICROS } from '../../compiler/values/time.ts';
import { counted } from '../words.ts';
import type { Continuity } from './continuity.ts';
import { type Draft, durationText } from './draft.ts';
import { exprOf } from './meaning.ts';
import { EventPlan, sameColumns } from './plan-events.ts';
import { SummaryPlan } from './plan-summaries.ts';
import { stored } from './pour.ts';
import { replay } from './replay.ts';
import { ruleTable } from './summaries.ts';
import { openFrom } from './windows.ts';

const LAST_SECOND = LATEST_TIME / MICROS;

const SETTINGS: Readonly<Record<string, (stream: Stream) => string>> = {
  'its kind': ({ exact }) => (exact ? 'exact' : 'plain'),
  'its input': ({ fromLogs }) => (fromLogs ? 'log lines' : 'records'),
  'time from': ({ time }) =>
    time ? `${pathText(time.path)}${time.format ? ` format "${time.format}"` : ''}` : 'not stated',
  future: ({ future }) => durationText(future, 'any'),
  leap: ({ leap }) => durationText(leap, 'any'),
  late: ({ exact }) => durationText(exact?.late ?? Infinity, 'any'),
  period: ({ exact }) => (exact?.period ? `${exact.period.unit} close ${durationText(exact.period.close)}` : 'none'),
  'refuse repeats': ({ exact }) => (exact?.id ? durationText(exact.id.repeats) : 'none'),
};

function saySettings(draft: Draft, { past, stream, meanings }: Continuity): void {
  for (const [setting, textOf] of Object.entries(SETTINGS))
    draft.compare(stream.name, setting, textOf(past.stream), textOf(stream));
  for (const { name, path } of stream.inputs) {
    const origin = meanings.origins.get(name);
    if (origin) draft.compare(`${stream.name}.${name}`, 'from', pathText(origin.path), pathText(path));
  }
  const [before, after] = [past.stream, stream].map(({ exact }) => openFrom(exact, past.clock));
  if (past.events === 0 || before === after) return;
  if (after > before)
    return draft.say('change', stream.name, `the time before ${draft.time(after)} is closed from now on`);
  const span = after === -Infinity ? 'before' : `from ${draft.time(after)} to`;
  draft.say(
    'drop',
    `${stream.name}: closed periods`,
    `the time ${span} ${draft.time(before)} would open again, so its totals could change`,
    true,
  );
}

/** An event before this is refused, whatever its id. */
const countableFrom = (exact: Exactness | null, clock: number): number =>
  Math.max(openFrom(exact, clock), clock - (exact?.late ?? Infinity) * MICROS);

/** Ids go on, and are remembered for as much longer as the new policy asks. Raw events supply forgotten ones. */
function planIds(draft: Draft, continuity: Continuity, program: StreamProgram): void {
  const { past, stream, meanings } = continuity;
  const [from, into] = [past.program, program].map((own) => ruleTable(own, 'id'));
  const [was, now] = [past.stream.exact, stream.exact];
  const field = now?.id?.field;
  const origin = field && meanings.origins.get(field.name);
  const goesOn = from !== undefined && origin === was!.id!.field;
  const subject = `${stream.name}: ids`;
  const known = from ? past.rows([from]) : 0;
  if (from && !goesOn)
    draft.say(
      'drop',
      subject,
      `${field ? 'the id changes' : 'not in the new policy'}; it has ${counted(known, 'id')}, whose retries would count again`,
      known > 0,
    );
  if (!into || past.events === 0) return;

  const [[id], [until], life] = [into.key, into.columns, idLife(now!)];
  const longer = goesOn ? Math.max(0, life - idLife(was!) || 0, now!.id!.repeats - was!.id!.repeats || 0) : Infinity;
  const later = (second: Assignment[1], by: number): Assignment => [
    until,
    by === Infinity ? toExpr(LAST_SECOND) : lesser(add(second, by), LAST_SECOND),
  ];
  if (goesOn)
    draft.carry({
      from,
      into,
      values: [[id, stored(id)], longer > 0 ? later(stored(until), longer) : [until, stored(until)]],
    });
  const countable = countableFrom(now, past.clock!);
  const reachesFurther = countable < countableFrom(was, past.clock!);
  if (goesOn && (known === past.events || !(longer > 0 || reachesFurther))) return;

  for (const raw of origin ? past.rawTables : []) {
    const remembered = later(secondOf(stored(EVENT_TIME)), life);
    const where = [isPresent(storedField(origin!)), compare('>=', remembered[1], Math.floor(past.clock! / MICROS))];
    draft.moves.push({ from: raw, into, values: [[id, storedField(origin!)], remembered], where, set: [] });
  }
  const since = Math.min(continuity.rawFrom([exprOf(field!)]), goesOn ? countableFrom(was, past.clock!) : past.end);
  if (since <= countable || (goesOn && !reachesFurther)) return;
  draft.say(
    goesOn ? 'drop' : 'add',
    subject,
    `the file lacks those of events before ${draft.time(since)}, so a retry of one would count again`,
    goesOn,
  );
}

/** The clock, the counters and the counts of drifting text. Overall totals are summaries, and go their own way. */
function planCounters(draft: Draft, { past }: Continuity, program: StreamProgram): void {
  const move = sameColumns(past.program.state, program.state);
  const values = move.values.filter(([own]) => !('merge' in own));
  if (past.events > 0) values.push([LATEST_EVENT, literal(past.end - 1, 'whole')]);
  draft.moves.push({ ...move, values });
  if (past.program.drift && program.drift) draft.carry(sameColumns(past.program.drift, program.drift));
}

/** Returns the stream's layout. `program` has all of that but where its percentiles begin. */
export function planStream(draft: Draft, continuity: Continuity, program: StreamProgram): Layout {
  const { past } = continuity;
  saySettings(draft, continuity);
  const events = new EventPlan(draft, continuity, program);
  planIds(draft, continuity, program);
  planCounters(draft, continuity, program);
  const summaries = new SummaryPlan(draft, continuity, program);
  draft.replays.push((work) => replay(work, continuity, program.stream, [...events.requests, ...summaries.requests]));
  draft.gaps.push(
    ...past.gaps
      .filter(({ part, view }) => part === 'stream' && view === past.stream.name)
      .map((gap) => ({ ...gap, view: program.stream.name })),
  );
  return { ...program.stream.layout!, sketchedFrom: summaries.sketchedFrom };
}

/** Whether the new policy would store and count the stream just as the old one does. */
export const isUnchanged = ({ past, keepsZone }: Continuity, program: StreamProgram): boolean =>
  keepsZone && streamSql(program) === streamSql(past.program);

/** Leaves an unchanged stream as it is, open panes and all. */
export function keepStream(draft: Draft, continuity: Continuity, program: StreamProgram): void {
  const { past } = continuity;
  saySettings(draft, continuity);
  for (const table of past.program.tables) draft.staying.add(table);
  draft.gaps.push(...past.gaps.filter(({ view }) => program.views.some(({ name }) => name === view)));
}
