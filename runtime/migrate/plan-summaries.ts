// The plan for a stream's rollups, answers and queries.
import { findNamed, sameName } from '../../compiler/check/names.ts';
import { column } from '../../compiler/ir/expr.ts';
import { compare } from '../../compiler/ir/logic.ts';
import type { StreamProgram, Table } from '../../compiler/ir/program.ts';
import type { Layout, Stream } from '../../compiler/policy.ts';
import { WINDOW } from '../../compiler/rules/grid.ts';
import { MICROS } from '../../compiler/values/time.ts';
import { sinceOf } from '../read/gaps.ts';
import { counted } from '../words.ts';
import type { Continuity } from './continuity.ts';
import { type Draft, durationText } from './draft.ts';
import { foldPanes, pour } from './pour.ts';
import { replayedName, type Request } from './replay.ts';
import { type Fill, type Piece, Sources } from './sources.ts';
import {
  hasAll,
  hasKeysOf,
  itemsOf,
  keepsRows,
  type Reading,
  sameCut,
  sameFilter,
  sameRows,
  type Summary,
} from './summaries.ts';
import type { Cut } from './windows.ts';

export const RAW_EVENTS = 'raw events';

const nameOf = (piece: Piece | undefined): string | undefined => piece && (piece.source?.name ?? RAW_EVENTS);

const subjectOf = ({ view, part, field }: Reading): string =>
  ({ field: `${view}: ${field}`, percentiles: `${view}: percentiles of ${field}`, anomalies: `${view}: anomalies` })[
    part as string
  ] ?? view;

const definitionOf = ({ answers, queries }: Stream, view: string): string | undefined =>
  findNamed([...answers, ...queries], view)?.definition;

/** What makes a view of what is stored. */
const readsAs = (stream: Stream, view: string): string | undefined =>
  findNamed(stream.answers, view)?.aggregate.name ?? definitionOf(stream, view);

/** Says what a change of retention does to a table that goes on. */
export function sayRetention(
  draft: Draft,
  { past }: Continuity,
  subject: string,
  table: Table,
  was: Cut,
  now: Cut,
  longer: string,
): void {
  const horizon = now.horizon(past.clock);
  const expiring =
    horizon > was.horizon(past.clock) ? past.rows([table], [compare('<', column(WINDOW), was.stored(horizon))]) : 0;
  if (was.keep === now.keep && expiring === 0) return;
  const outcome = now.keep > was.keep && expiring === 0 ? longer : `${counted(expiring, 'row')} would expire`;
  draft.say(
    'change',
    subject,
    `kept ${durationText(now.keep)} in place of ${durationText(was.keep)}; ${outcome}`,
    expiring > 0,
  );
}

export class SummaryPlan {
  readonly requests: Request[] = [];
  readonly sketchedFrom: Layout['sketchedFrom'][number][] = [];
  private readonly targets: readonly Summary[];
  private readonly stream: Stream;

  constructor(
    private readonly draft: Draft,
    private readonly continuity: Continuity,
    program: StreamProgram,
  ) {
    const { past, summaries } = continuity;
    this.stream = program.stream;
    this.targets = continuity.summariesOf(program);
    for (const old of summaries) {
      if (old.isPaned) draft.folds.push(foldPanes(past.program.panes!, old, past.clock));
      this.sayLosses(old);
    }
    for (const target of this.targets) {
      const sources = new Sources(continuity, target);
      const { fills, horizon } = sources;
      this.schedule(target, fills, horizon);
      for (const fill of fills) this.record(target, fill, fills[0]);
      this.sayFills(target, fills, sources.regrouped);
      if (sources.regrouped && !fills[0].pieces[0]?.source) draft.regroupedFromRaw.push(target.name);
      this.recordKeys(target, sources.keysFrom(fills[0].pieces));
    }
  }

  private recordKeys({ readings, keyNames }: Summary, keysFrom: readonly number[]): void {
    const { draft } = this;
    const { gaps } = this.continuity.past;
    for (const { view } of readings.filter(({ part }) => part === 'rows')) {
      for (const name of new Set(keyNames)) {
        const since = Math.max(...keysFrom.filter((_, index) => keyNames[index] === name));
        draft.record(view, 'key', name, since);
        if (since > sinceOf(gaps, view, 'key', name))
          draft.say('add', `${view}: ${name}`, `a key; the events before ${draft.time(since)} are under NULL`);
      }
    }
  }

  /** Parts that come from the same place are moved together. */
  private schedule(target: Summary, fills: readonly Fill[], horizon: number): void {
    const { draft, continuity, stream } = this;
    const together: { piece: Piece; readings: Reading[] }[] = [];
    for (const { pieces, readings } of fills) {
      for (const piece of pieces) {
        const known = together.find(
          ({ piece: { source, from, to } }) => source === piece.source && from === piece.from && to === piece.to,
        );
        if (known) known.readings.push(...readings);
        else together.push({ piece, readings: [...readings] });
      }
    }
    for (const { piece, readings } of together) {
      const { source, from, to, isCarried } = piece;
      const items = itemsOf(readings);
      if (isCarried) for (const move of pour(source!, target, items, from, to)) draft.carry(move);
      else if (source) draft.moves.push(...pour(source, target, items, Math.max(from, horizon), to));
      else {
        this.requests.push({
          from,
          wants: { summary: target, readings },
          take(work, replayed) {
            const name = replayedName(target, stream);
            const made = continuity
              .summariesOf(replayed)
              .find((summary) => summary.readings.some(({ view }) => view === name))!;
            for (const move of pour(made, target, items, horizon, to)) work.move(move);
          },
        });
      }
    }
  }

  private record({ name }: Summary, { readings, since }: Fill, core: Fill): void {
    for (const { view, part, field } of readings) {
      if (part === 'rows' || part === 'percentiles' || since > core.since) this.draft.record(view, part, field, since);
      if (part === 'percentiles' && since > -Infinity)
        this.sketchedFrom.push([name.slice(this.stream.name.length + 1), field, since / MICROS]);
    }
  }

  private sayFills(target: Summary, fills: readonly Fill[], regrouped: Summary | undefined): void {
    const { draft, continuity, stream } = this;
    const [core] = fills;
    const [first, earlier] = core.pieces;
    const twin = first?.isCarried ? first.source! : (this.namesakeWithoutEvents(target) ?? regrouped);
    for (const { view } of core.readings.filter(({ part }) => part === 'rows')) {
      const [was, now] = [continuity.past.stream, stream].map((own) => definitionOf(own, view));
      if (regrouped && first) draft.say('change', view, `has more keys; ${draft.filling(nameOf(first), core.since)}`);
      else if (twin && (target.kind === 'rollup' || twin.readings.some((old) => sameName(old.view, view)))) {
        if (was !== now) draft.say('change', view, `now ${now}${first ? ', read from what it has stored' : ''}`);
      } else {
        const what = now ?? `a rollup, kept ${durationText(target.cut!.keep)}`;
        draft.say('add', view, `${what}; ${draft.filling(nameOf(first), core.since)}`);
      }
    }
    if (twin?.cut) {
      const reach = core.since === -Infinity ? 'it lacks nothing' : `it covers from ${draft.time(core.since)}`;
      sayRetention(
        draft,
        continuity,
        target.name,
        twin.table,
        twin.cut,
        target.cut!,
        earlier ? `older windows are ${draft.filling(nameOf(earlier), core.since)}` : reach,
      );
    }
    for (const { readings, pieces, since } of fills.slice(1)) {
      const isKnown = twin ? hasAll(itemsOf(twin.readings), readings[0].items) : since <= core.since;
      const shown =
        readings[0].part === 'percentiles' && pieces.length === 0 && since === -Infinity ? continuity.past.end : since;
      if (!isKnown) draft.say('add', subjectOf(readings[0]), draft.filling(nameOf(pieces.at(0)), shown));
    }
  }

  private namesakeWithoutEvents(target: Summary): Summary | undefined {
    const { past, summaries } = this.continuity;
    const isNamesake = (old: Summary): boolean =>
      old.readings.some(({ view }) => target.readings.some((own) => sameName(own.view, view)));
    return past.events === 0 ? summaries.find((old) => isNamesake(old) && sameRows(old, target)) : undefined;
  }

  private sayLosses(old: Summary): void {
    const { draft, continuity, targets, stream } = this;
    const { past } = continuity;
    const alike = targets.filter((target) => target.kind === old.kind && keepsRows(old, target));
    const lose = (reading: Reading, why: string): void => {
      const rows = past.events === 0 ? 0 : past.rows([old.table]);
      draft.say(
        'drop',
        subjectOf(reading),
        `${why}; ${reading.part === 'rows' ? 'it has' : 'it is in'} ${counted(rows, 'row')}`,
        rows > 0,
      );
    };
    const isRenamed = (own: Reading): boolean =>
      !past.program.views.some(({ name }) => sameName(name, own.view)) &&
      alike.some((target) => target.readings.includes(own) && sameRows(old, target));
    for (const reading of old.readings) {
      const goesOnAs = (own: Reading): boolean =>
        old.kind === 'rollup' ||
        sameName(own.view, reading.view) ||
        (isRenamed(own) && readsAs(stream, own.view) === readsAs(past.stream, reading.view));
      // What an answer or a query keeps is of use only if it can be carried as a whole.
      const heirs = alike.filter((target) =>
        hasAll(itemsOf(old.readings), itemsOf(target.readings.filter((own) => own.isCore && goesOnAs(own)))),
      );
      const kept = heirs.flatMap(({ readings }) => readings.filter(goesOnAs));
      if (
        reading.items.every(({ id }) =>
          itemsOf(kept).some((item) => item.id === id && reading.items.some((own) => hasAll([own], [item]))),
        )
      ) {
        if (old.kind !== 'rollup' && !kept.some(({ view }) => sameName(view, reading.view)))
          draft.say('change', reading.view, `renamed ${kept[0].view}`);
        continue;
      }
      const namesake = targets.find(({ readings }) => readings.some(({ view }) => sameName(view, reading.view)));
      const isStill = namesake?.readings.some(
        ({ part, field }) => part === reading.part && sameName(field, reading.field),
      );
      lose(reading, isStill ? this.whyNotCarried(old, namesake!, reading) : 'not in the new policy');
      if (reading.part === 'rows' && old.kind === 'rollup') return;
    }
  }

  private whyNotCarried(old: Summary, target: Summary, { part }: Reading): string {
    if (!hasKeysOf(target, old)) return 'its keys change';
    if (!sameFilter(old, target)) return 'its where changes';
    if (!sameCut(old, target))
      return this.continuity.keepsZone ? 'its windows change' : 'its windows begin elsewhere in the new zone';
    if (part === 'percentiles') return 'the value or the accuracy changes';
    return part === 'anomalies' ? 'they were counted by a rule that is gone' : 'what it measures changes';
  }
}
