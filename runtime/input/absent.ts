// What to say of a field that the input does not have.
import { pathText } from '../../compiler/check/names.ts';
import { nearest } from '../../grammar/diagnostics.ts';
import type { Path } from '../../grammar/syntax.ts';
import { excerpt } from './faults.ts';
import { spelledPath } from './paths.ts';
import type { PlannedField } from './plan.ts';

const MAX_NAMES = 2000;
const LONGEST_VALUE = 128;
const MAX_DEPTH = 8;

/** The values in a record that are not objects, with their paths. */
export function* leaves(value: unknown, path: Path = []): Generator<[Path, unknown]> {
  if (typeof value !== 'object' || value === null || Array.isArray(value) || path.length === MAX_DEPTH)
    yield [path, value];
  else for (const [name, inner] of Object.entries(value)) yield* leaves(inner, [...path, name]);
}

/** The paths of some records, to suggest one for a path that never comes. */
export class NamesSeen {
  private readonly paths = new Map<string, Path>();
  private readonly values = new Set<string>();

  add(record: object): void {
    for (const [path, value] of leaves(record)) {
      if (typeof value === 'string' && value.length <= LONGEST_VALUE && this.values.size < MAX_NAMES)
        this.values.add(value);
      if (this.paths.size === MAX_NAMES) return;
      if (path.length > 0) this.paths.set(pathText(path), path);
    }
  }

  hasValue(text: string): boolean {
    return this.values.has(text);
  }

  /** A path that ends in the same name, or else one with a similar name. */
  nearest(path: Path, except: readonly string[] = []): Path | undefined {
    const name = pathText(path);
    const names = [...this.paths.keys()];
    const close =
      names.find((seen) => seen.endsWith(`.${name}`)) ??
      nearest(
        name,
        names.filter((seen) => !except.includes(seen)),
      );
    return close === undefined ? undefined : this.paths.get(close);
  }
}

/** For a query, which names paths and declares nothing. */
export const didYouMean = (close: Path | undefined): string =>
  close ? `; did you mean ${excerpt(spelledPath(close))}?` : '';

/** For a name that was seen as a value. */
export const TEXT_HINT = '; if the text is meant, put it in single quotes';

/** Undefined where the field's absence is nothing to speak of. */
export function describeAbsent(field: PlannedField, close: Path | undefined, isValue = false): string | undefined {
  const name = pathText(field.path);
  if (field.preset !== null) return undefined;
  if (field.type === 'any') return `no line had "${name}"${isValue ? TEXT_HINT : didYouMean(close)}`;
  const lack = `no line had the ${field.role} "${name}"`;
  if (!close) return field.optional ? undefined : lack;
  const declaration = `${field.role} ${field.name} ${field.type} from ${spelledPath(close)}`;
  return `${lack}; if "${pathText(close)}" is meant, write: ${declaration}`;
}
