// The origin's private file system. A database is a plain SQLite file there, with its log beside it.
import { Failure, StoreFailure, UsageError } from '../errors.ts';
import type { Disk } from './disk.ts';

/** Chromium gives a busy worker two seconds to stop, and its files are held until it has. */
const PATIENCE_MS = 4000;
const RETRY_MS = 5;

const LOG = '-wal';

const isNamed = (error: unknown, name: string): boolean => error instanceof DOMException && error.name === name;

export function diskFailure(name: string, error: unknown): Failure {
  if (error instanceof Failure) return error;
  const cause = isNamed(error, 'QuotaExceededError')
    ? "the browser's storage for this site is full"
    : `the browser's storage failed: ${(error as Error).message}`;
  return new StoreFailure(`${name}: ${cause}`, { cause: error });
}

export function checkName(name: string): void {
  if (/[/\\]|^\.\.?$|-wal$/.test(name))
    throw new UsageError(`${name}: in a browser a file has a plain name, with no folder and no ${LOG} at its end`);
  if (!navigator.storage?.getDirectory)
    throw new Failure(`${name}: a browser keeps files only for pages from https or localhost; ":memory:" needs none`);
}

export async function hasFile(name: string): Promise<boolean> {
  checkName(name);
  try {
    await (await navigator.storage.getDirectory()).getFileHandle(name);
    return true;
  } catch (error) {
    if (isNamed(error, 'NotFoundError')) return false;
    throw diskFailure(name, error);
  }
}

/** Resolves with the release. The browser also releases it when its holder dies, and caches no page that holds one. */
function lock(name: string, signal: AbortSignal): Promise<() => void> {
  return new Promise((resolve, reject) => {
    const hold = (): Promise<void> => new Promise((release) => resolve(release));
    navigator.locks.request(`precomputing:${name}`, { signal }, hold).catch(reject);
  });
}

/** A dead worker's handles may outlast its lock by a moment. */
async function handleOf(file: FileSystemFileHandle, signal: AbortSignal): Promise<FileSystemSyncAccessHandle> {
  for (;;) {
    try {
      return await file.createSyncAccessHandle();
    } catch (error) {
      if (!isNamed(error, 'NoModificationAllowedError')) throw error;
      signal.throwIfAborted();
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
  }
}

/** Only in a dedicated worker. Makes the file if it is missing, and keeps all others off it until it is closed. */
export async function openPrivateFiles(name: string): Promise<Disk> {
  const signal = AbortSignal.timeout(PATIENCE_MS);
  const closers: (() => void)[] = [];
  const close = (): void => closers.splice(0).forEach((closer) => closer());
  try {
    closers.push(await lock(name, signal));
    const folder = await navigator.storage.getDirectory();
    const open = async (path: string): Promise<FileSystemSyncAccessHandle> => {
      const handle = await handleOf(await folder.getFileHandle(path, { create: true }), signal);
      closers.unshift(() => handle.close());
      return handle;
    };
    return { files: [await open(name), await open(name + LOG)], saved: async () => {}, close };
  } catch (error) {
    close();
    if (error !== signal.reason) throw diskFailure(name, error);
    throw new Failure(`${name}: this file is already open, perhaps in another tab or worker; close it there first`);
  }
}
