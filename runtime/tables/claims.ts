// A running program's temporary files in the log. Each says whose it is, so that vacuum can tell it from a leftover.
import type { Folder } from './folder.ts';
import { LOG } from './log.ts';

/** A `commit` is the draft of one, and `vacuum` says that one is running. */
type Purpose = 'commit' | 'vacuum';

export interface Claim {
  readonly purpose: Purpose;
  readonly path: string;
  /** The data file that its owner may write. */
  readonly part: string;
}

const CLAIM_NAME = /^\.(commit|vacuum)-([\da-f]{32})-([\w-]+)\.tmp$/;

/** Where nothing else tells, a file that has not changed for so long has no writer. */
export const ABANDONED_AFTER_MS = 24 * 60 * 60 * 1000;

const partName = (id: string): string => `part-${id}.jsonl`;
export const PART_NAMES = /part-[\da-f]{32}\.jsonl/g;

/** Makes a claim for the time of `work`. */
export async function withClaim<T>(
  folder: Folder,
  purpose: Purpose,
  work: (claim: Claim) => T | Promise<T>,
): Promise<T> {
  const id = crypto.randomUUID().replaceAll('-', '');
  const claim = { purpose, path: `${LOG}/.${purpose}-${id}-${folder.owner}.tmp`, part: partName(id) };
  folder.create(claim.path).close();
  try {
    return await work(claim);
  } finally {
    folder.remove(claim.path);
  }
}

export function listClaims(folder: Folder): (Claim & { readonly abandoned: boolean })[] {
  return folder.list(LOG).flatMap((name) => {
    const [, purpose, id, owner] = CLAIM_NAME.exec(name) ?? [];
    if (!purpose) return [];
    const claim = { purpose: purpose as Purpose, path: `${LOG}/${name}`, part: partName(id) };
    const isFresh = (path: string): boolean => Date.now() - (folder.stat(path)?.modified ?? 0) < ABANDONED_AFTER_MS;
    return { ...claim, abandoned: !(folder.isRunning(owner) ?? [claim.path, claim.part].some(isFresh)) };
  });
}
