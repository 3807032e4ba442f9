// What the sampled lines of an input have in common, so that code can be written to expect it.

export type Kind = 'string' | 'number' | 'object' | 'other';

export interface Member {
  readonly name: string;
  count: number;
  readonly kinds: Set<Kind>;
  /** Of its strings. -1 stands for one that may have been written with escapes. */
  readonly lengths: Set<number>;
  /** Of the objects among its values. */
  readonly shape: Shape;
}

const MAX_MEMBERS = 200;
const MAX_DEPTH = 6;

const kindOf = (value: unknown): Kind =>
  typeof value === 'string' || typeof value === 'number'
    ? (typeof value as Kind)
    : typeof value === 'object' && value !== null && !Array.isArray(value)
      ? 'object'
      : 'other';

/** The members of some objects, merged into one order that keeps each object's own as far as they agree. */
export class Shape {
  readonly members: Member[] = [];

  add(object: object, depth = 1): void {
    let next = 0;
    for (const [name, value] of Object.entries(object).slice(0, MAX_MEMBERS)) {
      let index = this.members.findIndex((member) => member.name === name);
      if (index < 0) {
        if (this.members.length === MAX_MEMBERS) continue;
        this.members.splice((index = next), 0, {
          name,
          count: 0,
          kinds: new Set(),
          lengths: new Set(),
          shape: new Shape(),
        });
      }
      const member = this.members[index];
      const kind = kindOf(value);
      member.count++;
      member.kinds.add(kind);
      if (typeof value === 'string') member.lengths.add(/^[ !#-[\]-~]*$/.test(value) ? value.length : -1);
      if (kind === 'object' && depth < MAX_DEPTH) member.shape.add(value as object, depth + 1);
      next = index + 1;
    }
  }
}

/** How the writer of a line sets its commas and colons. */
export interface Spacing {
  readonly comma: string;
  readonly colon: string;
}

export const spacingOf = (json: string): Spacing => ({
  comma: /, ?(?="[^"]*" ?:)/.exec(json)?.[0] ?? ',',
  colon: /^\{\s*"[^"]*"( ?: ?)/.exec(json)?.[1] ?? ':',
});
