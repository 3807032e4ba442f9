// A time zone, and the clocks that windows are measured on in it. Instants and readings are seconds since 1970.

/** Plain data, so that it can cross threads and be stored. From each instant in `since`, its offset holds. */
export interface Zone {
  readonly name: string;
  readonly since: readonly number[];
  readonly offsets: readonly number[];
}

/** Before any time, less any duration. */
export const FAR_PAST = -1e12;

export const UTC: Zone = { name: 'UTC', since: [FAR_PAST], offsets: [0] };

export const isUtc = ({ offsets }: Zone): boolean => offsets.length === 1 && offsets[0] === 0;

/** The cycle of the dial that shows local time. */
export const LOCAL = 0;

/** From `since`, a dial is `shift` ahead of UTC. Until then it has shown only readings below `reached`. */
export interface Stretch {
  readonly since: number;
  readonly shift: number;
  readonly reached: number;
}

const modulo = (x: number, cycle: number): number => ((x % cycle) + cycle) % cycle;

function stretchesOf({ since, offsets }: Zone, cycle: number): Stretch[] {
  const first = cycle === LOCAL ? offsets[0] : modulo(offsets[0], cycle);
  const stretches = [{ since: FAR_PAST, shift: first, reached: FAR_PAST }];
  for (let index = 1; index < since.length; index++) {
    const { shift, reached } = stretches[stretches.length - 1];
    const jump = cycle === LOCAL ? offsets[index] - shift : modulo(offsets[index] - shift, cycle);
    if (jump !== 0)
      stretches.push({ since: since[index], shift: shift + jump, reached: Math.max(reached, since[index] + shift) });
  }
  return stretches;
}

/**
 * A clock that never runs backward, so that windows are evenly spaced on it and each is one run of instants.
 *
 * - The local dial waits while local time repeats, so a day can have 25 hours.
 * - A dial with a cycle, such as an hour, only keeps step with local time within that cycle, by skipping ahead. So a
 *   repeated hour is two hours.
 */
export class Dial {
  readonly stretches: readonly Stretch[];
  /** Times come in runs, so the stretch that was used last is tried first. */
  private recent = 0;

  constructor(zone: Zone, cycle: number) {
    this.stretches = stretchesOf(zone, cycle);
  }

  shiftAt(second: number): number {
    return this.stretches[this.bySince(second)].shift;
  }

  read(second: number): number {
    const { shift, reached } = this.stretches[this.bySince(second)];
    return Math.max(second + shift, reached - 1);
  }

  /** The first instant at which it shows this reading or a later one. */
  firstAt(reading: number): number {
    const { since, shift } = this.stretches[this.byReached(reading)];
    return Math.max(reading - shift, since);
  }

  /** The offset that a local time is read with: for one that is repeated or skipped, the offset before the change. */
  offsetFor(reading: number): number {
    const index = this.byReached(reading);
    const { since, shift } = this.stretches[index];
    return reading - shift >= since || index === 0 ? shift : this.stretches[index - 1].shift;
  }

  private bySince(second: number): number {
    const { stretches, recent } = this;
    const holds =
      stretches[recent].since <= second && (recent + 1 === stretches.length || stretches[recent + 1].since > second);
    return holds ? recent : this.search('since', second);
  }

  private byReached(reading: number): number {
    const { stretches, recent } = this;
    const holds =
      stretches[recent].reached <= reading &&
      (recent + 1 === stretches.length || stretches[recent + 1].reached > reading);
    return holds ? recent : this.search('reached', reading);
  }

  private search(edge: 'since' | 'reached', limit: number): number {
    let [low, high] = [0, this.stretches.length - 1];
    while (low < high) {
      const middle = (low + high + 1) >>> 1;
      if (this.stretches[middle][edge] <= limit) low = middle;
      else high = middle - 1;
    }
    return (this.recent = low);
  }
}

const dials = new WeakMap<Zone, Map<number, Dial>>();

export function dialOf(zone: Zone, cycle = LOCAL): Dial {
  let known = dials.get(zone);
  if (!known) dials.set(zone, (known = new Map()));
  let dial = known.get(cycle);
  if (!dial) known.set(cycle, (dial = new Dial(zone, cycle)));
  return dial;
}

/** As ISO 8601 has it. Only the local mean times of old have seconds. */
export function offsetText(offset: number): string {
  const clock = new Date(Math.abs(offset) * 1000).toISOString().slice(11, offset % 60 === 0 ? 16 : 19);
  return `${offset < 0 ? '-' : '+'}${clock}`;
}

/** A row for each stretch of each dial in use. */
export const ZONE_TABLE = '_precomputing_zone';

/** No dial is this far behind UTC, so the bound only lets SQLite seek. */
const MOST_BEHIND = 86_400;

const lastStretchSql = (value: string, cycle: number, condition: string): string =>
  `(SELECT ${value} FROM ${ZONE_TABLE}\n  WHERE cycle = ${cycle} AND ${condition} ORDER BY since DESC LIMIT 1)`;

/** The methods of `Dial`, in SQL. */
export const DIAL_SQL = {
  read: (cycle: number, second: string): string =>
    lastStretchSql(`max(${second} + shift, reached - 1)`, cycle, `since <= ${second}`),
  firstAt: (cycle: number, reading: string): string =>
    lastStretchSql(
      `max(${reading} - shift, since)`,
      cycle,
      `since <= ${reading} + ${MOST_BEHIND} AND reached <= ${reading}`,
    ),
  offsetFor: (reading: string): string =>
    lastStretchSql(
      'shift',
      LOCAL,
      `since <= ${reading} + ${MOST_BEHIND} AND max(reached, since + shift) <= ${reading}`,
    ),
  /** A local time as `strftime` prints it, and then perhaps its offset. */
  text: (format: string, second: string, withOffset: boolean): string =>
    lastStretchSql(
      `strftime('${format}', ${second} + shift, 'unixepoch')${withOffset ? ' || label' : ''}`,
      LOCAL,
      `since <= ${second}`,
    ),
};
