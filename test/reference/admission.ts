// Which events a stream counts, and where they leave its clock.
import { isKept, outlasts, secondsOf, windowsAround } from './calendar.ts';
import { Refusals, type Reason } from './exact.ts';
import { asText, evaluate, isTrue, namesIn } from './expression.ts';
import { LARGEST_REAL, readInput, readTime, wholeNumber } from './inputs.ts';
import { computedOf, inputsOf, type Counted, type Field, type Input, type Stream, type Value } from './model.ts';

const LEAPS_TO_CONFIRM = 10;

/** A refusal may name any of the `faulty` fields. */
export type Verdict =
  { kind: 'counted' | 'too old' | 'not taken' | 'advanced' | Reason } | { kind: 'refused'; faulty: string[] };

function computedValue(field: Field, result: Value): Value | undefined {
  if (result === null) return null;
  if (field.role === 'value') return Math.abs(Number(result)) <= LARGEST_REAL ? result : undefined;
  return field.type === 'text' ? asText(result) : wholeNumber(result as bigint | number);
}

export class History {
  readonly events: Counted[] = [];
  /** Microseconds; null before the first event. */
  clock: number | null = null;
  confirmedLeaps = 0;
  private leaps: number[] = [];

  readonly refusals: Refusals;

  constructor(readonly stream: Stream) {
    this.refusals = new Refusals(stream);
  }

  offer(ts: Input, inputs: readonly Input[]): Verdict {
    const { stream } = this;
    const micros = readTime(ts, this.stream.zone);
    const fields = new Map<string, Value | undefined>([['ts', micros === undefined ? undefined : micros / 1e6]]);
    inputsOf(stream).forEach((field, index) => fields.set(field.name, readInput(inputs[index], field.type)));
    const unusable = (names: Iterable<string>) => [...names].filter((name) => fields.get(name) === undefined);

    const canFilter = stream.where && unusable(namesIn(stream.where)).length === 0;
    if (canFilter && !isTrue(evaluate(stream.where!, fields))) return { kind: 'not taken' };
    for (const { name, role, optional } of inputsOf(stream)) {
      const isRequired = !optional && (role === 'value' || (stream.exact && role !== 'field'));
      if (isRequired && (fields.get(name) ?? '') === '') fields.set(name, undefined);
    }
    const faulty = unusable(fields.keys());
    for (const field of computedOf(stream)) {
      if (unusable(namesIn(field.expr!)).length > 0) continue;
      fields.set(field.name, computedValue(field, evaluate(field.expr!, fields)));
      faulty.push(...unusable([field.name]));
      if (stream.exact && field.role === 'key' && !field.optional && fields.get(field.name) === null)
        faulty.push(field.name);
    }
    if (micros === undefined || this.isInFuture(micros)) return { kind: 'refused', faulty: ['ts', ...faulty] };
    if (faulty.length > 0) return { kind: 'refused', faulty };

    const event = { micros, fields: fields as Map<string, Value> };
    const reason = this.refusals.judge(event, this.clock);
    if (reason) return { kind: reason };
    this.events.push(event);
    this.moveClock(micros);
    this.refusals.remember(event, this.clock!);
    const kept = [
      ...stream.rollups.map(({ window, keep }) => isKept(micros, window, secondsOf(keep), this.clock!, stream.zone)),
      ...(stream.queries ?? []).map(
        ({ window, keep = 'forever' }) =>
          typeof window !== 'object' ||
          outlasts(windowsAround(micros, window, stream.zone)[0].end, secondsOf(keep), this.clock!),
      ),
    ];
    return { kind: kept.includes(true) || kept.length === 0 ? 'counted' : 'too old' };
  }

  advance(ts: Input): Verdict {
    const micros = readTime(ts, this.stream.zone);
    if (micros === undefined || micros < (this.clock ?? -Infinity) || this.isInFuture(micros)) {
      return { kind: 'refused', faulty: [] };
    }
    this.clock = micros;
    this.leaps = [];
    return { kind: 'advanced' };
  }

  private isInFuture(micros: number): boolean {
    return micros > Date.now() * 1000 + secondsOf(this.stream.future ?? '5m') * 1e6;
  }

  private moveClock(micros: number): void {
    if (this.clock === null || micros <= this.clock + secondsOf(this.stream.leap ?? '1h') * 1e6) {
      this.clock = Math.max(this.clock ?? micros, micros);
      this.leaps = [];
    } else if (this.leaps.push(micros) === LEAPS_TO_CONFIRM) {
      this.clock = Math.min(...this.leaps);
      this.leaps = [];
      this.confirmedLeaps++;
    }
  }
}
