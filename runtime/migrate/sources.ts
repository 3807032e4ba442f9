// Where each part of a summary is to come from: whatever the file has that reaches back furthest.
import { TIME } from '../../compiler/check/expression.ts';
import { type Expr, variablesOf } from '../../compiler/ir/expr.ts';
import type { Stream } from '../../compiler/policy.ts';
import { sameName } from '../../compiler/check/names.ts';
import { sinceOf } from '../read/gaps.ts';
import type { Continuity } from './continuity.ts';
import { exprOf } from './meaning.ts';
import { digestOfKeys, overKeys, placing } from './pour.ts';
import {
  indexOfKey,
  type Item,
  itemsOf,
  keepsRows,
  type Reading,
  sameCut,
  sameFilter,
  sameRows,
  serves,
  type Summary,
} from './summaries.ts';

export interface Piece {
  /** Null for the raw events. */
  readonly source: Summary | null;
  readonly from: number;
  readonly to: number;
  /** The source is the same summary under the old policy, and all of it is taken. */
  readonly isCarried?: boolean;
}

export interface Fill {
  readonly readings: readonly Reading[];
  readonly pieces: readonly Piece[];
  /** It will have every event from this time on, or all that it keeps if -Infinity. */
  readonly since: number;
}

export const inputsRead = (exprs: readonly (Expr | null)[]): Set<string> =>
  new Set(exprs.flatMap((expr) => (expr ? [...variablesOf(expr)] : [])).filter((name) => name !== TIME));

/** What of an event the anomaly rules and samples of a stream cannot do without. */
export const judgedBy = ({ keys, anomalies }: Stream): Expr[] =>
  [...keys, ...anomalies.map(({ value }) => value)].map(exprOf);

export const readBy = (stream: Stream, { where, keys }: Summary, readings: readonly Reading[]): (Expr | null)[] => [
  where,
  ...keys,
  ...itemsOf(readings).map(({ value }) => value),
  ...(readings.some(({ part }) => part === 'anomalies') ? judgedBy(stream) : []),
];

export const samePieces = (a: readonly Piece[], b: readonly Piece[]): boolean =>
  a.length === b.length &&
  a.every(({ source, from, to }, at) => source === b[at].source && from === b[at].from && to === b[at].to);

/** On equal times, `first` and `last` go by arrival, which a summary knows only within one key. */
const needsArrivals = (source: Summary, target: Summary, items: readonly Item[]): boolean =>
  source.keys.length > target.keys.length && items.some(({ slot }) => /^_(first|last)_/.test(slot?.name ?? ''));

/** The sources of one summary. */
export class Sources {
  /** Rows before this are of no use to it. */
  readonly horizon: number;
  /** What it was with fewer keys, if it is filled again in place of that being carried. */
  readonly regrouped: Summary | undefined;
  private readonly twin: Summary | undefined;
  private readonly core: readonly Reading[];
  /** Old events under NULL keep a rollup's or an answer's totals, but are of no use to a new answer. */
  private readonly mayLackKeys: boolean;

  constructor(
    private readonly continuity: Continuity,
    private readonly target: Summary,
  ) {
    this.horizon = target.cut?.horizon(continuity.past.clock) ?? -Infinity;
    this.core = target.readings.filter(({ isCore }) => isCore);
    const isNamesake = ({ kind, readings }: Summary): boolean =>
      kind === target.kind &&
      (kind === 'rollup' || readings.some(({ view }) => target.readings.some((own) => sameName(own.view, view))));
    const namesakes = continuity.summaries.filter(
      (old) => isNamesake(old) && keepsRows(old, target) && this.recordedSince(old, this.core, false) < Infinity,
    );
    this.mayLackKeys = target.kind === 'rollup' || continuity.summaries.some(isNamesake);
    const same = namesakes.find((old) => sameRows(old, target));
    if (!same && namesakes.length > 0 && this.isWholeElsewhere()) this.regrouped = namesakes[0];
    else this.twin = same ?? namesakes[0];
  }

  /** Whether something has all of its events with all of its keys. */
  private isWholeElsewhere(): boolean {
    const best = this.best(this.core, -Infinity, undefined);
    return best !== undefined && best.from <= this.horizon && this.keyedFrom(best.source) === -Infinity;
  }

  /** For each key, from when what comes from these pieces has it. Earlier events may be under NULL. */
  keysFrom(pieces: readonly Pick<Piece, 'source'>[]): number[] {
    const { target } = this;
    const { past } = this.continuity;
    const keyFrom = (key: Expr, source: Summary): number => {
      const index = indexOfKey(source, target, key);
      if (index >= 0) return past.keyedFrom(source, index);
      return Math.min(this.readableFrom(source, key), past.end);
    };
    return target.keys.map((key) =>
      this.beyondHorizon(Math.max(...pieces.map(({ source }) => (source ? keyFrom(key, source) : -Infinity)))),
    );
  }

  private keyedFrom(source: Summary | null): number {
    return Math.max(...this.keysFrom([{ source }]));
  }

  /** From when the source has the keys that an expression of the target is worked out from, if ever. */
  private readableFrom(source: Summary, expr: Expr): number {
    const times = source.keys.map((_, index) => this.continuity.past.keyedFrom(source, index));
    const isEnough = (time: number): boolean => !!overKeys(source, this.target, (index) => times[index] <= time)(expr);
    return Math.min(...[-Infinity, ...times].filter(isEnough));
  }

  /** The core comes first. */
  get fills(): Fill[] {
    const core = this.fill(this.core, -Infinity);
    const fills = [core];
    const alikeFrom = Math.max(core.since, ...this.keysFrom(core.pieces));
    for (const reading of this.target.readings.filter(({ isCore }) => !isCore)) {
      const fill = this.fill([reading], alikeFrom, core.pieces.at(-1));
      const ofValue = fills.find(({ readings }) =>
        readings.some(({ part, field }) => part === 'field' && field === reading.field),
      );
      fills.push(
        reading.part === 'percentiles'
          ? this.inStep(fill, ofValue!)
          : reading.part === 'anomalies'
            ? this.byPresentRules(fill)
            : fill,
      );
    }
    return fills;
  }

  /** A percentile is found by the count of its value, so a window that has only some of its sketch must show none. */
  private inStep(fill: Fill, ofValue: Fill): Fill {
    const { past } = this.continuity;
    const isCarried = fill.pieces.some((piece) => piece.isCarried);
    const old = isCarried ? this.readingWith(this.twin!, fill.readings[0].items[0]) : undefined;
    const hiddenUntil = old ? sinceOf(past.gaps, old.view, 'percentiles', old.field) : -Infinity;
    const since = Math.max(
      hiddenUntil,
      samePieces(fill.pieces, ofValue.pieces) ? -Infinity : Math.max(fill.since, ofValue.since),
    );
    return { ...fill, since: this.beyondHorizon(this.target.cut!.ceil(since)) };
  }

  private byPresentRules(fill: Fill): Fill {
    const { rules, past } = this.continuity;
    return rules === 'tuned' ? { ...fill, since: Math.max(fill.since, past.end) } : fill;
  }

  private beyondHorizon(time: number): number {
    return time > this.horizon ? time : -Infinity;
  }

  /** A part other than the core may have no event that the core lacks or has under another key, which is from `coreSince` on. */
  private fill(readings: readonly Reading[], coreSince: number, corePiece?: Piece): Fill {
    const { twin, horizon } = this;
    const { past } = this.continuity;
    const fill = (since: number, ...pieces: Piece[]): Fill => ({ readings, pieces, since: this.beyondHorizon(since) });
    if (past.events === 0) return fill(-Infinity);
    const recorded = twin ? this.recordedSince(twin, readings, false) : Infinity;
    if (recorded === Infinity) {
      const best = this.best(readings, coreSince, corePiece);
      return best && best.from <= past.end ? fill(best.from, best) : fill(past.end);
    }
    const carried: Piece = { source: twin!, from: -Infinity, to: Infinity, isCarried: true };
    const keptFrom = past.keptFrom(twin!, horizon);
    if (keptFrom <= Math.max(horizon, recorded)) return fill(recorded, carried);
    // It is now kept for longer, and something else may have what has expired.
    const best = this.best(readings, coreSince, corePiece);
    return best && best.from < keptFrom ? fill(best.from, carried, { ...best, to: keptFrom }) : fill(keptFrom, carried);
  }

  private readingWith(source: Summary, item: Item): Reading | undefined {
    return source.readings.find(({ items }) => items.some((other) => serves(other, item)));
  }

  /** Infinity if the source lacks something. */
  private recordedSince(source: Summary, readings: readonly Reading[], mayUseKeys: boolean): number {
    const sinceOfItem = (item: Item): number => {
      const isInKeys = mayUseKeys && digestOfKeys(source, this.target, item) !== undefined;
      const reading = this.readingWith(source, item) ?? (isInKeys ? source.readings[0] : undefined);
      return reading ? this.continuity.past.since(reading) : Infinity;
    };
    return Math.max(-Infinity, ...itemsOf(readings).map(sinceOfItem));
  }

  private reachOf(source: Summary, readings: readonly Reading[]): number {
    const { target, horizon } = this;
    const { past, keepsZone } = this.continuity;
    // The file holds the clocks of one zone, and such a table cannot be read without those of its own.
    if ((source.cut?.inPlaces && source.cut.followsZone && !keepsZone) || !placing(source, target)) return Infinity;
    const recorded = this.recordedSince(source, readings, true);
    if (recorded === Infinity) return recorded;
    if (!this.mayLackKeys && !target.keys.every(overKeys(source, target))) return Infinity;
    const read = [
      ...(sameFilter(source, target) ? [] : [target.where!]),
      ...itemsOf(readings).flatMap((item) => (this.readingWith(source, item) ? [] : item.value)),
    ];
    const readable = Math.max(...read.map((expr) => this.readableFrom(source, expr)));
    if (readable > -Infinity && !source.cut) return Infinity;
    const from = Math.max(recorded, readable, past.keptFrom(source, Math.max(recorded, horizon)));
    if (!target.cut || sameCut(source, target)) return from;
    return Math.max(from, past.nestsFrom(source, target.cut, Math.max(from, horizon)));
  }

  private rawReach(readings: readonly Reading[]): number {
    const { stream, rules } = this.continuity;
    const from = this.continuity.rawFrom(readBy(stream, this.target, readings));
    const judgesAlike = rules === 'new' || (rules === 'same' && from === -Infinity);
    return readings[0].part === 'anomalies' && !judgesAlike ? Infinity : from;
  }

  private best(readings: readonly Reading[], coreSince: number, corePiece: Piece | undefined): Piece | undefined {
    const { target, horizon } = this;
    const offers = this.continuity.summaries.map((source) => {
      let from = this.reachOf(source, readings);
      const isAsCore = source === corePiece?.source && from === corePiece.from;
      const keyed = from < Infinity ? this.keyedFrom(source) : -Infinity;
      const alikeFrom = readings[0].isCore ? coreSince : Math.max(coreSince, keyed);
      if (!isAsCore && alikeFrom > -Infinity && from < Infinity)
        from = Math.max(from, source.cut?.ceil(alikeFrom) ?? Infinity);
      const rank =
        keyed > -Infinity && !isAsCore
          ? 4
          : sameRows(source, target)
            ? 0
            : needsArrivals(source, target, itemsOf(readings))
              ? 3
              : 1;
      return { source: source as Summary | null, from, rank, length: source.cut?.hops.pane ?? Number.MAX_VALUE };
    });
    if (!offers.some(({ from, rank }) => from <= horizon && rank < 2))
      offers.push({ source: null, from: Math.max(this.rawReach(readings), coreSince), rank: 2, length: 0 });
    const reach = ({ from }: { from: number }): number => Math.max(from, horizon, -Number.MAX_VALUE);
    const best = offers
      .filter(({ from }) => from < Infinity)
      .sort((a, b) => reach(a) - reach(b) || a.rank - b.rank || b.length - a.length)
      .at(0);
    return best && { source: best.source, from: best.from, to: Infinity };
  }
}
