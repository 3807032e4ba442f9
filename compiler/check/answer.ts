import { Mistake, suggest } from '../../grammar/diagnostics.ts';
import type { AnswerDeclaration, Name } from '../../grammar/syntax.ts';
import type { Aggregate } from '../aggregates/aggregate.ts';
import { AGGREGATE_SYNONYMS, aggregateNamed, AGGREGATES } from '../aggregates/index.ts';
import type { Answer, Field, Period } from '../policy.ts';
import { PERIODS } from '../rules/grid.ts';
import type { Fields } from './fields.ts';
import { meaningOf } from './fingerprint.ts';
import { declared, fieldInRole, findNamed, resolveName } from './names.ts';

function checkAggregate({ text, span }: Name): Aggregate {
  const word = text.toLowerCase();
  const aggregate = aggregateNamed(word);
  if (aggregate) return aggregate;
  throw new Mistake(
    `unknown function "${text}"`,
    span,
    suggest(
      AGGREGATE_SYNONYMS.get(word) ?? word,
      AGGREGATES.map(({ name }) => name),
    ),
  );
}

function checkField({ field, stream }: AnswerDeclaration, aggregate: Aggregate, all: readonly Field[]): Field | null {
  if (field)
    return aggregate.takes === 'number'
      ? fieldInRole(all, field, 'value', `${aggregate.name}() needs a value`)
      : resolveName(all, field, 'field');
  if (aggregate.takes === 'events') return null;
  const example = all.find(({ role }) => role === 'value')?.name ?? 'VALUE';
  throw new Mistake(
    `${aggregate.name}() needs a value of the stream`,
    stream.span,
    `for example: ${aggregate.name}(${stream.text}.${example})`,
  );
}

const isPeriod = (word: string): word is Period => Object.hasOwn(PERIODS, word);

function checkKey(name: Name, all: readonly Field[]): Field {
  if (isPeriod(name.text.toLowerCase()) && !findNamed(all, name.text))
    throw new Mistake(`"${name.text}" is a period, but "by" takes keys`, name.span, `write: per ${name.text}`);
  return fieldInRole(all, name, 'key', '"by" takes keys');
}

export function checkPeriod({ text, span }: Name, all: readonly Field[]): Period {
  const word = text.toLowerCase();
  if (isPeriod(word)) return word;
  if (findNamed(all, text)) throw new Mistake(`"${text}" is not a period`, span, `write: by ${text}`);
  const hint = `choose from ${Object.keys(PERIODS).join(', ')}; other lengths are rollups`;
  throw new Mistake(`unknown period "${text}"`, span, suggest(word, Object.keys(PERIODS), hint));
}

export function checkAnswer(declaration: AnswerDeclaration, fields: Fields, source: string): Answer {
  const { where, per } = declaration;
  const aggregate = checkAggregate(declaration.aggregate);
  const field = checkField(declaration, aggregate, fields.all);
  const by = (declaration.by ?? []).map((name, index, names) => {
    const key = checkKey(name, fields.all);
    const isRepeat = names.slice(0, index).some(({ text }) => findNamed([key], text));
    if (isRepeat) throw new Mistake(`"${key.name}" is given twice`, name.span, 'remove one of them');
    return key;
  });
  const period = per ? checkPeriod(per, fields.all) : null;
  const filter = where ? source.slice(where.span.start, where.span.end) : null;
  const definition = [
    `${aggregate.name}(${declaration.stream.text}${field ? `.${field.name}` : ''})`,
    filter && `where ${filter.replace(/\s+/g, ' ')}`,
    by.length > 0 && `by ${by.map(({ name }) => name).join(', ')}`,
    period && `per ${period}`,
  ];
  return {
    ...declared(declaration.name),
    definition: definition.filter(Boolean).join(' '),
    aggregate,
    field,
    where: where ? { condition: fields.checker().condition(where), identity: meaningOf(where) } : null,
    by,
    period,
  };
}
