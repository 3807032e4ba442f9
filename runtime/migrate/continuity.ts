// One stream that is in both policies: what it was, and what of that goes on.
import type { Expr } from '../../compiler/ir/expr.ts';
import type { StreamProgram } from '../../compiler/ir/program.ts';
import { Event } from '../../compiler/lower/event.ts';
import { groupingIdentity, measureOf } from '../../compiler/lower/summaries.ts';
import type { AnomalyRule, Field, Layout, Stream } from '../../compiler/policy.ts';
import { Meanings } from './meaning.ts';
import type { Past } from './past.ts';
import { inputsRead, Sources } from './sources.ts';
import { summariesOf, type Summary } from './summaries.ts';
import { sameZone } from './windows.ts';

const settingsOf = ({ threshold, memory, warmup }: AnomalyRule): string => [threshold, memory, warmup].join();

export class Continuity {
  readonly meanings: Meanings;
  /** The old ones. */
  readonly summaries: readonly Summary[];
  readonly keepsZone: boolean;
  /** Whether it is grouped as it was. */
  readonly keepsKeys: boolean;
  /** With `tuned`, the rollups go on from their counts of anomalies, though they will count by other rules. */
  readonly rules: 'same' | 'tuned' | 'new';

  /** `stream` is the new one, whose layout does not matter here. */
  constructor(
    readonly past: Past,
    readonly stream: Stream,
  ) {
    const was = past.stream;
    this.meanings = new Meanings(was, stream);
    this.summaries = summariesOf(past.program, this.meanings.before, 'old');
    this.keepsZone = sameZone(was.zone, stream.zone);
    const keyOrigins = new Set(stream.keys.map((key) => this.keyOrigin(key)));
    this.keepsKeys = !keyOrigins.has(undefined) && keyOrigins.size === was.keys.length;
    const origins = stream.anomalies.map((rule) => this.ruleOrigin(rule));
    const isSame = stream.anomalies.every(
      (rule, index) => origins[index] && settingsOf(origins[index]) === settingsOf(rule),
    );
    const allGoOn = was.anomalies.length > 0 && was.anomalies.every((rule) => origins.includes(rule));
    this.rules = !allGoOn ? 'new' : isSame ? 'same' : 'tuned';
  }

  /** Whether it takes the events that it did. */
  get keepsFilter(): boolean {
    const [was, now] = [this.past.stream.where, this.stream.where];
    return (was && this.meanings.before(was)) === (now && this.meanings.after(now));
  }

  keyOrigin(key: Field): Field | undefined {
    return this.meanings.originOf(
      key,
      this.past.stream.keys.filter(({ type }) => type === key.type),
    );
  }

  /** The old rule whose baselines this one goes on from. */
  ruleOrigin({ value, log, change }: AnomalyRule): AnomalyRule | undefined {
    const alike = this.past.stream.anomalies.filter((old) => old.log === log && old.change === change);
    const origin = this.meanings.originOf(
      value,
      alike.map((old) => old.value),
    );
    return this.keepsKeys ? alike.find((old) => old.value === origin) : undefined;
  }

  summariesOf(program: StreamProgram): Summary[] {
    return summariesOf(program, this.meanings.after, this.rules === 'new' ? 'new' : 'old');
  }

  /** From when the raw events have all that these expressions of the new stream read. */
  rawFrom(exprs: readonly (Expr | null)[]): number {
    const { past, stream, meanings } = this;
    const names = inputsRead(exprs);
    const inputs = stream.inputs.filter(({ name }) => names.has(name));
    if (past.rawTables.length === 0 || inputs.some(({ name }) => !meanings.origins.has(name))) return Infinity;
    return Math.max(
      past.rawFrom,
      ...inputs.map(({ name, required }) => past.inputFrom(meanings.origins.get(name)!, required)),
    );
  }

  /** A first layout, in which each answer has its own table, so that it can be seen where each would be filled from. */
  get layoutApart(): Layout {
    const { past, stream, meanings } = this;
    const event = new Event(past.stream);
    const everywhere = past.stream.values.filter((value) => !measureOf(event, value).value.nullable);
    const sparse =
      past.events === 0 ? [] : stream.values.filter((value) => value.required && !meanings.originOf(value, everywhere));
    return {
      sparse: sparse.map(({ name }) => name),
      cohorts: stream.answers.map(({ name }, index) => [name, index + 1]),
      sketchedFrom: [],
    };
  }

  /** Answers that will have seen the same events share a table. `apart` has the first layout. */
  layoutFor(apart: StreamProgram): Layout {
    const ofAnswers = new Map(this.summariesOf(apart).map((summary) => [summary.name, summary]));
    const origins = new Map<string, string[]>();
    const cohorts = this.stream.answers.map((answer) => {
      const piece = new Sources(this, ofAnswers.get(answer.name)!).fills[0].pieces.at(0);
      const origin = piece?.source
        ? `${piece.source.table.name} ${this.past.since(piece.source.readings[0])} ${piece.isCarried || piece.source.kind === 'answer' ? '' : piece.from}`
        : `raw ${piece?.from}`;
      const known = origins.get(groupingIdentity(answer)) ?? [];
      if (!known.includes(origin)) origins.set(groupingIdentity(answer), [...known, origin]);
      return [answer.name, origins.get(groupingIdentity(answer))!.indexOf(origin)] as const;
    });
    return { ...apart.stream.layout!, cohorts: cohorts.filter(([, cohort]) => cohort > 0) };
  }
}
