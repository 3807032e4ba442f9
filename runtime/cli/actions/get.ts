import { read } from '../../read/read.ts';
import type { GetArguments } from '../commands/get.ts';
import { printRows } from '../output/print.ts';
import { withFile } from '../with-file.ts';

export function run({ file, what, ...format }: GetArguments): Promise<void> {
  return withFile(file, 'read', (store, compiled) => printRows(read(store, compiled, what), format));
}
