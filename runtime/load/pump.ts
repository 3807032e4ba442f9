import type { Batch, Place } from '../input/batch.ts';
import type { Memory } from '../input/builder.ts';
import type { Segment, SegmentSetting } from '../input/json/segments.ts';
import type { ReadPlan } from '../input/plan.ts';
import { Reader, type Helper } from '../input/reader.ts';
import { isLive, openChunks, type Origin } from './chunks.ts';
import type { Fingerprint } from './fingerprint.ts';
import type { Ends } from './joiner.ts';

/** One input to read, as plain data that can cross threads. */
export interface Job {
  readonly origin: Origin;
  readonly plan: ReadPlan;
  readonly every?: number;
  readonly resume?: Place;
  /** Saves the time that fingerprints take. */
  readonly withoutFingerprints?: boolean;
}

/** A named file's batches come with the fingerprint of its bytes up to their end. A promise holds back the next. */
export type Take = (batch: Batch, fingerprint: Fingerprint | undefined) => void | Promise<void>;

export interface Partner extends Omit<Helper, 'take'> {
  take(segment: Segment, setting: SegmentSetting, ends: Ends | undefined): void | Promise<void>;
}

/** On a live stream, a record waits this long for others to share its batch. */
const LINGER_MS = 10;

/** Feeds one input to a reader. After an abort, the whole records that have been received still come out. */
export async function pump(
  job: Job,
  take: Take,
  signal: AbortSignal,
  memory?: Memory,
  partner?: Partner,
): Promise<void> {
  const { origin, plan, every, resume } = job;
  const live = isLive(origin) || origin.follow !== undefined;
  const fingerprinter =
    origin.kind === 'named file' && !job.withoutFingerprints
      ? new (await import('./fingerprint.ts')).Fingerprinter()
      : undefined;
  let flushAt: number | undefined;
  let before: Fingerprint | undefined;
  const reader = new Reader(plan, {
    every,
    resume,
    memory,
    consumed(bytes) {
      before = fingerprinter?.value;
      fingerprinter?.add(bytes);
    },
    helper: partner && {
      ...partner,
      take(segment, setting) {
        flushAt = undefined;
        return partner.take(segment, setting, before && { before, after: fingerprinter!.value });
      },
    },
    emit(batch) {
      flushAt = undefined;
      return take(batch, fingerprinter?.value);
    },
  });

  let chunks: AsyncIterator<Uint8Array> | undefined;
  let failure: { readonly error: unknown } | undefined;
  let reserved: Uint8Array | undefined;
  const nextChunk = async (): Promise<Uint8Array | undefined> => {
    try {
      chunks ??= (await openChunks(origin, signal, () => reserved))[Symbol.asyncIterator]();
      return (await chunks.next()).value;
    } catch (error) {
      if (!signal.aborted) failure = { error };
      return undefined;
    }
  };
  try {
    for (;;) {
      const coming = nextChunk();
      while (flushAt !== undefined && !(await settlesBy(coming, flushAt))) {
        flushAt = (await reader.flush()) ? performance.now() + 2 * LINGER_MS : undefined;
      }
      const chunk = await coming;
      if (!chunk) break;
      await reader.push(chunk);
      if (live) flushAt ??= performance.now() + LINGER_MS;
      else reserved = await reader.reserve();
    }
    await (failure || signal.aborted ? reader.flush(!failure) : reader.end());
    if (failure) throw failure.error;
  } finally {
    // Not awaited: a read may be pending, which only the caller's abort will end.
    chunks?.return?.().catch(() => {});
  }
}

function settlesBy(promise: Promise<unknown>, deadline: number): Promise<boolean> | false {
  const wait = deadline - performance.now();
  if (wait <= 0) return false;
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, wait, false);
    void promise.then(() => (clearTimeout(timer), resolve(true)));
  });
}
