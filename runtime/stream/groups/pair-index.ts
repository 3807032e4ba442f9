import { mixKey } from '../../../compiler/emit-js/contract.ts';
import { withRoom } from './arrays.ts';

const FEWEST_BITS = 6;
const NONE = -1;

/** Finds entries, which the caller numbers, by a pair of 32-bit integers. It chains, so that removal leaves no trace. */
export class PairIndex {
  private heads = new Int32Array(2 ** FEWEST_BITS).fill(NONE);
  private shift = 32 - FEWEST_BITS;
  /** For each entry, its pair and the next entry of its chain. */
  private links = new Int32Array(3 * 2 ** FEWEST_BITS);
  private count = 0;

  firstOf(entry: number): number {
    return this.links[3 * entry];
  }

  secondOf(entry: number): number {
    return this.links[3 * entry + 1];
  }

  private chainOf(first: number, second: number): number {
    return mixKey(mixKey(0, first), second) >>> this.shift;
  }

  /** Negative where there is none. */
  find(first: number, second: number): number {
    const { links } = this;
    let entry = this.heads[this.chainOf(first, second)];
    while (entry !== NONE && (links[3 * entry] !== first || links[3 * entry + 1] !== second))
      entry = links[3 * entry + 2];
    return entry;
  }

  insert(entry: number, first: number, second: number): void {
    if (2 * ++this.count > this.heads.length) this.grow();
    const links = (this.links = withRoom(this.links, 3 * entry + 3));
    links[3 * entry] = first;
    links[3 * entry + 1] = second;
    this.link(entry);
  }

  remove(entry: number): void {
    const { heads, links } = this;
    const chain = this.chainOf(links[3 * entry], links[3 * entry + 1]);
    this.count--;
    let before = heads[chain];
    if (before === entry) {
      heads[chain] = links[3 * entry + 2];
      return;
    }
    while (links[3 * before + 2] !== entry) before = links[3 * before + 2];
    links[3 * before + 2] = links[3 * entry + 2];
  }

  private link(entry: number): void {
    const { heads, links } = this;
    const chain = this.chainOf(links[3 * entry], links[3 * entry + 1]);
    links[3 * entry + 2] = heads[chain];
    heads[chain] = entry;
  }

  private grow(): void {
    const old = this.heads;
    this.heads = new Int32Array(2 * old.length).fill(NONE);
    this.shift--;
    for (let chain = 0; chain < old.length; chain++) {
      for (let entry = old[chain], next; entry !== NONE; entry = next) {
        next = this.links[3 * entry + 2];
        this.link(entry);
      }
    }
  }
}
