import { read } from '../../read/read.ts';
import { NOTHING_DECLARED } from '../../read/relations.ts';
import { storedPolicy } from '../../store/schema.ts';
import { isSpill } from '../../stream/spill/tables.ts';
import type { GetArguments } from '../commands/get.ts';
import { printRows } from '../output/print.ts';
import { withStore } from '../with-file.ts';

export function run({ file, what, ...format }: GetArguments): Promise<void> {
  return withStore(file, 'read', (store) => {
    const declared = isSpill(store) ? NOTHING_DECLARED : storedPolicy(store);
    return printRows(read(store, declared, what), format);
  });
}
