import type { FieldType, InputField, Policy, Stream } from '../../compiler/policy.ts';
import { suggest } from '../../grammar/diagnostics.ts';
import type { Path } from '../../grammar/syntax.ts';
import { encodeCell, UNUSABLE } from '../engine/events.ts';
import { UsageError } from '../errors.ts';
import { parsePath, sameName } from './paths.ts';

export interface ReadOptions {
  /** Without it, every stream is offered each event. */
  readonly stream?: string;
  /** Recognised from the input by default. */
  readonly format?: 'csv' | 'jsonl';
  /** Each event brings its sender's sequence number. */
  readonly seq?: boolean;
  /** The names of the columns of CSV that has no header. */
  readonly columns?: readonly string[];
  /** Values of fields that the input lacks. */
  readonly set?: readonly (readonly [name: string, value: string])[];
  /** The path of the time, or `arrival` for the wall clock. */
  readonly time?: string;
}

export interface PlannedField extends Omit<InputField, 'span'> {
  readonly preset: string | null;
}

/** A stream that the reader fills cells for. */
export interface Target {
  readonly name: string;
  /** Its place among the policy's streams. */
  readonly index: number;
  /** A null path leaves the reader to find the time. */
  readonly time: 'arrival' | { readonly path: Path | null; readonly format: string | null };
  readonly fields: readonly PlannedField[];
}

/** What a reader needs to know, as plain data that can cross threads. */
export interface ReadPlan {
  readonly targets: readonly Target[];
  readonly format: 'csv' | 'jsonl' | null;
  readonly numbered: boolean;
  readonly columns: readonly string[] | null;
}

export const cellsPerEvent = (target: Target): number => 1 + target.fields.length;

export function planReading(policy: Policy, options: ReadOptions): ReadPlan {
  const streams = chooseStreams(policy, options.stream);
  const presets = options.set ?? [];
  for (const [name, value] of presets) checkPreset(streams, name, value, presets);
  if (options.columns && options.format === 'jsonl') throw new UsageError('--columns is for CSV, not JSON lines');
  return {
    targets: streams.map((stream) => ({
      name: stream.name,
      index: policy.streams.indexOf(stream),
      time: timeOf(stream, options.time),
      fields: stream.inputs.map(({ name, role, type, required, optional, path }) => {
        const preset = presets.find(([given]) => sameName(given, name))?.[1] ?? null;
        return { name, role, type, required, optional, path, preset };
      }),
    })),
    format: options.format ?? (options.columns ? 'csv' : null),
    numbered: options.seq ?? false,
    columns: options.columns ?? null,
  };
}

export function findStream({ streams }: Policy, name: string): Stream {
  const stream = streams.find((candidate) => sameName(candidate.name, name));
  if (stream) return stream;
  const names = streams.map((candidate) => candidate.name);
  throw new UsageError(`the policy has no stream "${name}"; ${suggest(name, names)}`);
}

function chooseStreams(policy: Policy, name: string | undefined): readonly Stream[] {
  if (name !== undefined) return [findStream(policy, name)];
  const { streams } = policy;
  const unfiltered = streams.find(({ where }) => where === null);
  if (streams.length === 1 || !unfiltered) return streams;
  throw new UsageError(
    `the policy has several streams, and "${unfiltered.name}" has no "where" to pick its events; ` +
      `add one, or name the stream with --stream (${streams.map((stream) => stream.name).join(', ')})`,
  );
}

function timeOf({ time }: Stream, option: string | undefined): Target['time'] {
  if (option === 'arrival') return option;
  return { path: option === undefined ? (time?.path ?? null) : parsePath(option), format: time?.format ?? null };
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
  if (all.filter(([other]) => sameName(other, name)).length > 1) throw new UsageError(`--set ${name} is given twice`);
  const misfit = fields.find(({ type }) => !isUsable(type, value));
  if (misfit) throw new UsageError(`--set ${name}: "${value}" does not fit its type, ${misfit.type}`);
}
