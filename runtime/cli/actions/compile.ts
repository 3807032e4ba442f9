import type { CompileArguments } from '../commands/compile.ts';
import { printText } from '../output/print.ts';
import { readPolicy } from '../policy-file.ts';

export async function run({ policy, distill }: CompileArguments): Promise<void> {
  const compiled = readPolicy(policy);
  await printText(`${(distill ? compiled.distill : compiled.sql).trimEnd()}\n`);
}
