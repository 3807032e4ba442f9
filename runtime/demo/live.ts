// Generated trades at the pace of the wall clock.
import { setTimeout } from 'node:timers/promises';
import { Failure } from '../errors.ts';
import type { Writer } from '../http/write/writer.ts';
import { CSV_HEADER, generateTrades, TRADES_A_SECOND } from './trades.ts';

/** So that the charts are full from the start. */
const HISTORY_SECONDS = 16 * 60;
const PAUSE_MS = 250;
const MOST_AT_ONCE = 20_000;

/** Posts as a numbered sender until `signal` aborts. `onCaughtUp` is called when the history is in the file. */
export async function feedTrades(writer: Writer, signal: AbortSignal, onCaughtUp: () => unknown): Promise<void> {
  const opening = Date.now() / 1000 - HISTORY_SECONDS;
  let lines: string[] = [];
  let announce: typeof onCaughtUp | undefined = onCaughtUp;
  for (const { seq, symbol, cents, size } of generateTrades({ trades: Infinity })) {
    const time = opening + seq / TRADES_A_SECOND;
    const isAhead = time > Date.now() / 1000;
    if (isAhead || lines.length === MOST_AT_ONCE) {
      if (signal.aborted) return;
      const csv = new TextEncoder().encode([CSV_HEADER, ...lines, ''].join('\n'));
      const { status, body } = await writer.post('source=demo&seq=1', csv);
      if (status !== 200) throw new Failure(`the generated trades were not taken: ${body}`);
      lines = [];
    }
    if (isAhead) {
      await announce?.();
      announce = undefined;
      await setTimeout(PAUSE_MS);
    }
    lines.push(`${seq},${time.toFixed(3)},${symbol},${cents / 100},${size}`);
  }
}
