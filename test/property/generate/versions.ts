// Versions of one policy, each with some of what it has, for a file to be migrated between.
import fc from 'fast-check';
import { inputsOf, type Policy, type Step, type Stream } from '../../reference/model.ts';
import { choice, oneOf, pick, subset, type Drawn } from './choices.ts';
import { inZone } from './zones.ts';

export const versionDraft = fc.record({
  ...{ fields: choice, rollups: choice, keeps: choice, quantiles: choice, answers: choice, rules: choice },
  raw: oneOf('forever', 'own', 'own', '30s', '2h', undefined),
  samples: oneOf(true, true, false),
  keepsKeys: oneOf(true, false),
  accuracy: oneOf(undefined, undefined, undefined, 5),
  zone: oneOf(undefined, undefined, undefined, undefined, undefined, 'Asia/Kolkata', 'America/New_York'),
});

type VersionDraft = Drawn<typeof versionDraft>;

/** About three in four. */
const most = <Item>(items: Item[], drawn: number): Item[] => subset(items, drawn | (drawn >> 7));

const mentions = (holder: unknown, name: string): boolean =>
  JSON.stringify(holder ?? null, (_, value) => (typeof value === 'bigint' ? 0 : value)).includes(
    `"name":${JSON.stringify(name)}`,
  );

function versionOfStream(full: Stream, draft: VersionDraft): Stream {
  const formulas = [full.where, full.fields.map(({ expr }) => expr)];
  const chosen = most(full.fields, draft.fields);
  const fields = full.fields.filter(
    (field) =>
      chosen.includes(field) ||
      field.role === 'id' ||
      (field.role === 'key' && draft.keepsKeys) ||
      mentions(formulas, field.name),
  );
  const gone = full.fields.filter((field) => !fields.includes(field)).map(({ name }) => name);
  const isThere = (name?: string) => !gone.includes(name!);
  const rollups = most(full.rollups, draft.rollups).map((rollup, at) => ({
    ...rollup,
    keep: pick([rollup.keep, rollup.keep, 'forever', rollup.window.replace('1mo', '40d')], draft.keeps >> (2 * at)),
    quantiles: most(rollup.quantiles, draft.quantiles >> at).filter(isThere),
  }));
  const canRead = (reader: unknown) => !gone.some((name) => mentions(reader, name));
  return {
    ...full,
    fields,
    rollups,
    raw: draft.raw === 'own' || full.exact?.rawUntilClosed ? full.raw : draft.raw,
    accuracyPercent: draft.accuracy ?? full.accuracyPercent,
    samples: draft.samples && rollups.some(({ window }) => window === full.samples?.window) ? full.samples : undefined,
    anomalies: most(full.anomalies, draft.rules).filter(({ value }) => isThere(value)),
    answers: subset(full.answers, draft.answers).filter(
      ({ field, by, where }) => [field, ...by].every(isThere) && canRead(where),
    ),
    queries: full.queries && subset(full.queries, draft.answers >> 8).filter(canRead),
  };
}

/** A zone would change what an exact stream refuses, so that keeps its own. */
export const versionOf = (full: Policy, draft: VersionDraft): Policy =>
  inZone(
    full.map((stream) => versionOfStream(stream, draft)),
    (full.some(({ exact }) => exact) ? undefined : draft.zone) ?? full[0].zone,
  );

/** The step with only the inputs that a version has. */
export function stepFor(version: Policy, full: Policy, step: Step): Step {
  const all = inputsOf(full[step.stream]);
  return {
    ...step,
    inputs: step.inputs && inputsOf(version[step.stream]).map((field) => step.inputs![all.indexOf(field)]),
  };
}
