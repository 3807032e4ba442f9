// From a request's bytes to batches, such that input which fails as a whole gives none.
import type { Events } from '../../engine/events.ts';
import { Failure } from '../../errors.ts';
import { recordText, unpacker, type Batch } from '../../input/batch.ts';
import { ONE_AT_A_TIME, type Memory } from '../../input/builder.ts';
import { Byte, CR, findLineEnd, LF } from '../../input/bytes.ts';
import { excerpt } from '../../input/faults.ts';
import { JsonLines, SAMPLED_RECORDS, type JsonState } from '../../input/json/lines.ts';
import type { ReadPlan } from '../../input/plan.ts';
import { Reader } from '../../input/reader.ts';
import { ResidentReader } from '../../input/resident.ts';
import { TIME_NAMES } from '../../input/times.ts';
import { HOPELESS_RECORDS } from '../../load/tally.ts';
import { CONTINUES } from '../../logs/plan.ts';
import { firstSign } from '../../input/json/document.ts';
import { nextTurn } from './turns.ts';

export type Take = (batch: Batch, events: Events[]) => void;

/** After so many bytes, other requests get a turn. */
const PIECE_BYTES = 256 * 1024;
const LARGE_BUFFER_BYTES = 32 * 1024;

/** An earlier time may be a date that looks like an epoch number. */
const PLAIN_TIMES_FROM = Date.UTC(1980, 0) * 1000;

class NotPlain {}

/** Parses the requests of one plan. */
export class Parser {
  private resident: ResidentReader | undefined;
  /** Allocating would cost a short request more than all the rest, so those take turns with the same memory. */
  private readonly memory = recycled();
  private lastTurn: Promise<unknown> = Promise.resolve();

  constructor(readonly plan: ReadPlan) {}

  async parse(bytes: Uint8Array, take: Take): Promise<void> {
    const { logs, format } = this.plan;
    if (bytes.length > PIECE_BYTES) await nextTurn();
    try {
      if (!logs && format !== 'csv' && bytes[firstSign(bytes)] === Byte.OpenObject)
        return await this.parsePlain(bytes, take);
    } catch (error) {
      if (!(error instanceof NotPlain)) throw error;
    }
    if (bytes.length > PIECE_BYTES) return this.parseAnew(bytes, take, () => ONE_AT_A_TIME);
    const turn = this.lastTurn.then(() => this.parseAnew(bytes, take, this.memory));
    this.lastTurn = turn.catch(() => {});
    return turn;
  }

  /** JSON lines share one reader, whose generated code stays hot. It starts settled, so no request changes how another is read. */
  private async parsePlain(bytes: Uint8Array, take: Take): Promise<void> {
    const { plan } = this;
    const reader = (this.resident ??= new ResidentReader(
      plan,
      (reading) => new JsonLines(reading, settledState(plan)),
    ));
    let isFirst = true;
    const checked: Take = (batch, events) => {
      if (isFirst && !startsPlainly(plan, batch)) throw new NotPlain();
      isFirst = false;
      take(batch, events);
    };
    for (let from = bytes[0] > Byte.OpenObject ? 3 : 0, line = 1; ; await nextTurn()) {
      let to = findLineEnd(bytes, Math.min(from + PIECE_BYTES, bytes.length), bytes.length) + 1;
      if (bytes[to - 1] === CR && bytes[to] === LF) to++;
      line = reader.read(bytes.subarray(from, to), { offset: from, line }, checked);
      if ((from = to) >= bytes.length) return;
    }
  }

  /** A reader can give up halfway, so what does not fit in one batch is read twice: first only to see that it does not. */
  private async parseAnew(bytes: Uint8Array, take: Take, memory: () => Memory): Promise<void> {
    let first: Batch | undefined;
    let isAlone = true;
    await this.readAll(bytes, memory(), (batch) => {
      if (first) isAlone = false;
      else refuseIfHopeless((first = batch));
    });
    const unpack = unpacker();
    const give = (batch: Batch): void => take(batch, unpack(batch));
    if (!isAlone) await this.readAll(bytes, memory(), give);
    else if (first) give(first);
  }

  private async readAll(bytes: Uint8Array, memory: Memory, emit: (batch: Batch) => void): Promise<void> {
    const reader = new Reader(this.plan, {
      memory,
      emit(batch) {
        // The body is known to be whole, so its last line needs no line end.
        emit({ ...batch, unterminated: false });
        return batch.backlog ? nextTurn() : undefined;
      },
    });
    await reader.push(bytes);
    await reader.end();
  }
}

/** Each call starts handing out the same large buffers again. Readers write to those before they read them. */
function recycled(): () => Memory {
  const buffers: ArrayBuffer[] = [];
  return () => {
    let next = 0;
    const allocate = (bytes: number): ArrayBuffer => {
      if (bytes < LARGE_BUFFER_BYTES) return new ArrayBuffer(bytes);
      if (buffers[next]?.byteLength !== bytes) buffers[next] = new ArrayBuffer(bytes);
      return buffers[next++];
    };
    return { batches: 1, allocate };
  };
}

function settledState({ targets }: ReadPlan): JsonState {
  return {
    format: 'jsonl',
    timings: targets.map(({ time }) =>
      time === 'arrival'
        ? undefined
        : { paths: time.path ? [time.path] : TIME_NAMES.map((name) => [name]), order: undefined, lack: undefined },
    ),
    found: new Uint8Array(targets.flatMap(({ fields }) => fields).length).fill(1),
  };
}

/** False if a new reader might find another field for the time, learn how its dates are written, or name a missing field. */
function startsPlainly({ targets }: ReadPlan, { faults, rows }: Batch): boolean {
  const [firstFault = Infinity] = faults?.keys() ?? [];
  if (firstFault < SAMPLED_RECORDS) return false;
  return targets.some(({ fields }, target) => {
    const cells = rows.cells[target];
    const hasAll = fields.every(
      ({ role, optional }, field) => optional || role === 'field' || !Number.isNaN(cells[1 + field]),
    );
    return hasAll && cells[0] >= PLAIN_TIMES_FROM && Number.isFinite(cells[0]);
  });
}

function refuseIfHopeless(batch: Batch): void {
  const faults = [...(batch.faults ?? [])].filter(([, reason]) => reason !== CONTINUES);
  if (faults[HOPELESS_RECORDS - 1]?.[0] !== HOPELESS_RECORDS - 1) return;
  const example = excerpt(recordText(batch, 0));
  throw new Failure(
    `none of the first lines can be read, so nothing was applied; line ${batch.rows.lines[0]}: ${faults[0][1]}: ${example}`,
  );
}
