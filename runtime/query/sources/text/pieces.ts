// Shares the ranges of a file between this thread and its helpers, and hands on their pieces in order.
import { setImmediate } from 'node:timers/promises';
import { capacityOf } from '../../../input/builder.ts';
import type { FormatState } from '../../../input/format.ts';
import type { ReadPlan } from '../../../input/plan.ts';
import { readerOf } from './file.ts';
import { helpers, MAX_HELPERS, TASKS_EACH } from './helpers.ts';
import {
  allocateRing,
  allocateSlot,
  MAX_PIECE_BYTES,
  PieceParser,
  type Piece,
  type Setting,
  type Slot,
} from './piece.ts';

/** This thread may run so many pieces ahead of a helper that is slow. */
const LEAD = 8;
/** How full a batch should be, which leaves room for rows that are shorter than those before them. */
const FILL = 0.85;

interface Task {
  readonly slot: Slot;
  readonly piece: Promise<Piece | undefined> | Piece | undefined;
  isDone: boolean;
}

let scans = 0;

export class Pieces {
  private readonly scan = scans++;
  private readonly setting: Setting;
  private readonly parser: PieceParser;
  private readonly free: Slot[] = [];
  private slots = 0;

  constructor(
    plan: ReadPlan,
    state: FormatState,
    private bytesPerRow: number,
    private readonly maxBytes = Infinity,
  ) {
    this.setting = { plan, state, ring: allocateRing(LEAD + MAX_HELPERS * TASKS_EACH) };
    this.parser = new PieceParser(this.setting);
  }

  /** A slot is used again once the next piece is asked for. There may be gaps between the pieces. */
  async *of(fd: number, start: number, end: number): AsyncGenerator<[Piece, Slot]> {
    const { setting, free } = this;
    const tasks: Task[] = [];
    let from = start;
    const canGoOn = (): boolean => from < end && tasks.length < LEAD + helpers.length * TASKS_EACH;
    const next = (): [from: number, to: number, Slot] => {
      const size = Math.min(
        MAX_PIECE_BYTES,
        this.maxBytes,
        Math.ceil(FILL * capacityOf(setting.plan) * this.bytesPerRow),
      );
      return [from, (from = Math.min(end, from + size)), free.pop() ?? allocateSlot(setting, this.slots++)];
    };
    const share = (): void => {
      for (const helper of helpers) {
        // The last pieces are quicker to parse here than to wait for.
        while (helper.hasTime && canGoOn() && end - from > MAX_PIECE_BYTES) {
          const [from, to, slot] = next();
          const task = { slot, piece: helper.parse(this.scan, setting, { fd, from, to }, slot), isDone: false };
          void task.piece.then(() => (task.isDone = true));
          tasks.push(task);
        }
      }
    };
    try {
      while (from < end || tasks.length > 0) {
        if (!tasks[0]?.isDone && canGoOn()) {
          const [from, to, slot] = next();
          const task: Task = { slot, piece: undefined, isDone: true };
          const at = tasks.push(task) - 1;
          share();
          tasks[at] = { ...task, piece: await this.parser.parse(readerOf(fd), from, to, slot) };
        } else {
          const { slot, piece: coming } = tasks.shift()!;
          const piece = await coming;
          share();
          if (piece?.batch.count) this.bytesPerRow = (piece.batch.end.offset - piece.start) / piece.batch.count;
          if (piece) yield [piece, slot];
          free.push(slot);
        }
        // Lets the helpers' answers through, and timers and signals.
        await setImmediate();
      }
    } finally {
      // The file may be closed next.
      for (const { piece } of tasks) await piece;
    }
  }

  close(): void {
    for (const helper of helpers) helper.forget(this.scan);
  }
}
