import { advance } from '../../read/advance.ts';
import type { AdvanceArguments } from '../commands/advance.ts';
import { note } from '../terminal.ts';
import { withFile } from '../with-file.ts';

export async function run({ file, to, stream }: AdvanceArguments): Promise<void> {
  const results = await withFile(file, 'write', (store, compiled) => advance(store, compiled, to, stream));
  for (const result of results) note(result.note);
}
