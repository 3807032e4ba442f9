// The plan for what a stream keeps whole: raw events, samples, anomalies with their baselines, and refused events.
import { TIME } from '../../compiler/check/expression.ts';
import { findNamed } from '../../compiler/check/names.ts';
import { arriving } from '../../compiler/emit-sql/merge.ts';
import { convert, encodeKey } from '../../compiler/ir/convert.ts';
import { type Expr, literal, substitution } from '../../compiler/ir/expr.ts';
import { compare } from '../../compiler/ir/logic.ts';
import type { Assignment, Column, StreamProgram, Table } from '../../compiler/ir/program.ts';
import { Event, EVENT_TIME, fieldColumn, storedField } from '../../compiler/lower/event.ts';
import type { Allowance, AnomalyRule, ComputedField, Field, Stream } from '../../compiler/policy.ts';
import { lowerBaseline } from '../../compiler/rules/anomalies.ts';
import { PLACE } from '../../compiler/rules/kept-events.ts';
import { sinceOf } from '../read/gaps.ts';
import { counted } from '../words.ts';
import type { Continuity } from './continuity.ts';
import { type Draft, durationText } from './draft.ts';
import { exprOf, fieldsOf } from './meaning.ts';
import { RAW_EVENTS, sayRetention } from './plan-summaries.ts';
import { keyColumns, type Move, onlyRow, stored } from './pour.ts';
import type { Request } from './replay.ts';
import { inputsRead, judgedBy } from './sources.ts';
import { ruleTable } from './summaries.ts';
import { Cut, rawHorizon } from './windows.ts';

const columnsOf = ({ key, columns }: Table): Column[] => [...key, ...columns];
const has = (table: Table, { name }: Column): boolean => columnsOf(table).some((own) => own.name === name);

/** Every column that the two tables have under one name. */
export const sameColumns = (from: Table, into: Table): Move => ({
  from,
  into,
  values: columnsOf(into).flatMap((own): Assignment[] => (has(from, own) ? [[own, stored(own)]] : [])),
});

/** The table of the events that a rule keeps for each window, and that of how many it was offered, which comes before. */
function keptTables({ tables }: StreamProgram, rule: 'sample' | 'anomaly', index = 0): Table[] {
  const events = tables.filter(({ key, suffix }) => key.includes(PLACE) && suffix.startsWith(rule))[index];
  return [events, tables[tables.indexOf(events) - 1]];
}

const baselineColumns = (stream: Stream, rule: AnomalyRule): Column[] =>
  lowerBaseline({ stream, event: new Event(stream) }, rule).start.map(([own]) => own);

const rawText = ({ rawKeep, exact }: Stream): string =>
  exact?.rawUntilClosed ? `until closed + ${durationText(rawKeep!)}` : durationText(rawKeep!);

const ruleText = ({ threshold, memory, warmup }: AnomalyRule): string =>
  `z > ${threshold} memory ${memory} warmup ${warmup}`;

export class EventPlan {
  readonly requests: Request[] = [];
  private readonly stream: Stream;
  private readonly was: Stream;

  constructor(
    private readonly draft: Draft,
    private readonly continuity: Continuity,
    private readonly program: StreamProgram,
  ) {
    this.stream = program.stream;
    this.was = continuity.past.stream;
    this.planFields();
    this.planRaw();
    this.planRefused();
    this.planSamples();
    this.planAnomalies();
  }

  /** A field of the new stream from a row of an old table: as it is stored there, or by its formula. */
  private valueIn(table: Table, field: Field): Expr | undefined {
    const { meanings, past } = this.continuity;
    const held = fieldsOf(past.stream).filter((old) => has(table, fieldColumn(old)));
    const origin = meanings.originOf(field, held);
    if (origin?.type === field.type && (origin.role === 'key') === (field.role === 'key'))
      return stored(fieldColumn(origin));
    const { expr } = field as Partial<ComputedField>;
    const isKnown = (name: string): boolean => held.includes(meanings.origins.get(name)!);
    if (!origin && !(expr && [...inputsRead([expr])].every(isKnown))) return undefined;
    const inputAt = (name: string): Expr =>
      name === TIME
        ? stored(EVENT_TIME)
        : convert(storedField(meanings.origins.get(name)!), findNamed(this.stream.inputs, name)!.type);
    const value = origin ? convert(storedField(origin), field.type) : substitution(inputAt)(expr!);
    return field.role === 'key' ? encodeKey(value) : value;
  }

  /** A field that old events lack is NULL in them. */
  private eventsMove(from: Table, into: Table, where: Expr[] = []): Move {
    const fields = new Map(fieldsOf(this.stream).map((field) => [fieldColumn(field).name, field]));
    const values = columnsOf(into).flatMap((own): Assignment[] => {
      const field = fields.get(own.name);
      const value = field ? this.valueIn(from, field) : stored(own);
      return value ? [[own, value]] : own.of ? [[own, encodeKey(literal(null, own.of))]] : [];
    });
    return { from, into, values, where };
  }

  /** Old tables with whole events that go on. */
  private get keptWhole(): Table[] {
    const { past } = this.continuity;
    return past.program.tables.filter((table) => has(table, EVENT_TIME));
  }

  private planFields(): void {
    const { draft, stream, was } = this;
    const { meanings, past } = this.continuity;
    const subject = ({ name }: Field): string => `${stream.name}.${name}`;
    const heirs = new Map(fieldsOf(stream).map((field) => [field, meanings.originOf(field)]));
    for (const old of fieldsOf(was).filter((field) => ![...heirs.values()].includes(field))) {
      const namesake = findNamed(fieldsOf(stream), old.name);
      if (namesake && heirs.get(namesake) && meanings.before(exprOf(old)) === meanings.after(exprOf(namesake)))
        continue;
      const why = !namesake
        ? 'not in the new policy'
        : 'expr' in old || 'expr' in namesake
          ? 'its formula changes'
          : `its type changes from ${old.type} to ${namesake.type}`;
      const rows = past.rows(this.keptWhole.filter((table) => has(table, fieldColumn(old))));
      draft.say('drop', subject(old), rows > 0 ? `${why}; it is in ${counted(rows, 'whole event')}` : why, rows > 0);
    }
    for (const [field, origin] of heirs) {
      const isComputed = 'expr' in field;
      if (!origin) {
        draft.say(
          'add',
          subject(field),
          isComputed
            ? `a computed ${field.role}`
            : `a${field.role === 'id' ? 'n' : ''} ${field.role}${past.events > 0 ? ', which the events so far lack' : ''}`,
        );
        continue;
      }
      const traits = ({ name, role, type, required }: Field): string[] => [
        name,
        role,
        type,
        required ? 'required' : 'optional',
      ];
      ['its name', 'its role', 'its type', 'it'].forEach((setting, at) =>
        draft.compare(subject(field), setting, traits(origin)[at], traits(field)[at]),
      );
    }
  }

  /** Records, for a view of whole events that goes on, since when they have each input. */
  private recordInputs(view: string, oldView: string): void {
    const { meanings, past } = this.continuity;
    for (const { name } of this.stream.inputs) {
      const origin = meanings.origins.get(name);
      this.draft.record(view, 'field', name, origin ? sinceOf(past.gaps, oldView, 'field', origin.name) : past.end);
    }
  }

  private planRaw(): void {
    const { draft, stream, was, program } = this;
    const { past } = this.continuity;
    const [subject, old] = [`${stream.name}: raw`, past.rawTables];
    const [raw, ahead] = ['raw', 'raw_ahead'].map((suffix) => ruleTable(program, suffix));
    const [before, after] = [was, stream].map((own) => rawHorizon(own, past.clock));
    const time = stored(EVENT_TIME);
    const shown = Number.isFinite(before) ? [compare('>=', time, before)] : [];
    if (!raw) {
      const rows = past.rows(old, shown);
      if (old.length > 0)
        draft.say('drop', subject, `not in the new policy; it has ${counted(rows, 'event')}`, rows > 0);
      return;
    }
    if (old.length === 0) {
      draft.record(stream.name, 'rows', '', past.end);
      return draft.say('add', subject, `kept ${rawText(stream)}; ${draft.filling(undefined, past.end)}`);
    }
    const since = after < before ? past.rawFrom : sinceOf(past.gaps, was.name, 'rows');
    if (since > after) draft.record(stream.name, 'rows', '', since);
    this.recordInputs(stream.name, was.name);
    const expiring = after > before ? past.rows(old, [...shown, compare('<', time, after)]) : 0;
    const outcome =
      after > before
        ? `${counted(expiring, 'event')} would expire`
        : since > after
          ? `it covers from ${draft.time(since)}`
          : 'it lacks nothing';
    if (rawText(was) !== rawText(stream) || expiring > 0)
      draft.say('change', subject, `kept ${rawText(stream)} in place of ${rawText(was)}; ${outcome}`, expiring > 0);

    if (ahead && old.length === 1 && past.rows(old, [compare('>', time, past.clock ?? 0)]) > 0) {
      draft.moves.push(this.eventsMove(old[0], raw, [compare('<=', time, past.clock!)]));
      draft.moves.push(this.eventsMove(old[0], ahead, [compare('>', time, past.clock!)]));
    } else old.forEach((table, index) => draft.carry(this.eventsMove(table, (index > 0 && ahead) || raw)));
  }

  private planRefused(): void {
    const { past } = this.continuity;
    const [from, into] = [past.program, this.program].map((program) => ruleTable(program, 'refused_event'));
    if (from && into) {
      this.recordInputs(`${this.stream.name}_refused_event`, `${this.was.name}_refused_event`);
      return this.draft.carry(this.eventsMove(from, into));
    }
    const rows = from ? past.rows([from]) : 0;
    if (rows > 0)
      this.draft.say(
        'drop',
        `${this.was.name}_refused_event`,
        `the stream is no longer exact; it has ${counted(rows, 'event')}`,
        true,
      );
  }

  /** Returns from when the view has what it should, or undefined if the old tables cannot go on. */
  private carryKept(
    view: string,
    subject: string,
    old: Table[],
    tables: Table[],
    was: Allowance,
    now: Allowance,
  ): number | undefined {
    const { draft, continuity } = this;
    const { past } = continuity;
    const [before, after] = [Cut.of(was), Cut.of(now)];
    if (!continuity.keepsKeys || !before.equals(after)) return undefined;
    const beyond = now.count < was.count ? past.rows([old[0]], [compare('>', stored(PLACE), now.count)]) : 0;
    if (now.count !== was.count) {
      const outcome =
        now.count < was.count ? `${counted(beyond, 'event')} would go` : 'earlier windows have no more than they had';
      draft.say('change', subject, `keeps ${now.count} a window in place of ${was.count}; ${outcome}`, beyond > 0);
    }
    sayRetention(draft, continuity, subject, old[0], before, after, 'what has expired does not come back');
    draft.carry(this.eventsMove(old[0], tables[0], beyond > 0 ? [compare('<=', stored(PLACE), now.count)] : []));
    draft.carry(this.eventsMove(old[1], tables[1]));
    const expired = now.keep > was.keep && past.events > 0 ? before.horizon(past.clock) : -Infinity;
    return Math.max(
      sinceOf(past.gaps, view, 'rows'),
      expired,
      now.count > was.count ? after.ceil(past.end) : -Infinity,
    );
  }

  private loseKept(subject: string, [events]: Table[], why: string): void {
    const rows = this.continuity.past.rows([events]);
    this.draft.say('drop', subject, `${why}; it has ${counted(rows, 'event')}`, rows > 0);
  }

  /** Asks for a replay where the raw events allow one, and returns from when the result covers. */
  private refill(subject: string, what: string, request: Omit<Request, 'from'>, exprs: Expr[]): number {
    const { past } = this.continuity;
    const from = this.continuity.rawFrom(exprs);
    const canFill = past.events > 0 && from <= past.end;
    if (canFill) this.requests.push({ ...request, from });
    const since = canFill ? from : past.end;
    this.draft.say('add', subject, `${what}; ${this.draft.filling(canFill ? RAW_EVENTS : undefined, since)}`);
    return since;
  }

  private recordKept(view: string, oldView: string, since: number, horizon: number): void {
    if (since > horizon) this.draft.record(view, 'rows', '', since);
    this.recordInputs(view, oldView);
  }

  private planSamples(): void {
    const { stream, was, program } = this;
    const { past } = this.continuity;
    const view = `${stream.name}_sample`;
    const [old, tables] = [past.program, program].map((own) => keptTables(own, 'sample'));
    let since =
      was.samples && stream.samples ? this.carryKept(view, view, old, tables, was.samples, stream.samples) : undefined;
    if (was.samples && since === undefined)
      this.loseKept(view, old, stream.samples ? 'its keys or windows change' : 'not in the new policy');
    if (!stream.samples) return;
    const oldView = since === undefined ? was.name : view;
    const take: Request['take'] = (work, replayed) =>
      keptTables(replayed, 'sample').forEach((table, index) => work.move(sameColumns(table, tables[index])));
    since ??= this.refill(
      view,
      `${stream.samples.count} a window`,
      { wants: 'samples', take },
      stream.keys.map(exprOf),
    );
    this.recordKept(view, oldView, since, Cut.of(stream.samples).horizon(past.clock));
  }

  /** A pane that has only a baseline is one whose key has no event in a slice yet. */
  private baselineMove(from: Table, rule: AnomalyRule, columns: readonly Column[], keys: readonly Field[]): Move {
    const { stream, program } = this;
    const into = program.panes!;
    const unseen = stream.anomalies.flatMap((each) => lowerBaseline({ stream, event: new Event(stream) }, each).unseen);
    const own = baselineColumns(stream, rule).map((target, index): Assignment => [target, stored(columns[index])]);
    const key = keyColumns(into).map((target, index): Assignment => [target, stored(fieldColumn(keys[index]))]);
    const set = own.map(([target]): Assignment => [target, arriving(target)]);
    return { from, into, values: [...onlyRow(into), ...key, ...unseen, ...own], set };
  }

  private planAnomalies(): void {
    const { draft, continuity, stream, was, program } = this;
    const { past } = continuity;
    const view = `${stream.name}_anomaly`;
    const subjectOf = ({ value }: AnomalyRule): string => `${view}: ${value.name}`;
    const origins = stream.anomalies.map((rule) => continuity.ruleOrigin(rule));
    for (const [index, rule] of was.anomalies.entries()) {
      if (origins.includes(rule)) continue;
      const isStill = stream.anomalies.some(({ value }) => findNamed([value], rule.value.name));
      const [rows, baselines] = [keptTables(past.program, 'anomaly', index)[0], past.program.panes!].map((table) =>
        past.rows([table]),
      );
      const why = isStill ? 'its keys, or what it judges, change' : 'not in the new policy';
      draft.say(
        'drop',
        subjectOf(rule),
        `${why}; it has ${counted(rows, 'event')} and ${counted(baselines, 'baseline')}`,
        baselines > 0,
      );
    }
    const sinces = stream.anomalies.map((rule, index) => {
      const [origin, subject, tables] = [origins[index], subjectOf(rule), keptTables(program, 'anomaly', index)];
      if (!origin) {
        const take: Request['take'] = (work, replayed) => {
          keptTables(replayed, 'anomaly', index).forEach((table, at) => work.move(sameColumns(table, tables[at])));
          work.move(this.baselineMove(replayed.panes!, rule, baselineColumns(stream, rule), stream.keys));
        };
        return this.refill(subject, ruleText(rule), { wants: 'anomalies', take }, judgedBy(stream));
      }
      const keys = stream.keys.map((key) => continuity.keyOrigin(key)!);
      draft.moves.push(this.baselineMove(past.program.panes!, rule, baselineColumns(was, origin), keys));
      const isTuned = ruleText(origin) !== ruleText(rule);
      if (isTuned)
        draft.say(
          'change',
          subject,
          `${ruleText(rule)} in place of ${ruleText(origin)}; its baselines go on, and earlier events are not judged again`,
        );
      const old = keptTables(past.program, 'anomaly', was.anomalies.indexOf(origin));
      const since = this.carryKept(view, subject, old, tables, origin.kept, rule.kept);
      if (since === undefined) this.loseKept(subject, old, 'its windows change');
      return Math.max(since ?? past.end, isTuned ? past.end : -Infinity);
    });
    const horizons = stream.anomalies.map(({ kept }) => Cut.of(kept).horizon(past.clock));
    if (sinces.length > 0)
      this.recordKept(view, origins.some(Boolean) ? view : was.name, Math.max(...sinces), Math.min(...horizons));
  }
}
