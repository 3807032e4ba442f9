// Asks the server, and keeps each panel's data current without crowding out other readers.
import { decode } from '../model.ts';

export type Query = readonly (readonly [name: string, value: string | number | undefined])[];

const TIMEOUT_MS = 40_000;
/** A panel rests for this many times as long as its read took. */
const REST = 4;
/** Some writes leave the file's version as it was, such as a new limit. */
const STALE_MS = 15_000;

/** The server has answered, but not with the data. */
export class Refused extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

export const session = {
  /** It lasts as long as the tab. */
  get token(): string | null {
    return sessionStorage.getItem('token');
  },
  set token(token: string | null) {
    if (token === null) sessionStorage.removeItem('token');
    else sessionStorage.setItem('token', token);
  },
};

export const parametersOf = (query: Query): URLSearchParams =>
  new URLSearchParams(query.flatMap(([name, value]) => (value === undefined ? [] : [[name, String(value)]])));

export const pathOf = (panel: string, query: Query = []): string => `v1/dashboard/${panel}?${parametersOf(query)}`;

export async function ask<Data>(path: string, timeout = TIMEOUT_MS): Promise<Data> {
  const { token } = session;
  const headers: HeadersInit = token === null ? {} : { Authorization: `Bearer ${token}` };
  const reply = await fetch(path, { headers, signal: AbortSignal.timeout(timeout) });
  const text = await reply.text();
  if (reply.ok) return decode(text) as Data;
  const isOurs = reply.headers.get('Content-Type') === 'application/json';
  throw new Refused(reply.status, (isOurs && (decode(text) as { error?: string }).error) || `status ${reply.status}`);
}

/** Runs one read at a time. */
export class Lane {
  private last: Promise<unknown> = Promise.resolve();

  run(work: () => Promise<void>): Promise<unknown> {
    return (this.last = this.last.then(work).catch(reportError));
  }
}

export interface Watcher<Data> {
  /** Where the data is now. Without a path, there is nothing to read yet. */
  path(): string | undefined;
  show(data: Data): void;
  fail(message: string): void;
  /** Says that what is shown is not what was asked for last. */
  readonly element: HTMLElement;
}

export class Feed<Data> {
  private read: { path?: string; version?: string; ended: number; took: number } = { ended: 0, took: 0 };
  private version = '';
  private isQueued = false;

  constructor(
    private readonly lane: Lane,
    private readonly watcher: Watcher<Data>,
  ) {}

  /** Reads at once if the path has changed, and after a rest if the file has. */
  refresh(version = this.version): void {
    this.version = version;
    const { watcher, read } = this;
    const path = watcher.path();
    const rested = performance.now() - read.ended;
    const isDue =
      rested >= REST * read.took && (version !== read.version || rested >= STALE_MS + REST * REST * read.took);
    watcher.element.ariaBusy = String(path !== read.path);
    if (this.isQueued || (path === read.path && !isDue)) return;
    this.isQueued = true;
    void this.lane
      .run(() => this.fetch().finally(() => (this.isQueued = false)))
      .then(() => {
        if (watcher.element.isConnected && watcher.path() !== this.read.path) this.refresh();
      });
  }

  private async fetch(): Promise<void> {
    const { watcher, version } = this;
    const [path, started] = [watcher.path(), performance.now()];
    const isWanted = (): boolean => watcher.element.isConnected && path === watcher.path();
    if (path === undefined) this.read = { ...this.read, path };
    if (path === undefined || !isWanted()) return;
    const outcome = await ask<Data>(path).then(
      (data) => ({ data }),
      (error: Error) => ({ error }),
    );
    if (!isWanted()) return;
    const [ended, isNew] = [performance.now(), path !== this.read.path];
    this.read = { path, version: 'data' in outcome ? version : undefined, ended, took: ended - started };
    watcher.element.ariaBusy = 'false';
    if ('data' in outcome) watcher.show(outcome.data);
    else if (outcome.error instanceof Refused) watcher.fail(outcome.error.message);
    // Otherwise what is shown is only old, as the page says.
    else if (isNew) watcher.fail('the server cannot be reached');
  }
}
