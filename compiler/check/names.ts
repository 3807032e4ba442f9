import { Mistake, suggest } from '../../grammar/diagnostics.ts';
import type { Name, Path, Span } from '../../grammar/syntax.ts';
import type { Field, Named } from '../policy.ts';

const MAX_NAME_LENGTH = 128;

/** SQLite ignores the case of ASCII letters in names, and of no others. */
export const folded = (name: string): string => name.replace(/[A-Z]+/g, (run) => run.toLowerCase());

export const sameName = (a: string, b: string): boolean => folded(a) === folded(b);

/** A path as one name, which is also how a CSV header spells it: `req.ms`, `tags[0]`. */
export const pathText = (path: Path): string =>
  path.map((part, index) => (typeof part === 'number' ? `[${part}]` : index > 0 ? `.${part}` : part)).join('');

export function declared({ text, span }: Name): Named {
  if (text.length > MAX_NAME_LENGTH)
    throw new Mistake(`a name is limited to ${MAX_NAME_LENGTH} characters`, span, 'shorten it');
  return { name: text, span };
}

export const findNamed = <T extends Named>(candidates: readonly T[], name: string): T | undefined =>
  candidates.find((candidate) => folded(candidate.name) === folded(name));

export function resolveName<T extends Named>(candidates: readonly T[], { text, span }: Name, what: string): T {
  const found = findNamed(candidates, text);
  if (found) return found;
  const hint = suggest(
    text,
    candidates.map(({ name }) => name),
  );
  throw new Mistake(`unknown ${what} "${text}"`, span, hint ?? `declare it first: ${what} ${text}`);
}

function howToGiveRole({ name, type }: Field, role: Field['role']): string {
  if (role === 'value' && type === 'text')
    return 'it holds text, and a value is a number; only count() and distinct() take text';
  if (role === 'key' && type === 'real') return `to group by ranges: key band integer = floor(${name} / 10)`;
  return `declare it as: ${role} ${name} ${type}`;
}

/** Says so where the name exists in another role. */
export function fieldInRole(all: readonly Field[], name: Name, role: Field['role'], need: string): Field {
  const other = findNamed(all, name.text);
  if (other && other.role !== role)
    throw new Mistake(
      `"${other.name}" is ${other.role === 'id' ? 'the id' : `a ${other.role}`}, but ${need}`,
      name.span,
      howToGiveRole(other, role),
    );
  return resolveName(
    all.filter((field) => field.role === role),
    name,
    role,
  );
}

/** Names that must differ, such as a file's views or a view's columns. */
export class Namespace {
  private readonly owners = new Map<string, { what: string; span?: Span }>();

  /** What has no `span` is generated, so the user can only rename the other party. */
  claim(name: string, what: string, span?: Span, hint = 'choose another name'): void {
    const owner = this.owners.get(folded(name));
    this.owners.set(folded(name), { what, span });
    if (!owner) return;
    const [place, other] = span ? [span, owner.what] : [owner.span as Span, what];
    throw new Mistake(`the name "${name}" is already taken by ${other}`, place, hint);
  }
}
