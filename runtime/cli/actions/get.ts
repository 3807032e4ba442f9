import { UsageError } from '../../errors.ts';
import { partialHistory, viewsNamedIn } from '../../read/coverage.ts';
import { read } from '../../read/read.ts';
import { NOTHING_DECLARED } from '../../read/relations.ts';
import { storedPolicy } from '../../store/schema.ts';
import { isSpill } from '../../stream/spill/tables.ts';
import { type GetArguments, RANGE_FLAGS } from '../commands/get.ts';
import { printRows } from '../output/print.ts';
import { splitPair } from '../pair.ts';
import { note, printable } from '../terminal.ts';
import { withStore } from '../with-file.ts';

/** A key that is given several times may have any of those values. */
function filterOf(pairs: readonly string[] = []): Record<string, string[]> {
  const values = new Map<string, string[]>();
  for (const [key, value] of pairs.map((pair) => splitPair('--where', pair)))
    values.set(key, [...(values.get(key) ?? []), value]);
  return Object.fromEntries(values);
}

export function run(given: GetArguments): Promise<void> {
  const where = filterOf(given.where);
  return withStore(given.file, 'read', async (store) => {
    if (RANGE_FLAGS.some((flag) => given[flag] !== undefined))
      return (await import('./get-range.ts')).getRange(store, storedPolicy(store), given, where);
    const repeated = Object.keys(where).find((key) => where[key].length > 1);
    if (repeated !== undefined) throw new UsageError(`--where ${repeated} is given twice, which only a range takes`);
    const compiled = isSpill(store) ? undefined : storedPolicy(store);
    const equals = Object.fromEntries(Object.entries(where).map(([key, [value]]) => [key, value]));
    const partial = compiled ? partialHistory(store, compiled, viewsNamedIn(compiled, given.what)) : [];
    await printRows(read(store, compiled ?? NOTHING_DECLARED, given.what, equals), given);
    for (const each of partial) note(printable(each.note));
  });
}
