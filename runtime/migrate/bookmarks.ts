// An input's bookmarks are kept for each load, which is known by its streams. Without this, adding or dropping one
// would make the same command count a file again.
import { findNamed } from '../../compiler/check/names.ts';
import type { Policy } from '../../compiler/policy.ts';
import { UsageError } from '../errors.ts';
import { planReading, type ReadOptions } from '../input/plan.ts';
import { loadKey } from '../load/load-key.ts';
import type { Store } from '../store/store.ts';

/** Undefined where the policy would refuse the command. */
function keyUnder(policy: Policy, options: ReadOptions, source: string): string | undefined {
  const inputs = policy.streams.flatMap((stream) => stream.inputs);
  try {
    return loadKey(
      planReading(policy, { ...options, set: options.set!.filter(([name]) => findNamed(inputs, name)) }),
      source,
    );
  } catch (error) {
    if (error instanceof UsageError) return undefined;
    throw error;
  }
}

/** What the commands that made a load are known as under the new policy. */
function successorsOf(load: string, before: Policy, after: Policy): Set<string> {
  const { streams, set, source } = JSON.parse(load) as { streams: string[]; set: [string, string][]; source?: string };
  const commands = [undefined, streams[0]].flatMap((stream) =>
    ([undefined, 'csv'] as const).map((format) => ({
      stream,
      format,
      set: [...new Map(set)],
      seq: source !== undefined,
    })),
  );
  const made = commands.filter((options) => keyUnder(before, options, source ?? '') === load);
  return new Set(made.map((options) => keyUnder(after, options, source ?? '') ?? load).filter((key) => key !== load));
}

export function carryBookmarks(store: Store, before: Policy, after: Policy): void {
  const firstColumn = (sql: string): string[] => Array.from(store.prepare(sql).rows(), ([value]) => String(value));
  const rest = firstColumn(
    `SELECT name FROM pragma_table_info('_precomputing_inputs') WHERE name NOT IN ('id', 'load')`,
  ).join();
  const copy = store.prepare(`INSERT OR IGNORE INTO _precomputing_inputs (load, ${rest})
    SELECT ?, ${rest} FROM _precomputing_inputs WHERE load = ? ORDER BY id`);
  const copyFirstLines = store.prepare(`INSERT OR IGNORE INTO _precomputing_first_lines
    SELECT hash, copy.id FROM _precomputing_first_lines
    JOIN _precomputing_inputs AS old ON old.id = input
    JOIN _precomputing_inputs AS copy USING (head, length, crc)
    WHERE copy.load = ? AND old.load = ?`);
  for (const load of firstColumn('SELECT DISTINCT load FROM _precomputing_inputs')) {
    for (const successor of successorsOf(load, before, after)) {
      copy.run([successor, load]);
      copyFirstLines.run([successor, load]);
    }
  }
}

/** A stream that starts empty has read nothing, whatever one of its name, or in its place, had read. */
export function forgetLoads(store: Store, started: readonly string[]): void {
  store
    .prepare(
      `DELETE FROM _precomputing_inputs WHERE NOT EXISTS
        (SELECT 1 FROM json_each(load, '$.streams') WHERE value NOT IN (SELECT value FROM json_each(?)))`,
    )
    .run([JSON.stringify(started)]);
  store.exec('DELETE FROM _precomputing_first_lines WHERE input NOT IN (SELECT id FROM _precomputing_inputs)');
}
