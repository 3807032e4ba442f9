import { compile, type Compiled, policyOfQuery } from '../../../compiler/index.ts';
import { UsageError } from '../../errors.ts';
import { parseZone } from '../../zone.ts';
import type { CompileArguments } from '../commands/compile.ts';
import { printText } from '../output/print.ts';
import { readPolicy } from '../policy-file.ts';

function compileGiven({ policy, sql, name, zone }: CompileArguments): Compiled {
  if (sql !== undefined && policy === undefined)
    return compile(policyOfQuery(sql, name, zone === undefined ? undefined : parseZone('--zone', zone)));
  if (sql !== undefined || policy === undefined)
    throw new UsageError('compile takes a policy file, or else a query with --sql');
  if (name !== undefined) throw new UsageError('--name goes with --sql; a policy names its own views');
  if (zone !== undefined) throw new UsageError(`--zone goes with --sql; a policy has a line for it: zone "${zone}"`);
  if (/^\s*select\s/i.test(policy)) throw new UsageError('a query goes after --sql: compile --sql "SELECT ..."');
  return readPolicy(policy);
}

export async function run(given: CompileArguments): Promise<void> {
  const compiled = compileGiven(given);
  await printText(`${(given.distill ? compiled.distill : compiled.sql).trimEnd()}\n`);
}
