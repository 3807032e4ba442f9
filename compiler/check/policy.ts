import { Mistake } from '../../grammar/diagnostics.ts';
import type { Declaration } from '../../grammar/syntax.ts';
import type { Answer, Named, Policy } from '../policy.ts';
import { checkAnswer } from './answer.ts';
import { Fields } from './fields.ts';
import { fingerprintOf } from './fingerprint.ts';
import { findNamed, Namespace, resolveName } from './names.ts';
import { checkStream, linesOf } from './stream.ts';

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

/** Throws a `Mistake`. */
export function checkPolicy(declarations: readonly Declaration[], text: string): Policy {
  const streamDeclarations = declarations.filter((declaration) => declaration.kind === 'stream');
  const answerDeclarations = declarations.filter((declaration) => declaration.kind === 'answer');
  limit(streamDeclarations, MAX_STREAMS, 'streams');
  limit(answerDeclarations, MAX_ANSWERS, 'answers');
  if (streamDeclarations.length === 0) {
    const span = answerDeclarations[0]?.stream.span ?? { start: 0, end: 0 };
    throw new Mistake(
      'a policy needs a stream',
      span,
      'for example: stream trades { key symbol  value price  rollup 1m keep 30d }',
    );
  }

  const streamNames = new Namespace();
  const scopes = streamDeclarations.map((declaration) => {
    const fields = new Fields(linesOf(declaration, 'field'), declaration.where);
    const stream = { ...checkStream(declaration, fields), answers: [] as Answer[] };
    checkNotReserved(stream, /^(_|(sqlite|precomputing)(_|$))/i);
    streamNames.claim(stream.name, 'an earlier stream', stream.span);
    return { name: stream.name, span: stream.span, stream, fields };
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
  return { text, fingerprint: fingerprintOf(declarations), streams: scopes.map(({ stream }) => stream) };
}
