const MOST_KEPT = 16_384;
const HASH_END = 2 ** 53;

/**
 * Counts distinct keys in bounded memory, by keeping the hashes below a limit that halves when they get too many.
 * Unlike HyperLogLog it is exact until then, and can tell that it has not seen a key.
 */
export class KeySample {
  private readonly hashes = new Set<number>();
  private limit = HASH_END;

  get count(): number {
    return this.hashes.size * (HASH_END / this.limit);
  }

  get isEstimate(): boolean {
    return this.limit < HASH_END;
  }

  add(hash: number): void {
    if (hash < this.limit && this.hashes.add(hash).size > MOST_KEPT) this.lowerTo(this.limit / 2);
  }

  mayHold(hash: number): boolean {
    return hash >= this.limit || this.hashes.has(hash);
  }

  absorb(other: KeySample): void {
    if (other.limit < this.limit) this.lowerTo(other.limit);
    for (const hash of other.hashes) this.add(hash);
  }

  private lowerTo(limit: number): void {
    this.limit = limit;
    for (const hash of this.hashes) if (hash >= limit) this.hashes.delete(hash);
  }
}

const stir = (word: number, multiplier: number): number => Math.imul(word ^ (word >>> 15), multiplier);

/** 53 bits, the same in every run. */
export function hashOf(identity: string): number {
  let [high, low] = [1, 2];
  for (let at = 0; at < identity.length; at++) {
    high = stir(high ^ identity.charCodeAt(at), 0x9e3779b1);
    low = stir(low ^ identity.charCodeAt(at), 0x85ebca6b);
  }
  return (stir(stir(high, 0x85ebca6b) + low, 0x9e3779b1) >>> 11) * 2 ** 32 + (low >>> 0);
}
