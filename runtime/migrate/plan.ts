// Works out what a change of policy does to a file. It only reads.
import { findNamed, sameName } from '../../compiler/check/names.ts';
import { TEMPLATES_TABLE } from '../../compiler/emit-sql/catalog.ts';
import { identifier } from '../../compiler/emit-sql/quote.ts';
import { compile, type Compiled, type View } from '../../compiler/index.ts';
import type { Layout } from '../../compiler/policy.ts';
import { readGaps } from '../read/gaps.ts';
import type { Store } from '../store/store.ts';
import { counted } from '../words.ts';
import { Continuity } from './continuity.ts';
import { Draft } from './draft.ts';
import { Past } from './past.ts';
import { isUnchanged, keepStream, planStream } from './plan-stream.ts';

export interface Plan {
  readonly draft: Draft;
  readonly before: Compiled;
  /** With the layouts that the file is to have. */
  readonly after: Compiled;
  /** Tables of limits that go. The others stay in place, with any columns that users have added. */
  readonly lostLimits: readonly View[];
  /** The streams that start empty. */
  readonly started: readonly string[];
}

const limitsOf = ({ views }: Compiled): View[] => views.filter(({ kind }) => kind === 'limit');

const rowsIn = (store: Store, table: string): number =>
  Number(store.prepare(`SELECT count(*) FROM ${identifier(table)}`).row()![0]);

const keysOf = ({ columns, quota }: View): string =>
  columns
    .slice(0, -1)
    .map((name, index) => `${name.toLowerCase()} ${quota!.table.key[index].of}`)
    .sort()
    .join();

/** Returns the tables of limits that go. */
function planQuotas(store: Store, draft: Draft, before: Compiled, after: Compiled): View[] {
  const goesOn = (old: View, now: View): boolean => sameName(old.name, now.name) && keysOf(old) === keysOf(now);
  const lost = limitsOf(before).filter((old) => !limitsOf(after).some((now) => goesOn(old, now)));
  for (const old of lost) {
    const rows = rowsIn(store, old.name);
    const why = limitsOf(after).some(({ name }) => sameName(name, old.name))
      ? 'its keys change'
      : 'not in the new policy';
    draft.say('drop', old.name.replace(/_limit$/, ''), `${why}; it has ${counted(rows, 'limit')}`, rows > 0);
  }
  const kept = limitsOf(after).filter((now) => limitsOf(before).some((old) => goesOn(old, now)));
  const [were, are] = [before, after].map(({ policy }) => policy.streams.flatMap(({ quotas }) => quotas));
  for (const { name, answer } of are) {
    if (kept.some((view) => view.name === `${name}_limit`))
      draft.compare(name, 'its answer', findNamed(were, name)!.answer.name, answer.name);
    else draft.say('add', name, `a quota on ${answer.name}; its limits go in ${name}_limit`);
  }
  return lost;
}

function planLogs(
  store: Store,
  draft: Draft,
  { policy: { logs: was } }: Compiled,
  { policy: { logs: now } }: Compiled,
): void {
  if (JSON.stringify(was) === JSON.stringify(now)) return;
  if (!was) return draft.say('add', 'logs', 'log lines are read from now on');
  const rows = rowsIn(store, TEMPLATES_TABLE);
  if (!now) draft.say('drop', 'logs', `not in the new policy; the file has ${counted(rows, 'template')}`, rows > 0);
  else
    draft.say(
      'change',
      'logs',
      `lines are read by the new settings from now on; the ${counted(rows, 'template')} stay, but a message may now get another`,
    );
}

/** Call it in a transaction, which must last until the plan has been carried out. */
export function planMigration(store: Store, before: Compiled, text: string): Plan {
  const { zone } = before.policy;
  const layouts = new Map<string, Layout>(
    before.policy.streams.flatMap(({ name, layout }) => (layout ? [[name, layout]] : [])),
  );
  const laidOut = (): Compiled =>
    compile(text, { layouts, storedZone: (name) => (name === zone.name ? zone : undefined) });
  const first = laidOut();
  const draft = new Draft(first.policy.zone);
  draft.compare('zone', 'it', zone.name, first.policy.zone.name);

  const gaps = readGaps(store);
  const pasts = before.program.streams.map((program) => new Past(store, program, gaps));
  const continuities = first.policy.streams.map((stream) => {
    const past = pasts.find((old) => sameName(old.stream.name, stream.name));
    const continuity = past && new Continuity(past, stream);
    return continuity && (continuity.keepsFilter || past.events === 0) ? continuity : undefined;
  });
  for (const past of pasts.filter((old) => !continuities.some((continuity) => continuity?.past === old))) {
    const { name } = past.stream;
    const why = findNamed(first.policy.streams, name)
      ? 'its where changes, so it would start again'
      : 'not in the new policy';
    draft.say('drop', name, `${why}; it has counted ${counted(past.events, 'event')}`, past.events > 0);
    layouts.delete(name);
  }

  // What can share a table depends on where it is filled from, so the policy is laid out in steps.
  const changed = [...continuities.entries()].filter(
    ([index, each]) => each && !isUnchanged(each, first.program.streams[index]),
  );
  for (const [, continuity] of changed) layouts.set(continuity!.stream.name, continuity!.layoutApart);
  const apart = laidOut().program.streams;
  for (const [index, continuity] of changed) layouts.set(continuity!.stream.name, continuity!.layoutFor(apart[index]));
  for (const [index, program] of laidOut().program.streams.entries()) {
    const { name } = program.stream;
    const past = continuities[index]?.past;
    if (past) {
      const continuity = new Continuity(past, program.stream);
      if (!changed.some(([at]) => at === index) && isUnchanged(continuity, program))
        keepStream(draft, continuity, program);
      else layouts.set(name, planStream(draft, continuity, program));
    } else {
      const since = Math.max(...pasts.map(({ end }) => end));
      draft.record(name, 'stream', '', since);
      draft.say('add', name, `a stream, which starts empty${since > -Infinity ? ` at ${draft.time(since)}` : ''}`);
    }
  }
  for (const [name, layout] of layouts)
    if (Object.values(layout).every(({ length }) => length === 0)) layouts.delete(name);

  const after = laidOut();
  planLogs(store, draft, before, after);
  const started = after.policy.streams.filter((_, index) => !continuities[index]).map(({ name }) => name);
  return { draft, before, after, lostLimits: planQuotas(store, draft, before, after), started };
}
