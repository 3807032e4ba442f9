import { Mistake, PolicyError } from '../grammar/diagnostics.ts';
import { parsePolicy } from '../grammar/parse.ts';
import { checkPolicy } from './check/policy.ts';
import { distillSql, schemaSql } from './emit-sql/schema.ts';
import type { Program, View } from './ir/program.ts';
import { lowerPolicy } from './lower/stream.ts';
import type { Policy } from './policy.ts';

export type { View };

export interface Compiled {
  /** The schema: run it on a SQLite database, and INSERTs keep the answers current. */
  readonly sql: string;
  /** Only the statements that delete what has expired. */
  readonly distill: string;
  readonly policy: Policy;
  /** The names that users read. */
  readonly views: readonly View[];
  readonly program: Program;
}

export interface CompileOptions {
  /** What an error calls the policy. */
  readonly file?: string;
}

/** Throws a `PolicyError`. */
export function compile(text: string, { file = 'policy' }: CompileOptions = {}): Compiled {
  try {
    const policy = checkPolicy(parsePolicy(text), text);
    const program = lowerPolicy(policy);
    let sql: string | undefined;
    return {
      policy,
      program,
      views: program.streams.flatMap(({ views }) => views),
      // Printed on demand: a file that exists has no need of it.
      get sql() {
        return (sql ??= schemaSql(policy, program));
      },
      get distill() {
        return distillSql(program);
      },
    };
  } catch (error) {
    throw error instanceof Mistake ? new PolicyError(error, text, file) : error;
  }
}
