// Results that SQL and JavaScript would each get wrong in their own way.
import { NINE, rows, RUNTIMES } from './file.ts';

const INPUTS = { seven: 7n, least: -(2n ** 63n), most: 2n ** 63n - 1n, odd: 2n ** 53n + 1n, absent: null };

describe.each(RUNTIMES)('%s', (_, load) => {
  function evaluate(line) {
    const fields = Object.keys(INPUTS).map((name) => `field ${name} integer`);
    const policy = `stream m { ${fields.join(' ')} field word text  ${line}  rollup 1m keep 1h  samples 1 per 1m }`;
    return rows(load(policy, [[NINE, ...Object.values(INPUTS), 'É😀ab']]), 'SELECT x FROM m_sample')[0][0];
  }

  test.each([
    ['seven / 2', 3.5],
    ['seven / 0', null],
    ['seven % 0', null],
    ['-seven % 4', -3],
    ['(seven + 0.5) % 2', 1.5],
    ['least % -1', 0],
    ['abs(least)', 2 ** 63],
    ['most + 1', 2 ** 63],
    ['odd + 2', 2n ** 53n + 3n],
    ['odd > 9007199254740992.0', 1],
    ['seven * 0.1', 7 * 0.1],
    ['round(seven / 2)', 4],
    ['round(-seven / 2)', -4],
    ['round(seven * 0 + 0.49999999999999994)', 0],
    ['CAST(seven * 1e30 AS integer)', 2n ** 63n - 1n],
    ['CAST(word AS real)', null],
    ['floor(log10(seven + 993))', 3],
    ['floor(log2(seven + 1))', 3],
    ['ln(seven - 7)', null],
    ['absent > 1 OR seven > 1', 1],
    ['absent > 1 AND seven > 1', null],
    ['seven NOT IN (1, absent)', null],
    ['greatest(seven, absent)', null],
    ['length(word)', 4],
    ["instr(word, 'a')", 3],
    ["word LIKE 'É_A%'", 1],
    ["word LIKE 'é%'", 0],
    ["substr(word, 2, 1) > '～'", 1],
  ])('%s is %s', (expression, expected) => expect(evaluate(`derive x = ${expression}`)).toBe(expected));

  test.each([
    ['lower(word)', 'É😀ab'],
    ['substr(word, -3, 2)', '😀a'],
    ["replace(word, 'a', '$&')", 'É😀$&b'],
    ["'#' || odd", '#9007199254740993'],
    ['seven > 1', '1'],
  ])('the key %s is %s', (expression, expected) => expect(evaluate(`key x = ${expression}`)).toBe(expected));
});
