import type { Rows } from './mismatch.ts';
import type { Trade } from './trades.ts';

/** Reads from a file of the trades policy what `recountMinutes` works out. */
export const MINUTES_SQL = `SELECT w, symbol, n, price_first, price_max, price_min, price_last, size_sum, notional_sum
  FROM trades_1m ORDER BY w, symbol`;

interface Candle {
  trades: number;
  open: number;
  high: number;
  low: number;
  close: number;
  volume: number;
  turnover: number;
}

/** One-minute candles of trades in time order, worked out the obvious way and with none of the compiler's code. */
export function recountMinutes(trades: Iterable<Trade>): Rows {
  const minutes = new Map<number, Map<string, Candle>>();
  for (const { ts, symbol, cents, size } of trades) {
    const start = Math.floor(ts / 60) * 60;
    const price = cents / 100;
    let candles = minutes.get(start);
    if (!candles) minutes.set(start, (candles = new Map()));
    let candle = candles.get(symbol);
    if (!candle) {
      candle = { trades: 0, open: price, high: price, low: price, close: price, volume: 0, turnover: 0 };
      candles.set(symbol, candle);
    }
    candle.trades++;
    candle.high = Math.max(candle.high, price);
    candle.low = Math.min(candle.low, price);
    candle.close = price;
    candle.volume += size;
    candle.turnover += price * size;
  }
  return [...minutes].flatMap(([start, candles]) =>
    [...candles.keys()].sort().map((symbol) => {
      const { trades, open, high, low, close, volume, turnover } = candles.get(symbol)!;
      return [start, symbol, trades, open, high, low, close, volume, turnover];
    }),
  );
}
