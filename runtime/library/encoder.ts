import { pathText } from '../../compiler/check/names.ts';
import type { Stream } from '../../compiler/policy.ts';
import { toTime } from '../../compiler/values/time.ts';
import type { Path } from '../../grammar/syntax.ts';
import { encodeCell, UNUSABLE, type Events } from '../engine/events.ts';
import { Unreadable } from '../input/faults.ts';
import { getter } from '../input/paths.ts';
import { MAX_CHARACTERS, MAX_TEXTS } from '../input/texts.ts';
import { arrivalTime, TimeReader } from '../input/times.ts';

type Getter = (event: object) => unknown;

/** A field is given under its own name, as in an INSERT, or else where the policy's `from` says. */
function fieldGetter(name: string, path: Path): Getter {
  // A class's getters count, but what every object inherits, such as `constructor`, does not.
  const byName: Getter =
    name in Object.prototype ? getter([name]) : (event) => (event as Record<string, unknown>)[name];
  const byPath = getter(path);
  return pathText(path) === name && path.length === 1 ? byName : (event) => byName(event) ?? byPath(event);
}

/** `ts` takes what an INSERT takes. The field that `time from` names is in its `format`, if it has one. */
function timeGetter({ time, zone }: Stream): (event: object) => number {
  const get = fieldGetter('ts', time?.path ?? ['ts']);
  const formatted = time?.format
    ? { get: getter(time.path), reader: new TimeReader(time.format, { zone }) }
    : undefined;
  return (event) => {
    const value = get(event);
    if (value === undefined || value === null) return arrivalTime();
    if (!formatted || value !== formatted.get(event)) return toTime(value, zone) ?? UNUSABLE;
    try {
      return formatted.reader.read(value);
    } catch (error) {
      if (error instanceof Unreadable) return UNUSABLE;
      throw error;
    }
  };
}

/** Turns one stream's event objects into cells, one event at a time. */
export class EventEncoder {
  private events: Events;
  private readonly numbers = new Map<string, number>();
  private characters = 0;
  private readonly getTime: (event: object) => number;
  private readonly getters: readonly Getter[];

  constructor(private readonly stream: Stream) {
    this.events = { cells: new Float64Array(1 + stream.inputs.length), texts: [], wide: new Map() };
    this.getTime = timeGetter(stream);
    this.getters = stream.inputs.map(({ name, path }) => fieldGetter(name, path));
  }

  /** The result is good until the next call. */
  encode(event: object): Events {
    if (this.events.texts.length >= MAX_TEXTS || this.characters >= MAX_CHARACTERS) {
      this.events = { ...this.events, texts: [] };
      this.numbers.clear();
      this.characters = 0;
    }
    const { events, getters } = this;
    events.cells[0] = this.getTime(event);
    for (let index = 0; index < getters.length; index++) {
      const { type, role } = this.stream.inputs[index];
      const value = getters[index](event);
      if (type === 'text' && typeof value === 'string')
        events.cells[1 + index] = this.numbers.get(value) ?? this.addText(value, 1 + index);
      else if (role === 'id' && typeof value === 'number' && !Number.isSafeInteger(value))
        events.cells[1 + index] = UNUSABLE;
      else encodeCell(events, 1 + index, type, value);
    }
    return events;
  }

  private addText(text: string, cell: number): number {
    encodeCell(this.events, cell, 'text', text);
    const number = this.events.cells[cell];
    if (number !== UNUSABLE) {
      this.numbers.set(text, number);
      this.characters += text.length;
    }
    return number;
  }
}

/** An event as JSON, with the numbers that JSON lacks as text. */
export function describeEvent(event: object): string {
  const spell = (_: string, value: unknown): unknown =>
    typeof value === 'bigint' || (typeof value === 'number' && !Number.isFinite(value)) ? String(value) : value;
  try {
    return JSON.stringify(event, spell) ?? '';
  } catch (error) {
    return `(not expressible as JSON: ${(error as Error).message})`;
  }
}
