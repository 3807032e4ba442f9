import { withRoom } from '../../stream/groups/arrays.ts';

/** A condition on one text. `index` tells it from the query's others. */
export interface TextTest {
  readonly index: number;
  readonly run: (text: string | null) => boolean | null;
}

const enum Known {
  False = 1,
  True,
  Null,
}

const NOTHING_KNOWN = new Int32Array(0);

/** Texts by their position. Texts repeat, so a condition is worked out once for each. A position of NaN is NULL. */
export abstract class TextList {
  private readonly known: Int32Array[] = [];

  abstract text(position: number): string | null;

  /** The same, for a caller that does not keep it. */
  protected glimpse(position: number): string | null {
    return this.text(position);
  }

  holds(position: number, test: TextTest): boolean | null {
    if (position !== position) return test.run(null);
    const known = test.index < this.known.length ? this.known[test.index] : NOTHING_KNOWN;
    const state: Known = ((position | 0) < known.length && known[position | 0]) || this.workOut(position | 0, test);
    return state === Known.Null ? null : state === Known.True;
  }

  private workOut(position: number, { index, run }: TextTest): Known {
    while (this.known.length <= index) this.known.push(NOTHING_KNOWN);
    const truth = run(this.glimpse(position));
    this.known[index] = withRoom(this.known[index], Math.max(16, position + 1));
    return (this.known[index][position] = truth === null ? Known.Null : truth ? Known.True : Known.False);
  }
}
