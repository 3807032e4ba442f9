// Generated trades, the same on every run and machine: the generator uses only exactly rounded arithmetic.

export const TRADES_A_SECOND = 173;

/** Six and a half hours of trading, and the first trades of the closing second. */
export const TRADES_A_DAY = 4_048_210;

export const CSV_HEADER = 'seq,ts,symbol,price,size';

export interface Trade {
  readonly seq: number;
  /** Whole seconds. */
  readonly ts: number;
  readonly symbol: string;
  /** Whole cents, so that the price is exactly what its text says. */
  readonly cents: number;
  readonly size: number;
}

export interface Market {
  /** After each `TRADES_A_DAY` the market closes until the next morning. */
  readonly trades: number;
  readonly symbols?: number;
}

const FIRST_OPENING = Date.UTC(2025, 5, 2, 13, 30) / 1000;
const SECONDS_A_DAY = 86_400;
const SYMBOLS = ['ACME', 'BOLT', 'CRUX', 'DYNA', 'EMBR', 'FLUX', 'GRID', 'HALO'];
const SEED = 20250602;

// Fractions of the price. The drift comes to about 1.5% a day for each of eight symbols.
const DRIFT = 0.00002;
const SPREAD = 0.0001;
const JUMP = 0.01;
const JUMP_CHANCE = 1 / 20_000;

const ROUND_LOT = 100;
const ROUND_LOT_CHANCE = 0.3;

/** Marsaglia's xorshift, as a number in [0, 1). */
export function uniformFrom(seed: number): () => number {
  const state = Int32Array.of(seed);
  return () => {
    state[0] ^= state[0] << 13;
    state[0] ^= state[0] >>> 17;
    state[0] ^= state[0] << 5;
    return (state[0] >>> 0) / 2 ** 32;
  };
}

/** Each symbol's price walks at random and jumps now and then; trades land on either side of it. */
export function* generateTrades({ trades, symbols = SYMBOLS.length }: Market): Generator<Trade> {
  const uniform = uniformFrom(SEED);
  const bell = (): number => (uniform() + uniform() + uniform() - 1.5) * 2;
  const names = Array.from({ length: symbols }, (_, index) => SYMBOLS[index] ?? `S${index}`);
  const prices = Float64Array.from(names, () => 10_000 + 40_000 * uniform());
  for (let index = 0; index < trades; index++) {
    const day = Math.floor(index / TRADES_A_DAY);
    const ts = FIRST_OPENING + day * SECONDS_A_DAY + Math.floor((index % TRADES_A_DAY) / TRADES_A_SECOND);
    const symbol = Math.floor(uniform() * symbols);
    prices[symbol] *= 1 + bell() * (uniform() < JUMP_CHANCE ? JUMP : DRIFT);
    const cents = Math.round(prices[symbol] * (1 + bell() * SPREAD));
    const lots = 1 + Math.floor(uniform() * uniform() * ROUND_LOT);
    const size = uniform() < ROUND_LOT_CHANCE ? ROUND_LOT * Math.ceil(lots / 10) : lots;
    yield { seq: index + 1, ts, symbol: names[symbol], cents, size };
  }
}

const CHUNK_BYTES = 1 << 20;
const LONGEST_LINE = 128;
const [ZERO, COMMA, POINT, NEWLINE] = Buffer.from('0,.\n');

/** Writes `value` as at least `digits` digits and then `after`. Returns where the next field starts. */
function writeField(chunk: Buffer, start: number, value: number, after: number, digits = 1): number {
  let end = start + digits;
  for (let limit = 10 ** digits; limit <= value; limit *= 10) end++;
  for (let at = end - 1, rest = value; at >= start; at--) {
    const tens = Math.floor(rest / 10);
    chunk[at] = ZERO + rest - tens * 10;
    rest = tens;
  }
  chunk[end] = after;
  return end + 1;
}

/** The trades as CSV with a header. Building strings instead would take several times as long as loading them. */
export function* tradesCsv(market: Market): Generator<Buffer> {
  let chunk = Buffer.allocUnsafe(CHUNK_BYTES);
  let at = chunk.write(`${CSV_HEADER}\n`);
  for (const { seq, ts, symbol, cents, size } of generateTrades(market)) {
    if (at > CHUNK_BYTES - LONGEST_LINE) {
      yield chunk.subarray(0, at);
      chunk = Buffer.allocUnsafe(CHUNK_BYTES);
      at = 0;
    }
    at = writeField(chunk, at, seq, COMMA);
    at = writeField(chunk, at, ts, COMMA);
    for (let letter = 0; letter < symbol.length; letter++) chunk[at++] = symbol.charCodeAt(letter);
    chunk[at++] = COMMA;
    at = writeField(chunk, at, Math.floor(cents / 100), POINT);
    at = writeField(chunk, at, cents % 100, COMMA, 2);
    at = writeField(chunk, at, size, NEWLINE);
  }
  yield chunk.subarray(0, at);
}
