import { pathText } from '../../../compiler/check/names.ts';
import { jsonCell, stringCell, textPosition, UNUSABLE } from '../../../compiler/emit-js/contract.ts';
import { describeAbsent, NamesSeen } from '../absent.ts';
import { toSeq } from '../builder.ts';
import { Byte, decode, isDamaged } from '../bytes.ts';
import { NOT_UTF8, NotLoaded, Unreadable } from '../faults.ts';
import type { Format, Reading } from '../format.ts';
import { getter, type Getter } from '../paths.ts';
import { isWholeRecord } from '../plan.ts';
import { arrivalTime, TIME_NAMES } from '../times.ts';
import { findObject, MAX_NESTING, nestsTooDeep, parseObject } from './object.ts';
import { generateScanner, type Scanner } from './scanner.ts';
import { Shape, spacingOf } from './shape.ts';
import { Timing, type TimingState } from './timing.ts';
import { plainEnd } from './tokens.ts';
import { exactly, jsonOf, sourceOf, sourcesIn, type Source } from './values.ts';

/** So many records are read by the library before a scanner is written for their shape. */
export const SAMPLED_RECORDS = 40;

/** A scanner is replaced after so many surprises, and its successor after four times as many. */
const FIRST_PATIENCE = 400_000;

/** What a second reader needs to read later lines of the same input alike. */
export interface JsonState {
  readonly format: 'jsonl';
  readonly timings: readonly (TimingState | undefined)[];
  readonly found: Uint8Array;
}

const getSeq = getter(['seq']);

export class JsonLines implements Format {
  private readonly getters: readonly (readonly Getter[])[];
  private readonly timings: readonly (Timing | null)[];
  /** For each field, counting through the targets: 1 once a line has had it, or its absence has been reported. */
  private readonly found: Uint8Array;
  private readonly namesSeen = new NamesSeen();
  /** The scanner compares names as bytes, which tells apart what decoding would not. */
  private readonly isScannable: boolean;
  private scanner: Scanner | undefined;
  private patience = FIRST_PATIENCE;
  private shape = new Shape();
  private sampled = 0;
  private hadRecord = false;

  constructor(
    private readonly reading: Reading,
    state?: JsonState,
  ) {
    const { targets } = reading.plan;
    const fields = targets.flatMap((target) => target.fields);
    this.getters = targets.map((target) => target.fields.map(({ path }) => getter(path)));
    this.timings = targets.map((target, index) =>
      target.time === 'arrival' ? null : new Timing(target.time, reading.plan, state?.timings[index]),
    );
    this.found = state?.found ?? new Uint8Array(reading.builder.memory.allocate(fields.length));
    for (const [index, field] of fields.entries()) if (isWholeRecord(field)) this.found[index] = 1;
    this.isScannable = !fields.some(({ path }) => hasReplacement(path));
  }

  get state(): JsonState | undefined {
    const timings = this.timings.map((timing) => timing?.state);
    const settled = this.scanner && this.timings.every((timing, target) => !timing || timings[target]);
    return settled ? { format: 'jsonl', timings, found: this.found } : undefined;
  }

  read(): void {
    const { window, builder } = this.reading;
    // While a field has not come, a line of each batch shows which names there are instead.
    if (builder.count > 0 || !this.found.includes(0)) this.scan();
    while (builder.count < builder.limit && window.nextLine()) {
      this.readLine(window.lineEnd());
      this.scan();
    }
  }

  private scan(): void {
    const { scanner } = this;
    if (!scanner) return;
    this.reading.window.nextLine();
    scanner.scan();
    if (scanner.surprises[0] < this.patience) return;
    this.patience *= 4;
    this.scanner = undefined;
  }

  /** Reads one line the general way. */
  private readLine(end: number): void {
    const { window, builder } = this.reading;
    if (builder.refuseIfTooLong(end)) return;
    const line = decode(window.bytes, window.at, end).trim();
    if (line === '') return window.passLineEnd(end);
    try {
      if (nestsTooDeep(line)) throw new Unreadable(`JSON is limited to ${MAX_NESTING} levels of nesting`);
      const record = parseObject(line);
      if (!record) throw new Unreadable(findObject(line) < 0 ? 'the line has no JSON object' : 'the JSON is not valid');
      const json = line.slice(findObject(line));
      this.hadRecord = true;
      if (this.found.includes(0)) this.namesSeen.add(record);
      this.readRecord(record, json, end);
      builder.closeRecord(end);
      if (!this.scanner) this.sample(record, json);
    } catch (error) {
      if (!(error instanceof Unreadable)) throw error;
      builder.closeUnreadable(end, error.reason, toSeq(/"seq"\s*:\s*"?(\d+)"?\s*[,}]/.exec(line)?.[1]));
    }
  }

  private readRecord(record: object, json: string, end: number): void {
    const { plan, window, builder } = this.reading;
    const sourceAt = sourcesIn(json);
    const valueAt = (get: Getter): unknown => exactly(get(record), 'integer', sourceAt(get));
    const undamaged = (text: string): string => {
      if (isDamaged(text, window.bytes, window.at, end)) throw new Unreadable(NOT_UTF8);
      return text;
    };
    if (plan.numbered) {
      const seq = getSeq(record);
      if (seq === undefined) throw new Unreadable('the line has no "seq", which --seq needs');
      builder.setSeq(seq);
    }
    let index = 0;
    plan.targets.forEach(({ fields }, target) => {
      builder.setTime(target, this.timings[target]?.timeOf(record, valueAt, builder.notes) ?? arrivalTime());
      this.getters[target].forEach((get, field) => {
        const value = get(record);
        if (value !== undefined) this.found[index] = 1;
        index++;
        if (isWholeRecord(fields[field])) this.setWholeRecord(target, field, undamaged(json));
        else this.setField(target, field, value, sourceAt(get), undamaged);
      });
    });
  }

  private setField(
    target: number,
    field: number,
    value: unknown,
    source: Source,
    checked: (text: string) => string,
  ): void {
    const { plan, builder } = this.reading;
    const { type, preset } = plan.targets[target].fields[field];
    if (typeof value === 'string') checked(value);
    if (type === 'any' && typeof value === 'object' && value !== null)
      builder.setJson(target, field, checked(jsonOf(value, source)));
    else if (plan.isTable && type === 'text' && typeof value === 'object' && value !== null)
      builder.setField(target, field, type, checked(jsonOf(value, source)));
    else if (plan.isTable && (type === 'integer' || type === 'real') && typeof value === 'boolean')
      builder.setCell(target, field, UNUSABLE);
    else builder.setField(target, field, type, value === undefined ? preset : exactly(value, type, source));
  }

  private setWholeRecord(target: number, field: number, json: string): void {
    const { builder } = this.reading;
    builder.setCell(target, field, jsonCell(builder.texts.add(json)));
  }

  private sample(record: object, json: string): void {
    if (this.sampled++ < SAMPLED_RECORDS) this.shape.add(record);
    if (this.sampled < SAMPLED_RECORDS) return;
    const { shape, timings, found } = this;
    for (const timing of timings) timing?.settle();
    if (!this.isScannable || timings.some((timing) => timing && (!timing.chosen || timing.paths.some(hasReplacement))))
      return;
    this.scanner = generateScanner(
      this.reading,
      { shape, spacing: spacingOf(json), timings, found },
      {
        convertTime: (row, target, from, to) => this.convertTime(row, target, from, to),
        convert: (row, target, field, from, to) => this.convert(row, target, field, from, to),
      },
    );
    this.shape = new Shape();
    this.sampled = 0;
  }

  private convertTime(row: number, target: number, from: number, to: number): boolean {
    const { window, builder } = this.reading;
    const timing = this.timings[target]!;
    const text = decode(window.bytes, from, to);
    // The next scanner can read such times by itself.
    if (!timing.isKnown) this.scanner!.surprises[0] += FIRST_PATIENCE;
    builder.count = row;
    return succeeds(() =>
      builder.setTime(target, timing.read(exactly(JSON.parse(text), 'integer', sourceOf(text)), builder.notes)),
    );
  }

  /** Also remembers the bytes of a text, so that the scanner finds it by itself from now on. */
  private convert(row: number, target: number, field: number, from: number, to: number): boolean {
    const { plan, window, builder } = this.reading;
    const wanted = plan.targets[target].fields[field];
    const { type } = wanted;
    builder.count = row;
    if (from < 0) return succeeds(() => builder.setField(target, field, type, wanted.preset));
    const text = decode(window.bytes, from, to);
    if (isWholeRecord(wanted)) return succeeds(() => this.setWholeRecord(target, field, surelyUndamaged(text)));
    const isPlainString = window.bytes[from] === Byte.Quote && plainEnd(window.view, from + 1) === to - 1;
    if (isPlainString && (type === 'text' || type === 'any') && !text.includes('\uFFFD')) {
      const position = builder.texts.add(text.slice(1, -1));
      if (wanted.role !== 'id') builder.texts.remember(window.view, from, to, position);
      builder.setCell(target, field, type === 'text' ? position : stringCell(position));
      return true;
    }
    const value: unknown = JSON.parse(text);
    if (!succeeds(() => this.setField(target, field, value, sourceOf(text), surelyUndamaged))) return false;
    const cell = builder.cellAt(target, field);
    if (Number.isFinite(cell) && (type === 'text' || (type === 'any' && typeof value !== 'number')))
      builder.texts.remember(window.view, from, to, type === 'text' ? cell : textPosition(cell));
    return true;
  }

  notes(last: boolean): string[] {
    if (!this.hadRecord) return [];
    const fields = this.reading.plan.targets.flatMap((target) => target.fields);
    const notes = fields.flatMap((field, index) => {
      if (this.found[index] === 1) return [];
      // One letter turns ms into ts, but a stream's field is not its time.
      const close = this.namesSeen.nearest(field.path, field.type === 'any' ? [] : TIME_NAMES);
      // It was on lines that could not be read, or it was null.
      if (close && pathText(close) === pathText(field.path)) return [];
      // A live query would show nothing but NULLs until it is stopped, so a likely slip is named at once.
      const isValue = this.namesSeen.hasValue(pathText(field.path));
      if (!last && !((close || isValue) && field.type === 'any')) return [];
      this.found[index] = 1;
      const note = describeAbsent(field, close, isValue);
      return note === undefined ? [] : last ? note : `so far, ${note}`;
    });
    return [...new Set(notes)];
  }
}

const hasReplacement = (path: readonly unknown[]): boolean => path.join().toWellFormed().includes('\uFFFD');

function surelyUndamaged(text: string): string {
  if (text.includes('\uFFFD')) throw new Unreadable(NOT_UTF8);
  return text;
}

function succeeds(attempt: () => void): boolean {
  try {
    attempt();
    return true;
  } catch (error) {
    if (error instanceof Unreadable || error instanceof NotLoaded) return false;
    throw error;
  }
}
