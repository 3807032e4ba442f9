// The generators draw plain numbers and read them as choices afterwards. A choice stays valid whatever else shrinks
// (the fields in scope, say), which chained arbitraries cannot offer. The plainest option of each list comes first.
import fc from 'fast-check';

export type Drawn<Source> = Source extends fc.Arbitrary<infer Value> ? Value : never;

export const choice = fc.noBias(fc.nat(99_999));

export const pick = <Option>(options: readonly Option[], drawn: number): Option => options[drawn % options.length];

/** The options whose bit is set. */
export const subset = <Option>(options: readonly Option[], drawn: number): Option[] =>
  options.filter((_, index) => (drawn >> index) & 1);

export const oneOf = <const Option>(...options: Option[]): fc.Arbitrary<Option> =>
  choice.map((drawn) => pick(options, drawn));

/** Present in about `percent` of draws, and shrinks to absent. */
export const sometimes = <Value>(percent: number, value: fc.Arbitrary<Value>): fc.Arbitrary<Value | undefined> =>
  fc.tuple(fc.noBias(fc.nat(99)), value).map(([drawn, present]) => (drawn >= 100 - percent ? present : undefined));

export const upTo = <Item>(maxLength: number, item: fc.Arbitrary<Item>, minLength = 0): fc.Arbitrary<Item[]> =>
  fc.noBias(fc.array(item, { minLength, maxLength, size: 'max' }));
