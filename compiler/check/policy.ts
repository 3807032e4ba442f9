import { Mistake, nearest } from '../../grammar/diagnostics.ts';
import type { Declaration, QueryDeclaration, StreamDeclaration } from '../../grammar/syntax.ts';
import type { Answer, InputField, Named, Policy, Quota } from '../policy.ts';
import type { Query } from '../query.ts';
import { checkAnswer } from './answer.ts';
import { checkExactAggregates, checkExactness } from './exact.ts';
import { Fields } from './fields.ts';
import { fingerprintOf } from './fingerprint.ts';
import { checkLogFields, checkLogs, withLogFields } from './logs.ts';
import { declared, findNamed, folded, Namespace, resolveName } from './names.ts';
import { checkQuery } from './query.ts';
import { checkQuota } from './quota.ts';
import { OpenSource } from './source.ts';
import { checkStream, linesOf } from './stream.ts';
import { checkZone, type StoredZone } from './zone.ts';

const MAX_STREAMS = 256;
const MAX_ANSWERS = 1000;

function limit(declarations: readonly Declaration[], most: number, what: string): void {
  if (declarations.length <= most) return;
  throw new Mistake(
    `a policy is limited to ${most} ${what}`,
    declarations[most].name.span,
    'split it into several files',
  );
}

function checkNotReserved({ name, span }: Named, reserved: RegExp): void {
  if (reserved.test(name))
    throw new Mistake(`the name "${name}" is reserved for the file's own tables`, span, 'choose another name');
}

/** A query may read a stream that is not declared, which then has only what its queries name. */
function impliedStreams(
  queries: readonly QueryDeclaration[],
  streams: readonly StreamDeclaration[],
): StreamDeclaration[] {
  const names = new Map(queries.map(({ select }) => [folded(select.source.name.text), select.source.name]));
  for (const { name } of streams) names.delete(folded(name.text));
  return [...names.values()].map((name) => {
    const known = streams.map((stream) => stream.name.text);
    // Beside a declared stream, tailq's word for its input is a habit, and not meant to make a second one.
    const close = folded(name.text) === 'stream' ? known[0] : nearest(name.text, known);
    if (close) throw new Mistake(`unknown stream "${name.text}"`, name.span, `did you mean "${close}"?`);
    return { kind: 'stream', name, where: null, lines: [] };
  });
}

function impliedInputs({ inputs }: OpenSource, queries: readonly Query[]): InputField[] {
  const uses = queries.flatMap((query) => query.inputs);
  const columns = new Namespace();
  return inputs.map((input) => {
    columns.claim(input.name, "another field, as a file's columns ignore case", input.span, 'spell them alike');
    return { ...input, numeric: uses.every(({ name, numeric }) => name !== input.name || numeric) };
  });
}

/** Throws a `Mistake`. */
export function checkPolicy(declarations: readonly Declaration[], text: string, stored?: StoredZone): Policy {
  const zone = checkZone(
    declarations.filter((declaration) => declaration.kind === 'zone'),
    stored,
  );
  const streamDeclarations = declarations.filter((declaration) => declaration.kind === 'stream').map(withLogFields);
  const logs = checkLogs(declarations);
  const answerDeclarations = declarations.filter((declaration) => declaration.kind === 'answer');
  const queryDeclarations = declarations.filter((declaration) => declaration.kind === 'query');
  const quotaDeclarations = declarations.filter((declaration) => declaration.kind === 'quota');
  const implied = impliedStreams(queryDeclarations, streamDeclarations);
  limit([...streamDeclarations, ...implied], MAX_STREAMS, 'streams');
  limit([...answerDeclarations, ...queryDeclarations, ...quotaDeclarations], MAX_ANSWERS, 'answers');
  if (streamDeclarations.length + implied.length === 0) {
    const span = answerDeclarations[0]?.stream.span ?? { start: 0, end: 0 };
    throw new Mistake(
      'a policy needs a stream',
      span,
      'for example: stream trades { key symbol  value price  rollup 1m keep 30d }',
    );
  }

  const streamNames = new Namespace();
  const scopes = [...streamDeclarations, ...implied].map((declaration) => {
    const fields = new Fields(
      linesOf(declaration, 'field'),
      declaration.where,
      zone,
      declaration.exact ?? declaration.fromLogs,
    );
    if (declaration.fromLogs) checkLogFields(fields);
    const stream = {
      ...checkStream(declaration, fields),
      exact: checkExactness(declaration, fields),
      answers: [] as Answer[],
      quotas: [] as Quota[],
      queries: [] as (Named & Query)[],
    };
    checkNotReserved(stream, /^(_|(sqlite|precomputing)(_|$))/i);
    streamNames.claim(stream.name, 'an earlier stream', stream.span);
    return {
      name: stream.name,
      span: stream.span,
      stream,
      fields,
      open: implied.includes(declaration) ? new OpenSource() : undefined,
    };
  });

  for (const declaration of answerDeclarations) {
    const { text: name, span } = declaration.stream;
    const owner = findNamed(scopes, name) ? undefined : scopes.find(({ fields }) => findNamed(fields.all, name));
    if (owner) throw new Mistake(`"${name}" is not a stream`, span, `write ${owner.name}.${name}`);
    const { stream, fields } = resolveName(scopes, declaration.stream, 'stream');
    const answer = checkAnswer(declaration, fields, text);
    checkNotReserved(answer, /^(_|sqlite_)/i);
    stream.answers.push(answer);
  }
  for (const { name, select } of queryDeclarations) {
    const { stream, fields, open } = resolveName(scopes, select.source.name, 'stream');
    const query = {
      ...declared(name),
      ...checkQuery(select, open ?? fields, { text, inFile: true, accuracy: stream.accuracy, zone }),
    };
    checkNotReserved(query, /^(_|sqlite_)/i);
    stream.queries.push(query);
  }
  for (const declaration of quotaDeclarations) {
    const { stream, quota } = checkQuota(
      declaration,
      scopes.map((scope) => scope.stream),
    );
    checkNotReserved(quota, /^(_|sqlite(_|$))/i);
    stream.quotas.push(quota);
  }
  for (const { stream } of scopes) checkExactAggregates(stream);
  const streams = scopes.map(({ stream, open }) =>
    open ? { ...stream, inputs: impliedInputs(open, stream.queries) } : stream,
  );
  return { text, fingerprint: fingerprintOf(declarations), logs, zone, streams };
}
