import type { Counts } from '../../stream/running.ts';
import type { Answers } from './answers.ts';
import { rowsOf, type Findings, type StreamRow } from './rows.ts';

export interface QueryReport extends Counts, Findings {
  /** Whether silence is moving the watermark. */
  readonly idle: boolean;
  /** Windows that were let go because nobody iterated. */
  readonly skipped: number;
}

/** A windowed query that follows a stream. Iterating it gives the rows of each window as it closes. */
export class ContinuousQuery<Row = StreamRow> implements AsyncIterable<Row[]> {
  /** Use `Stream.continuous`. */
  constructor(
    private readonly answers: Answers,
    private readonly catchUp: () => void,
  ) {}

  /** The last closed window's rows. WINDOW ALL closes only at the end, so until then it gives its rows so far. */
  latest(): Row[] {
    this.catchUp();
    const { latest, query } = this.answers;
    return latest ? rowsOf(latest) : query.window === 'all' ? this.current() : [];
  }

  /** The rows so far of the window that is open. */
  current(): Row[] {
    this.catchUp();
    const window = this.answers.running.peek();
    return window ? rowsOf(window) : [];
  }

  report(): QueryReport {
    this.catchUp();
    const { running, findings, outbox } = this.answers;
    return { ...running.counts, ...findings, idle: running.isIdle, skipped: outbox.skipped };
  }

  [Symbol.asyncIterator](): AsyncIterableIterator<Row[]> {
    return this.answers.outbox.iterate(rowsOf<Row>);
  }
}
