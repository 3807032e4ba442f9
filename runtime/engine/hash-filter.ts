/** A set of hashes in fixed memory. It may claim one that was never added, but never denies one that was. */
export class HashFilter {
  private readonly bytes: Uint8Array;
  private count = 0;

  /** It has 2 to the power of `bits` places. */
  constructor(private readonly bits: number) {
    this.bytes = new Uint8Array(2 ** bits / 8);
  }

  /** Whether it is wrong so often that it is hardly worth asking. */
  get isCrowded(): boolean {
    return this.count > 2 * this.bytes.length;
  }

  add(hash: number): void {
    const place = hash >>> (32 - this.bits);
    this.bytes[place >> 3] |= 1 << (place & 7);
    this.count++;
  }

  mayHave(hash: number): boolean {
    const place = hash >>> (32 - this.bits);
    return this.count > 0 && (this.bytes[place >> 3] & (1 << (place & 7))) !== 0;
  }
}
