// Loads files as they grow and are rotated, until it is stopped.
import { setMaxListeners } from 'node:events';
import { fstatSync } from 'node:fs';
import { resolve } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { Failure, UsageError } from '../../errors.ts';
import { startFeed } from '../feed.ts';
import { closeInput, openInput, statInput, STDIN } from '../inputs.ts';
import type { Input, Loader } from '../loader.ts';
import { Follower, withoutHalfLine, type FollowedFile } from './follower.ts';
import { POLL_MS } from './growing-file.ts';
import { isSameFile, statOf } from './rotations.ts';

export function checkFollowable(paths: readonly string[]): void {
  if (paths.includes(STDIN))
    throw new UsageError('--follow takes files, named with --input; a pipe on stdin is read as it comes without it');
  const endless = paths.find((path) => !statInput(path).isFile());
  if (endless !== undefined) throw new UsageError(`--follow takes files, and ${endless} is not one`);
}

export async function loadFollowed(loader: Loader, given: readonly string[]): Promise<void> {
  const paths = [...new Map(given.map((path) => [resolve(path), path])).values()];
  setMaxListeners(0, loader.signal);
  const followers = paths.map((path) => new Follower(path, paths, loader.options.encoding, loader.signal));
  const age = ({ path }: Follower): number => Number(statInput(path).mtimeMs);
  for (const old of followers.filter(({ isOld }) => isOld).sort((a, b) => age(a) - age(b))) await follow(loader, old);

  const failures: unknown[] = [];
  const running: Promise<void>[] = [];
  for (const follower of followers.filter(({ isOld }) => !isOld)) {
    running.push(follow(loader, follower).catch((error: unknown) => (failures.push(error), loader.stop())));
    // The next file may have the same content, which it will know by this one's bookmark.
    do await setTimeout(POLL_MS);
    while (!follower.hasCaughtUp && !loader.stopped);
    await setTimeout(POLL_MS);
    if (loader.stopped) break;
    loader.checkpointIfDirty();
  }
  await Promise.all(running);
  if (failures.length > 0) throw failures[0];
}

async function follow(loader: Loader, follower: Follower): Promise<void> {
  const { path } = follower;
  const feed = startFeed([]);
  const stop = (): void => feed.stop();
  loader.signal.addEventListener('abort', stop);
  try {
    const wasLast = (await loader.bookmarksOf(path)).lastAtPath();
    for await (const file of follower.files(openInput(path, loader.options.encoding), wasLast)) {
      try {
        const input = await open(loader, file, follower);
        if (file.reason) loader.note(input, file.reason);
        await loader.read(input, feed, withoutHalfLine);
      } finally {
        closeInput(file.origin);
      }
    }
  } finally {
    loader.signal.removeEventListener('abort', stop);
    feed.close();
  }
}

async function open(loader: Loader, { path, origin }: FollowedFile, follower: Follower): Promise<Input> {
  for (;;) {
    const before = fstatSync(origin.fd, { bigint: true });
    const input = await loader.open(path, { ...origin, follow: undefined });
    if (input.bookmarks?.unfinished.length)
      throw new Failure(`${path}: a sorted load of it was cut short; finish that first, without --follow`);
    if (!input.bookmarks?.endsInHalfLine || follower.isOld) return { ...input, origin };
    // Only the next byte can tell whether the line that an earlier run ended on was whole.
    follower.hasCaughtUp = true;
    while (fstatSync(origin.fd, { bigint: true }).size === before.size) {
      if (loader.stopped || !isSameFile(statOf(follower.path) ?? before, before)) return { ...input, origin };
      await setTimeout(POLL_MS);
    }
  }
}
