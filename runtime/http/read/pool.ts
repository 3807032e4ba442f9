// Reads run in child processes, because only a kill stops a statement of better-sqlite3. Their end is child.ts.
import { fork, type ChildProcess } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { errorReply, type Reply } from '../refusal.ts';
import type { Reader, ReaderSetting } from './reader.ts';
import type { Asked, ReadName } from './reads.ts';

export type ToChild = readonly [name: ReadName, asked: unknown];

export const MAX_READER_BYTES = 512 * 2 ** 20;
const QUERY_SECONDS = 5;
const READ_SECONDS = 30;
const MAX_CHILDREN = 4;
const MAX_QUERIES = 2;
const MAX_WAITING = 1024;
/** A read waits this long for a child that is busy, before another is started. */
const PATIENCE_MS = 20;
const IDLE_MS = 60_000;

interface Job {
  readonly message: ToChild;
  readonly since: number;
  readonly resolve: (reply: Reply) => void;
}

interface Child {
  readonly process: ChildProcess;
  readonly gone: Promise<void>;
  job?: Job;
  timer?: NodeJS.Timeout;
}

const isQuery = (job: Job | undefined): boolean => job?.message[0] === 'query';
/** Whatever is not an answer leaves a child to those. */
const isOther = (job: Job | undefined): boolean => job !== undefined && job.message[0] !== 'answer';
const secondsFor = (job: Job): number => (isQuery(job) ? QUERY_SECONDS : READ_SECONDS);
const BUSY = errorReply(503, 'too many reads are waiting; try again');

export class ReaderPool implements Reader {
  private children: Child[] = [];
  private waiting: Job[] = [];
  private retry: NodeJS.Timeout | undefined;
  private isClosed = false;

  constructor(private readonly setting: ReaderSetting) {}

  read<Name extends ReadName>(name: Name, asked: Asked<Name>): Promise<Reply> {
    return new Promise((resolve) => {
      const job: Job = { message: [name, asked], since: performance.now(), resolve };
      const isFull = this.waiting.length >= (isQuery(job) ? MAX_WAITING / 2 : MAX_WAITING);
      if (isFull || this.isClosed) return resolve(BUSY);
      this.waiting.push(job);
      this.dispatch();
    });
  }

  async close(): Promise<void> {
    this.isClosed = true;
    for (const job of this.waiting.splice(0)) job.resolve(BUSY);
    await Promise.all(this.children.map((child) => (this.dismiss(child), child.gone)));
  }

  private dispatch(): void {
    const now = performance.now();
    this.waiting = this.waiting.filter((job) => {
      if (now - job.since > 1000 * secondsFor(job)) return job.resolve(BUSY);
      const { children } = this;
      const busyWith = (kind: typeof isQuery): number => children.filter((child) => kind(child.job)).length;
      if (isQuery(job) && busyWith(isQuery) >= MAX_QUERIES) return true;
      if (isOther(job) && busyWith(isOther) >= MAX_CHILDREN - 1) return true;
      const mayStart = children.length === 0 || (children.length < MAX_CHILDREN && now - job.since >= PATIENCE_MS);
      const child = children.find((candidate) => !candidate.job) ?? (mayStart ? this.start() : undefined);
      if (child) this.assign(child, job);
      return !child;
    });
    if (this.waiting.length > 0)
      this.retry ??= setTimeout(() => ((this.retry = undefined), this.dispatch()), PATIENCE_MS);
  }

  private start(): Child {
    const argument = JSON.stringify({ ...this.setting, parent: process.pid });
    const started = fork(fileURLToPath(new URL('./serve-reader.cjs', import.meta.url)), [argument], {
      execArgv: ['--max-semi-space-size=4'],
      stdio: ['ignore', 'ignore', 'inherit', 'ipc'],
    });
    const gone = new Promise<void>((resolve) => {
      const end = (reply: Reply): void => {
        this.children = this.children.filter((other) => other !== child);
        this.finish(child, reply);
        clearTimeout(child.timer);
        resolve();
      };
      const unable = errorReply(503, 'the process for this read has failed; try again');
      const killed = errorReply(
        422,
        `the read was stopped; it may use up to ${MAX_READER_BYTES / 2 ** 20} MiB of memory`,
      );
      started.on('error', () => (started.kill('SIGKILL'), end(unable)));
      started.on('exit', (_, signal) => end(signal === 'SIGKILL' ? killed : unable));
    });
    const child: Child = { process: started, gone };
    started.on('message', (reply: Reply) => this.finish(child, reply));
    this.children.push(child);
    return child;
  }

  private assign(child: Child, job: Job): void {
    child.job = job;
    clearTimeout(child.timer);
    child.timer = setTimeout(
      () => {
        this.dismiss(child);
        if (this.children.length === 0) this.start();
        this.finish(child, errorReply(504, `the read was stopped at its limit of ${secondsFor(job)} s`));
      },
      1000 * secondsFor(job),
    );
    child.process.send?.(job.message);
  }

  private finish(child: Child, reply: Reply): void {
    child.job?.resolve(reply);
    child.job = undefined;
    clearTimeout(child.timer);
    if (this.children.indexOf(child) > 0) child.timer = setTimeout(() => this.dismiss(child), IDLE_MS);
    this.dispatch();
  }

  private dismiss(child: Child): void {
    this.children = this.children.filter((other) => other !== child);
    if (child.job || !child.process.connected) child.process.kill('SIGKILL');
    else child.process.disconnect();
  }
}
