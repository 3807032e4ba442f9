// A shop's tables as CSV, the same on every run and machine. An order has four items on average, in no order.
import { uniformFrom } from '../runtime/demo/trades.ts';
import { generated } from './workspace.ts';

export interface Shop {
  readonly orders: number;
  /** How an item names its order: 123456, or "ORD-9F3A01C2". */
  readonly keys: 'integer' | 'text';
}

export const ITEMS_AN_ORDER = 4;

const SEED = 20250604;
const PRODUCTS = 5000;
const ROWS_A_CHUNK = 20_000;
const STATUSES = ['paid', 'paid', 'paid', 'paid', 'shipped', 'shipped', 'shipped', 'open', 'open', 'refunded'];
const REGIONS = ['north', 'south', 'east', 'west', 'central', 'overseas'];
const SEGMENTS = ['consumer', 'consumer', 'business', 'public'];
const DAYS = Array.from({ length: 365 }, (_, day) => new Date(Date.UTC(2025, 0, 1 + day)).toISOString().slice(0, 10));

function* csv(header: string, rows: number, rowOf: (id: number) => unknown[]): Generator<Buffer> {
  yield Buffer.from(`${header}\n`);
  for (let from = 0; from < rows; from += ROWS_A_CHUNK) {
    const ids = Array.from({ length: Math.min(ROWS_A_CHUNK, rows - from) }, (_, index) => from + index + 1);
    yield Buffer.from(ids.map((id) => `${rowOf(id).join()}\n`).join(''));
  }
}

/** The path of each table. */
export async function shopFiles(shop: Shop): Promise<Record<string, string>> {
  const { orders } = shop;
  const customers = orders / 10;
  const keyOf = (id: number): number | string =>
    shop.keys === 'integer'
      ? id
      : `ORD-${(Math.imul(id, 0x9e3779b1) >>> 0).toString(16).toUpperCase().padStart(8, '0')}`;
  let uniform = uniformFrom(SEED);
  const upTo = (most: number): number => 1 + Math.floor(uniform() * most);
  const oneOf = (choices: readonly string[]): string => choices[upTo(choices.length) - 1];
  const tables = {
    customers: csv('id,name,segment', customers, (id) => [id, `Customer ${id}`, oneOf(SEGMENTS)]),
    products: csv('id,name,category', PRODUCTS, (id) => [id, `Product ${id}`, `category ${upTo(25)}`]),
    orders: csv('id,customer_id,region,status,day', orders, (id) => [
      keyOf(id),
      upTo(customers),
      oneOf(REGIONS),
      oneOf(STATUSES),
      oneOf(DAYS),
    ]),
    items: csv('id,order_id,product_id,quantity,price', ITEMS_AN_ORDER * orders, (id) => [
      id,
      keyOf(upTo(orders)),
      upTo(PRODUCTS),
      upTo(9),
      (upTo(50_000) / 100).toFixed(2),
    ]),
  };
  const paths: Record<string, string> = {};
  for (const [index, [name, chunks]] of Object.entries(tables).entries()) {
    uniform = uniformFrom(SEED + index);
    paths[name] = await generated(`${name}.csv`, 'bench/shop.ts', shop, chunks);
  }
  return paths;
}
