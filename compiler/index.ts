import { Mistake, PolicyError } from '../grammar/diagnostics.ts';
import { parsePolicy, parseQuery } from '../grammar/parse.ts';
import { checkPolicy } from './check/policy.ts';
import { checkQuery } from './check/query.ts';
import { OpenSource } from './check/source.ts';
import { checkAccuracy } from './check/stream.ts';
import type { StoredZone } from './check/zone.ts';
import { distillSql, schemaSql } from './emit-sql/schema.ts';
import type { Program, View } from './ir/program.ts';
import { lowerPolicy } from './lower/stream.ts';
import type { Layout, Policy } from './policy.ts';
import type { Query } from './query.ts';
import { UTC, type Zone } from './values/zone.ts';

export type { Query, View };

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
  readonly storedZone?: StoredZone;
  /** Those of a migrated file, by the stream's name. */
  readonly layouts?: ReadonlyMap<string, Layout>;
}

/** Turns a `Mistake` into a `PolicyError`. */
export function explained<Result>(text: string, file: string, work: () => Result): Result {
  if (typeof text !== 'string') throw new TypeError(`the ${file} must be given as a string`);
  try {
    return work();
  } catch (error) {
    throw error instanceof Mistake ? new PolicyError(error, text, file) : error;
  }
}

/** A query over events that nobody declared, to run in memory. Throws a `PolicyError`. */
export function compileQuery(text: string, zone = UTC): Query {
  const options = { text, inFile: false, accuracy: checkAccuracy(undefined), zone };
  return explained(text, 'query', () => checkQuery(parseQuery(text), new OpenSource(), options));
}

/** The policy that keeps one windowed query current under `name`. Throws a `PolicyError` that points into the query. */
export function policyOfQuery(text: string, name = 'answer', zone?: Zone): string {
  return explained(text, 'query', () => {
    const select = parseQuery(text);
    lowerPolicy(checkPolicy([{ kind: 'query', name: { text: name, span: { start: 0, end: 0 } }, select }], text));
    if (name === '' || /\p{Cc}/u.test(name))
      throw new Mistake("a view's name must be a line of text", { start: 0, end: 0 }, 'choose another name');
    const spelled = /^[a-z_]\w*$/i.test(name) ? name : `\`${name.replaceAll('`', '``')}\``;
    return `${zone ? `zone "${zone.name}"\n` : ''}precompute ${spelled} = ${text.slice(select.span.start, select.span.end)};\n`;
  });
}

/** Throws a `PolicyError`. */
export function compile(text: string, { file = 'policy', storedZone, layouts }: CompileOptions = {}): Compiled {
  return explained(text, file, () => {
    const checked = checkPolicy(parsePolicy(text), text, storedZone);
    const streams = checked.streams.map((stream) => ({ ...stream, layout: layouts?.get(stream.name) }));
    const policy = layouts ? { ...checked, streams } : checked;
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
  });
}
