import { pathText, sameName } from '../../compiler/check/names.ts';
import type { Logs } from '../../compiler/logs.ts';
import type { FieldType, InputField, Policy, Stream } from '../../compiler/policy.ts';
import { UTC, type Zone } from '../../compiler/values/zone.ts';
import { suggest } from '../../grammar/diagnostics.ts';
import type { Path } from '../../grammar/syntax.ts';
import { encodeCell, UNUSABLE } from '../engine/events.ts';
import { UsageError } from '../errors.ts';
import { withMessages } from '../logs/plan.ts';
import type { Guess } from './csv/inferred.ts';
import { parsePath } from './paths.ts';

export interface ReadOptions {
  /** Without it, every stream is offered each event. */
  readonly stream?: string;
  /** By default, log lines for a policy with `logs`, and otherwise recognised from the input. */
  readonly format?: 'csv' | 'jsonl' | 'lines';
  /** Each event brings its sender's sequence number. */
  readonly seq?: boolean;
  /** The names of the columns of CSV that has no header. */
  readonly columns?: readonly string[];
  /** Values of fields that the input lacks. */
  readonly set?: readonly (readonly [name: string, value: string])[];
  /** The path of the time, or `arrival` for the wall clock. */
  readonly time?: string;
}

export interface PlannedField extends Wanted {
  readonly preset: string | number | null;
  /** For a column of a CSV table. */
  readonly guess?: Guess;
}

export interface TimeSource {
  /** Null leaves the reader to find the time. */
  readonly path: Path | null;
  readonly format: string | null;
  /** For times without an offset. */
  readonly zone: Zone;
  /** Where a user would state the format. */
  readonly formatIn: 'policy' | 'option';
  /** A well-formed time past the last year is read as the last moment, for a guard against bad clocks to deal with. */
  readonly saturates: boolean;
  /** A time that is absent or unreadable is MISSING, and no fault. */
  readonly optional: boolean;
  /** Even so, the times are used, so a first one that would be misread as an epoch number is a failure. */
  readonly matters?: boolean;
}

/** A stream that the reader fills cells for. */
export interface Target {
  readonly name: string;
  /** Its place among the policy's streams. */
  readonly index: number;
  readonly time: 'arrival' | TimeSource;
  readonly fields: readonly PlannedField[];
}

/** What a reader needs to know, as plain data that can cross threads. */
export interface ReadPlan {
  readonly targets: readonly Target[];
  readonly format: 'csv' | 'jsonl' | null;
  /** Set where the input is log lines. The last target is then their messages. */
  readonly logs?: Logs;
  readonly numbered: boolean;
  readonly columns: readonly string[] | null;
  /** Whether a policy declares the fields, in an order and with types. A query only names paths. */
  readonly declared: boolean;
  /** The input is read as a table: it is finite, all its columns count, and its rows are not stamped with a time. */
  readonly isTable?: boolean;
}

export interface FieldOptions extends Pick<ReadOptions, 'format' | 'columns' | 'time' | 'set'> {
  /** A record without a time is an event all the same. */
  readonly timeOptional?: boolean;
  /** As after `format` in a policy. Messages call it --time-format. */
  readonly timeFormat?: string;
  readonly zone?: Zone;
}

export type Wanted = Omit<InputField, 'span'>;

/** The input of `SELECT *`. Its cell is the record as the text of one JSON object, whatever the format. */
export const WHOLE_RECORD: Wanted = {
  name: '*',
  role: 'field',
  type: 'any',
  required: false,
  optional: true,
  path: [],
};

export const isWholeRecord = ({ path }: Wanted): boolean => path.length === 0;

export const hasOptionalTime = ({ time }: Target): boolean => time !== 'arrival' && time.optional;

/** All times of one input are in one zone. */
export const zoneOf = ({ targets }: ReadPlan): Zone =>
  targets.flatMap(({ time }) => (time === 'arrival' ? [] : [time.zone]))[0] ?? UTC;

export const cellsPerEvent = (target: Target): number => 1 + target.fields.length;

/** An exact stream refuses late events, so finite input that is out of order would lose some. Numbers fix the order. */
export const needsTimeOrder = ({ targets, numbered }: ReadPlan, { streams }: Policy): boolean =>
  !numbered && targets.some(({ index }) => streams[index].exact);

export function planReading(policy: Policy, options: ReadOptions): ReadPlan {
  const logs = logsToRead(policy, options);
  const streams = chooseStreams(policy, options.stream, logs !== undefined);
  const presets = options.set ?? [];
  for (const [name, value] of presets) checkPreset(streams, name, value, presets);
  const plan = {
    targets: streams.map((stream) => ({
      name: stream.name,
      index: policy.streams.indexOf(stream),
      time: timeOf(options.time, {
        path: null,
        format: null,
        ...stream.time,
        zone: policy.zone,
        formatIn: 'policy',
        saturates: false,
        optional: false,
      }),
      fields: stream.inputs.map((input) => planned(input, presets.find(([given]) => sameName(given, input.name))?.[1])),
    })),
    ...formatOf(options),
    numbered: options.seq ?? false,
    declared: streams.every(({ inputs }) => inputs.every(({ type }) => type !== 'any')),
  };
  return logs ? withMessages(plan, logs) : plan;
}

function logsToRead(policy: Policy, { stream, format, columns }: ReadOptions): Logs | undefined {
  const takesLines = stream === undefined ? policy.logs !== null : findStream(policy, stream).fromLogs;
  if (format !== 'lines') return takesLines && !format && !columns ? policy.logs! : undefined;
  if (takesLines) return policy.logs!;
  throw new UsageError(
    policy.logs
      ? `the stream "${stream}" is not "from logs", so it takes no log lines`
      : 'log lines need a policy with a "logs" block, such as: logs { format syslog }',
  );
}

/** A plan with one target, whose cells follow `inputs`. */
export function planFields(inputs: readonly Wanted[], options: FieldOptions = {}): ReadPlan {
  const time = timeOf(options.time, {
    path: null,
    format: options.timeFormat ?? null,
    zone: options.zone ?? UTC,
    formatIn: 'option',
    saturates: true,
    optional: options.timeOptional ?? false,
  });
  const fields = inputs.map((input) => {
    const value = options.set?.findLast(([name]) => sameName(name, pathText(input.path)))?.[1];
    return planned(input, value === undefined || isWholeRecord(input) ? undefined : plainValue(value));
  });
  const target = { name: 'stream', index: 0, time, fields };
  return { targets: [target], ...formatOf(options), numbered: false, declared: false };
}

/** Text is a number where that loses nothing of its spelling. */
export const plainValue = (text: string): string | number =>
  /^-?[\d.]{1,15}$/.test(text) && String(Number(text)) === text ? Number(text) : text;

function planned(
  { name, role, type, required, optional, path, numeric }: Wanted,
  preset?: string | number,
): PlannedField {
  return { name, role, type, required, optional: optional || type === 'any', path, numeric, preset: preset ?? null };
}

function formatOf({ format, columns }: ReadOptions): Pick<ReadPlan, 'format' | 'columns'> {
  if (columns && format && format !== 'csv')
    throw new UsageError(`--columns is for CSV, not ${format === 'jsonl' ? 'JSON' : 'log'} lines`);
  return { format: format === 'lines' ? null : (format ?? (columns ? 'csv' : null)), columns: columns ?? null };
}

export function findStream({ streams }: Policy, name: string): Stream {
  const stream = streams.find((candidate) => sameName(candidate.name, name));
  if (stream) return stream;
  const names = streams.map((candidate) => candidate.name);
  throw new UsageError(`the policy has no stream "${name}"; ${suggest(name, names)}`);
}

function chooseStreams(policy: Policy, name: string | undefined, readsLines: boolean): readonly Stream[] {
  if (name !== undefined) return [findStream(policy, name)];
  const ofKind = policy.streams.filter(({ fromLogs }) => fromLogs === readsLines);
  // A log stream picks its lines by their fields too, so it needs no `where`.
  if (readsLines) return ofKind;
  const streams = ofKind.length > 0 ? ofKind : policy.streams;
  const unfiltered = streams.find(({ where }) => where === null);
  if (streams.length === 1 || !unfiltered) return streams;
  throw new UsageError(
    `the policy has several streams, and "${unfiltered.name}" has no "where" to pick its events; ` +
      `add one, or name the stream with --stream (${streams.map((stream) => stream.name).join(', ')})`,
  );
}

function timeOf(option: string | undefined, source: TimeSource): Target['time'] {
  return option === 'arrival' ? option : option === undefined ? source : { ...source, path: parsePath(option) };
}

function isUsable(type: FieldType, value: string): boolean {
  const events = { cells: new Float64Array(1), texts: [], wide: new Map() };
  encodeCell(events, 0, type, value);
  return events.cells[0] !== UNUSABLE;
}

function checkPreset(streams: readonly Stream[], name: string, value: string, all: ReadOptions['set'] = []): void {
  const inputs = streams.flatMap((stream) => stream.inputs);
  const fields = inputs.filter((field) => sameName(field.name, name));
  if (fields.length === 0) {
    const names = [...new Set(inputs.map((field) => field.name))];
    throw new UsageError(`--set ${name}: the policy has no such field; ${suggest(name, names) ?? 'it has none'}`);
  }
  if (fields.some(({ role }) => role === 'id'))
    throw new UsageError(`--set ${name}: this is the id, so every event but the first would be a repeat`);
  if (all.filter(([other]) => sameName(other, name)).length > 1) throw new UsageError(`--set ${name} is given twice`);
  const misfit = fields.find(({ type }) => !isUsable(type, value));
  if (misfit) throw new UsageError(`--set ${name}: "${value}" does not fit its type, ${misfit.type}`);
}
