// What a SELECT over tables adds to the syntax.
import type { Expression, Name, Select, SelectItem } from './syntax.ts';

export interface Join {
  readonly isLeft: boolean;
  readonly source: Select['source'];
  readonly on: Expression;
}

export interface TableSelect extends Select {
  /** A `*` may be that of one table. */
  readonly items: readonly (SelectItem & { readonly table?: Name })[];
  readonly joins: readonly Join[];
}
