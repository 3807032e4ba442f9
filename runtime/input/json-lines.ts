import { isLosslessNumber, parse as parseKeepingDigits, stringify } from 'lossless-json';
import type { FieldType } from '../../compiler/policy.ts';
import { LARGEST_REAL, parseNumber } from '../../compiler/values/number.ts';
import type { Path } from '../../grammar/syntax.ts';
import { MISSING } from '../engine/events.ts';
import { describeAbsent, leaves, NamesSeen } from './absent.ts';
import { toSeq } from './builder.ts';
import { decode, isDamaged } from './bytes.ts';
import { NOT_UTF8, Unreadable } from './faults.ts';
import type { Format, Reading } from './format.ts';
import { findObject, parseObject } from './json-object.ts';
import { flatName, getter } from './paths.ts';
import { isWholeRecord, type PlannedField, type Target } from './plan.ts';
import { arrivalTime, looksLikeTime, NO_TIME, TIME_NAMES, TimeReader } from './times.ts';

const MAX_NESTING = 256;

/** The names of so many records are kept, to suggest one for a field that never comes. */
const RECORDS_SURVEYED = 20;

/** A whole number that is not written as plain digits. */
const DRESSED_INTEGER = /\d(?:\.0+|[eE][+-]?\d+)\s*[,}\]]/;

const BEYOND_DOUBLES = /[:,[]\s*-?(?:\d{16}|[\d.]+[eE]\+?\d{3})/;

type Getter = (record: object) => unknown;

interface Wanted {
  readonly field: PlannedField;
  readonly get: Getter;
  found: boolean;
  reported: boolean;
}

interface Timing {
  readonly reader: TimeReader;
  /** Where the time may be, in order of preference. */
  readonly candidates: { readonly name: string; readonly get: Getter }[];
  /** Whether the policy or the user named the field. */
  readonly stated: boolean;
  readonly optional: boolean;
  announced: boolean;
}

const candidate = (path: Path): Timing['candidates'][number] => ({ name: flatName(path), get: getter(path) });
const getSeq = getter(['seq']);

export class JsonLines implements Format {
  private readonly wanted: Wanted[][];
  private readonly timings: (Timing | null)[];
  private readonly namesSeen = new NamesSeen();
  private records = 0;
  /** The line at hand, and its object with every number as it was written, once that has been needed. */
  private line = '';
  private exact: object | undefined;

  constructor(private readonly reading: Reading) {
    const { targets } = reading.plan;
    this.wanted = targets.map(({ fields }) =>
      fields.map((field) => ({ field, get: getter(field.path), found: isWholeRecord(field), reported: false })),
    );
    this.timings = targets.map(({ time }) =>
      time === 'arrival'
        ? null
        : {
            reader: new TimeReader(time.format, time),
            candidates: (time.path ? [time.path] : TIME_NAMES.map((name) => [name])).map(candidate),
            stated: time.path !== null,
            optional: time.optional,
            announced: time.path !== null,
          },
    );
  }

  read(): void {
    const { window, builder } = this.reading;
    while (builder.count < builder.limit && window.nextLine()) {
      const end = window.lineEnd();
      if (builder.refuseIfTooLong(end)) continue;
      this.line = decode(window.bytes, window.at, end).trim();
      this.exact = undefined;
      if (this.line === '') {
        window.passLineEnd(end);
        continue;
      }
      try {
        this.readRecord(end);
        builder.closeRecord(end);
      } catch (error) {
        if (!(error instanceof Unreadable)) throw error;
        builder.closeUnreadable(end, error.reason, toSeq(/"seq"\s*:\s*"?(\d+)"?\s*[,}]/.exec(this.line)?.[1]));
      }
    }
  }

  private readRecord(end: number): void {
    const { plan, builder } = this.reading;
    if (nestsTooDeep(this.line)) throw new Unreadable(`JSON is limited to ${MAX_NESTING} levels of nesting`);
    const record = parseObject(this.line);
    if (!record)
      throw new Unreadable(findObject(this.line) < 0 ? 'the line has no JSON object' : 'the JSON is not valid');
    if (this.records++ < RECORDS_SURVEYED) this.namesSeen.add(record);

    if (plan.numbered) {
      const seq = getSeq(record);
      if (seq === undefined) throw new Unreadable('the line has no "seq", which --seq needs');
      builder.setSeq(seq);
    }
    for (let target = 0; target < plan.targets.length; target++) {
      const timing = this.timings[target];
      builder.setTime(target, timing ? this.timeOf(record, timing, plan.targets[target]) : arrivalTime());
      const wanted = this.wanted[target];
      for (let index = 0; index < wanted.length; index++) {
        const { field, get } = wanted[index];
        if (isWholeRecord(field)) {
          builder.setJson(target, index, this.undamaged(this.line.slice(findObject(this.line)), end));
          continue;
        }
        const value = this.valueOf(record, get, field.type);
        if (value !== undefined) wanted[index].found = true;
        if (typeof value === 'string') this.undamaged(value, end);
        if (field.type === 'any' && typeof value === 'object' && value !== null)
          builder.setJson(target, index, this.undamaged(this.jsonOf(value, get), end));
        else builder.setField(target, index, field.type, value === undefined ? field.preset : value);
      }
    }
  }

  private undamaged(text: string, end: number): string {
    const { window } = this.reading;
    if (isDamaged(text, window.bytes, window.at, end)) throw new Unreadable(NOT_UTF8);
    return text;
  }

  private jsonOf(value: object, get: Getter): string {
    return (BEYOND_DOUBLES.test(this.line) && stringify(get(this.exactRecord()))) || JSON.stringify(value);
  }

  private exactRecord(): object {
    return (this.exact ??= parseKeepingDigits(this.line.slice(findObject(this.line)), null, {
      onDuplicateKey: ({ newValue }) => newValue,
    }) as object);
  }

  /** A number comes as its source text where `JSON.parse` may have lost something that the type keeps. */
  private valueOf(record: object, get: Getter, type: FieldType): unknown {
    const value = get(record);
    if (typeof value === 'boolean' && type === 'text') return String(value);
    if (typeof value !== 'number' || type === 'real') return value;
    const intact =
      type !== 'text'
        ? Math.abs(value) <= Number.MAX_SAFE_INTEGER
        : Number.isSafeInteger(value) && !Object.is(value, -0) && !DRESSED_INTEGER.test(this.line);
    if (intact) return value;
    const exact = get(this.exactRecord());
    if (!isLosslessNumber(exact)) return value;
    if (type !== 'any') return exact.value;
    const number = parseNumber(exact.value)!;
    return typeof number === 'bigint' || (/[.eE]/.test(exact.value) && Math.abs(number) <= LARGEST_REAL)
      ? number
      : exact.value;
  }

  private timeOf(record: object, timing: Timing, target: Target): number {
    try {
      return this.findTime(record, timing, target);
    } catch (error) {
      if (timing.optional && error instanceof Unreadable) return MISSING;
      throw error;
    }
  }

  private findTime(record: object, timing: Timing, target: Target): number {
    const { candidates, stated } = timing;
    for (const { name, get } of candidates) {
      const value = this.valueOf(record, get, 'integer');
      if (value === undefined || value === null) continue;
      if (!timing.announced && name !== 'ts') this.reading.builder.notes.push(`the time is taken from "${name}"`);
      timing.announced = true;
      return timing.reader.read(value);
    }
    if (stated) throw new Unreadable(`the line has no time in "${candidates[0].name}"`);
    if (timing.announced) throw new Unreadable('the line has no time');
    if (timing.optional && this.records > RECORDS_SURVEYED) return MISSING;
    const taken = new Set(['seq', ...target.fields.map(({ path }) => flatName(path))]);
    const likely = [...leaves(record)].filter(([path, value]) => !taken.has(flatName(path)) && looksLikeTime(value));
    if (likely.length !== 1) throw new Unreadable(NO_TIME);
    candidates.push(candidate(likely[0][0]));
    return this.findTime(record, timing, target);
  }

  notes(last: boolean): string[] {
    if (this.records === 0) return [];
    const notes = this.wanted.flat().flatMap((wanted) => {
      const { field, found, reported } = wanted;
      if (found || reported) return [];
      const close = this.namesSeen.nearest(field.path);
      // A live query would show nothing but NULLs until it is stopped, so a likely slip is named at once.
      if (!last && !(close && field.type === 'any')) return [];
      wanted.reported = true;
      const note = describeAbsent(field, close);
      return note === undefined ? [] : last ? note : `so far, ${note}`;
    });
    return [...new Set(notes)];
  }
}

function nestsTooDeep(line: string): boolean {
  if (line.length <= 2 * MAX_NESTING) return false;
  let depth = 0;
  let inText = false;
  for (let at = Math.max(0, findObject(line)); at < line.length; at++) {
    const character = line[at];
    if (character === '"') inText = !inText;
    else if (inText) at += character === '\\' ? 1 : 0;
    else if (character === '}' || character === ']') depth--;
    else if ((character === '{' || character === '[') && ++depth > MAX_NESTING) return true;
  }
  return false;
}
