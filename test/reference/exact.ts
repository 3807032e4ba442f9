// What an exact stream declines to count, and the views that say so.
import { PERIOD_WINDOWS, periodText, secondsOf, wholeSeconds, windowAround } from './calendar.ts';
import type { Counted, Exact, Stream } from './model.ts';

export type Reason = 'repeat' | 'late' | 'closed';

const periodAround = (second: number, { unit, zone }: NonNullable<Exact['period']>) =>
  windowAround(second, PERIOD_WINDOWS[unit], zone);

/** The second at which the period of an event closes. */
export const closingOf = ({ period }: Exact, micros: number): number =>
  period ? periodAround(wholeSeconds(micros), period).end + secondsOf(period.close) : Infinity;

export class Refusals {
  readonly declined: { reason: Reason; event: Counted }[] = [];
  /** How many ids were counted again after they had been forgotten. */
  reused = 0;
  /** For each id, its latest counted event and the clock just after that. */
  private readonly counted = new Map<unknown, { micros: number; clock: number }>();
  private readonly id: string | undefined;

  constructor(private readonly stream: Stream) {
    this.id = stream.fields.find(({ role }) => role === 'id')?.name;
  }

  judge(event: Counted, clock: number | null): Reason | undefined {
    const { exact } = this.stream;
    if (!exact || clock === null) return undefined;
    const reason = this.isRepeat(exact, event, wholeSeconds(clock))
      ? 'repeat'
      : clock - event.micros > secondsOf(exact.late ?? 'any') * 1e6
        ? 'late'
        : wholeSeconds(clock) >= closingOf(exact, event.micros)
          ? 'closed'
          : undefined;
    if (reason) this.declined.push({ reason, event });
    return reason;
  }

  remember({ micros, fields }: Counted, clock: number): void {
    if (this.id === undefined) return;
    if (this.counted.has(fields.get(this.id))) this.reused++;
    this.counted.set(fields.get(this.id), { micros, clock });
  }

  private isRepeat(exact: Exact, { fields }: Counted, now: number): boolean {
    const first = this.id === undefined ? undefined : this.counted.get(fields.get(this.id));
    if (!first) return false;
    const couldCountAgain =
      now - wholeSeconds(first.micros) <= secondsOf(exact.late ?? 'any') && now < closingOf(exact, first.micros);
    return couldCountAgain || now - wholeSeconds(Math.max(first.micros, first.clock)) <= secondsOf(exact.repeats!);
  }
}

export function closedThrough({ period }: Exact, clock: number | null): string | null {
  if (!period || clock === null) return null;
  let last = periodAround(wholeSeconds(clock), period);
  while (last.end + secondsOf(period.close) > wholeSeconds(clock)) last = periodAround(last.start - 1, period);
  return periodText(last.start * 1e6, period.unit, period.zone);
}
