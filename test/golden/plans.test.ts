// Read a changed snapshot as a user would: is it the plan that you would have chosen, and does the hint lead somewhere?
import { planLines } from '../../compiler/plan/explain.ts';
import { PolicyError } from '../../grammar/diagnostics.ts';
import type { QuerySettings } from '../../runtime/query/query.ts';
import { ask, typedTable } from '../query/support.ts';

function table(description: string, count: number, rowOf: (id: number) => Record<string, number | string>) {
  const rows = Array.from({ length: count }, (_, id) => rowOf(id));
  const types = Object.entries(rows[0]).map(([name, value]) => [name, typeof value === 'string' ? 'text' : 'integer']);
  return { ...typedTable(Object.fromEntries(types), rows), description };
}

const TABLES = {
  customers: table('customers.csv', 100, (id) => ({ id, name: `c${id}`, city: `city ${id % 20}` })),
  products: table('products.csv', 50, (id) => ({ id, name: `p${id}`, price: 1 + id })),
  orders: table('orders.csv', 1000, (id) => ({
    id,
    ts: 1e9 + id,
    customer_id: id % 100,
    status: id % 10 ? 'paid' : `code ${id}`,
  })),
  items: table('items.csv', 4000, (id) => ({ order_id: id >> 2, product_id: id % 50, quantity: 1 + (id % 7) })),
};

const STAR = `SELECT c.name, sum(i.quantity * p.price) AS total FROM items i JOIN products p ON p.id = i.product_id
  JOIN orders o ON o.id = i.order_id JOIN customers c ON c.id = o.customer_id
  WHERE c.city = 'city 3' AND i.quantity > 1 GROUP BY c.name ORDER BY total DESC LIMIT 3`;

const LEFT = 'SELECT c.name FROM customers c LEFT JOIN orders o ON o.customer_id = c.id';

const chain = (joins: number) =>
  `SELECT count(*) FROM orders t0 ${Array.from({ length: joins }, (_, at) => `JOIN orders t${at + 1} ON t${at + 1}.id = t${at}.id`).join(' ')} WHERE t${joins}.id < 10`;

const PLANS: Record<string, [string, QuerySettings?]> = {
  'a star': [STAR],
  'a star in its written order': [STAR, { reorder: false }],
  'a star without pushdown': [STAR, { pushdown: false }],
  'nested loops': ['SELECT o.id FROM orders o JOIN customers c ON c.id = o.customer_id', { nestedLoops: true }],
  'IS NULL stays above a LEFT JOIN': [`${LEFT} WHERE o.id IS NULL AND c.city = 'city 3'`],
  "a LEFT JOIN's ON goes only to its right": [`${LEFT} AND o.id < 50 AND c.id < 5`],
  'a WHERE that needs a match makes a LEFT JOIN plain': [`${LEFT} WHERE o.id < 50`],
  'OR across tables stays at the join': [
    'SELECT o.id FROM orders o JOIN customers c ON c.id = o.customer_id WHERE o.id < 5 OR c.id = 7',
  ],
  'a common value': ["SELECT id FROM orders WHERE status = 'paid'"],
  'a rare value': ["SELECT id FROM orders WHERE status = 'code 10'"],
  'both ends of a range': ['SELECT id FROM orders WHERE id >= 500 AND 520 > id'],
  'DISTINCT, a sort and an offset': ['SELECT DISTINCT city FROM customers ORDER BY city OFFSET 5'],
  'LIMIT alone': ['SELECT * FROM items LIMIT 5'],
  windows: [
    'SELECT status, count(*) AS n FROM orders GROUP BY status HAVING n > 1 WINDOW HOPPING 5m EVERY 1m ORDER BY n LIMIT 2',
  ],
  'ten tables, exhaustively': [chain(9)],
  'twelve tables, greedily': [chain(11)],
};

test.each(Object.entries(PLANS))('the plan of %s', async (_, [sql, settings]) => {
  const { plan } = await ask(sql, TABLES, { ...settings, mode: 'explain' });
  expect(planLines(plan).join('\n')).toMatchSnapshot();
});

const JOINED = 'FROM orders o JOIN customers c ON c.id = o.customer_id';

const MISTAKES: [string, QuerySettings?][] = [
  ['SELECT * FROM order'],
  ['SELECT * FROM sales'],
  ['SELECT * FROM orders.csv'],
  ["SELECT * FROM 'data/orders.csv'"],
  ['SELECT * FROM line-items'],
  ['SELECT nme FROM customers'],
  ['SELECT id FROM orders WHERE status = paid'],
  [`SELECT id ${JOINED}`],
  [`SELECT o.city ${JOINED}`],
  [`SELECT orders.id ${JOINED}`],
  [`SELECT x.* ${JOINED}`],
  [`SELECT cty, count(*) ${JOINED} GROUP BY city`],
  [`SELECT c.name, count(*) ${JOINED} GROUP BY city`],
  [`SELECT DISTINCT city ${JOINED} ORDER BY o.id`],
  ['SELECT * FROM orders JOIN orders ON id = id'],
  ['SELECT * FROM orders o JOIN customers c'],
  ['SELECT * FROM orders o JOIN customers c USING (id)'],
  ['SELECT * FROM orders o JOIN customers c ON c.id > o.id'],
  ['SELECT * FROM orders o JOIN customers c ON c.id = 1 OR c.id = o.id'],
  ['SELECT * FROM orders o JOIN items i ON i.product_id = p.id JOIN products p ON p.id = o.id'],
  ['SELECT * FROM orders o JOIN items i ON i.order_id = max(o.id)'],
  ['SELECT * FROM orders, items'],
  ['SELECT * FROM orders o RIGHT JOIN items i ON i.order_id = o.id'],
  ['SELECT * FROM orders o FULL OUTER JOIN items i ON i.order_id = o.id'],
  ['SELECT * FROM orders o LEFT items i ON i.order_id = o.id'],
  ["SELECT * FROM orders WHERE id = '5'"],
  ['SELECT count(*) FROM items WINDOW 1h'],
  ['SELECT count(*) FROM orders WINDOW 1h', { time: 'tss' }],
  ['SELECT count(*) FROM orders WINDOW 1h keep 1d'],
];

test.each(MISTAKES.map(([sql, settings]) => ({ sql, settings })))('the mistake in $sql', async ({ sql, settings }) => {
  const error = await ask(sql, TABLES, settings).catch((thrown: unknown) => thrown);
  expect(error).toBeInstanceOf(PolicyError);
  expect((error as PolicyError).message).toMatchSnapshot();
});

test('too many tables and conditions are refused', async () => {
  await expect(ask(chain(30), TABLES)).rejects.toThrow('a query is limited to 30 tables');
  await expect(ask(`SELECT id FROM orders WHERE ${'id > 0 AND '.repeat(500)} TRUE`, TABLES)).rejects.toThrow(
    '500 conditions',
  );
});
