import type { ReadPlan } from '../input/plan.ts';

/** The same content counts once per load. */
export function loadKey({ targets, numbered }: ReadPlan, source: string): string {
  const presets = targets.flatMap(({ fields }) =>
    fields.flatMap(({ name, preset }) => (preset === null ? [] : [[name, preset]])),
  );
  return JSON.stringify({
    streams: targets.map(({ name }) => name),
    set: presets,
    source: numbered ? source : undefined,
  });
}
