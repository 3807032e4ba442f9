import { Byte } from '../../input/bytes.ts';
import { find, type Line, type LineFormat } from '../line.ts';

/** Nothing but `key=value` pairs. */
export class Logfmt implements LineFormat {
  readonly names = [];
  readonly pairsIn = 'line';
  readonly misfit = 'the line has no key=value pair';

  split({ bytes, from, to }: Line): boolean {
    return find(bytes, Byte.Equals, from, to) < to;
  }
}
