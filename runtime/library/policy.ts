import { compile, type Compiled } from '../../compiler/index.ts';
import { UsageError } from '../errors.ts';

/** What a caller gave as a policy, if anything. */
export function policyOf(policy: string | Compiled | undefined): Compiled | undefined {
  if (typeof policy === 'string') return compile(policy);
  if (policy === undefined || policy?.program) return policy;
  throw new UsageError("policy must be a policy's text; read its file with the encoding 'utf8'");
}
