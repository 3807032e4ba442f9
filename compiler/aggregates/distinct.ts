// HyperLogLog, read with Ertl's improved estimator, which needs no correction for small sets.
import { powerOfTwo } from '../emit-js/support/bits.ts';
import { floorDivide, subtract } from '../ir/arithmetic.ts';
import { bitLength, hash, lowWord, WORD } from '../ir/hash.ts';
import { greater } from '../ir/logic.ts';
import type { Aggregate, CellReader } from './aggregate.ts';

const REGISTER_BITS = 13;
const REGISTERS = 2 ** REGISTER_BITS;
const GREATEST_VALUE = 33;

/** What the empty registers weigh, by their share `_empty`. Further terms vanish once one register is in use. */
const EMPTY_TERMS = Array.from({ length: REGISTER_BITS + 6 }, (_, k) => ({ power: 2 ** (k + 1), factor: 2 ** k }));
const EMPTY_WEIGHT_SQL = [
  '_empty',
  ...EMPTY_TERMS.map(({ power, factor }) => `pow(_empty, ${power}) * ${factor}`),
].join(' + ');

const ESTIMATE: CellReader = {
  sql: (from) => `(SELECT CAST(round(${REGISTERS} / ln(4) / (_filled + ${EMPTY_WEIGHT_SQL})) AS INTEGER)
  FROM (SELECT 1 - count(*) / ${REGISTERS}.0 AS _empty, total(pow(2, -_value)) / ${REGISTERS} AS _filled ${from}))`,
  js(cells) {
    const holding = new Array<number>(GREATEST_VALUE + 1).fill(0);
    cells.forEach((_, value) => holding[value]++);
    let [empty, filled] = [1, 0];
    for (let value = 1; value <= GREATEST_VALUE; value++) {
      empty -= holding[value] / REGISTERS;
      filled += (holding[value] * powerOfTwo(-value)) / REGISTERS;
    }
    const weight = EMPTY_TERMS.reduce((sum, { power, factor }) => sum + empty ** power * factor, filled + empty);
    return Math.round(REGISTERS / Math.log(4) / weight);
  },
};

export const distinct: Aggregate = {
  name: 'distinct',
  takes: 'field',
  slots: () => [],
  sketch: ({ name, value }) => ({
    name: `registers_${name}`,
    description: `the HyperLogLog registers of ${name}`,
    digest: hash(value, REGISTER_BITS),
    bytes: REGISTERS,
    cell: (digest) => floorDivide(digest, WORD),
    ofOneEvent: (digest) => subtract(GREATEST_VALUE, bitLength(lowWord(digest))),
    merge: greater,
    mergeSql: 'max',
  }),
  read: (_summary, _measure, cells) => cells(ESTIMATE, 'whole'),
  readExactly: (_summary, _measure, values) => values.distinctCount(),
};
