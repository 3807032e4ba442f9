// Reads files from start to end. A reader takes them in order, but skips what has come as a piece that follows on.
import { unpacker, type Batch, type Place } from '../../../input/batch.ts';
import type { FormatState } from '../../../input/format.ts';
import type { ReadPlan } from '../../../input/plan.ts';
import { Reader } from '../../../input/reader.ts';
import type { PackedTexts } from '../../table.ts';
import { readerOf, type TextFile } from './file.ts';
import { parsedOf } from './piece.ts';
import { Pieces } from './pieces.ts';

/** A batch with its texts. It is good until the next is asked for. */
export interface Parsed {
  readonly batch: Batch;
  readonly texts: readonly string[] | PackedTexts;
  /** To be added to the batch's line numbers. */
  readonly linesBefore: number;
}

type Give = (parsed: Parsed) => Promise<void>;

/** A reader gets so many bytes at a time until it knows how times are written. */
const OPENING_BYTES = 64 * 1024;

/** One scan, of one file or several that are alike. */
export class Pass {
  private pieces: Pieces | undefined;

  constructor(
    private readonly plan: ReadPlan,
    private readonly state: FormatState,
    private readonly bytesPerRow: number,
    private readonly pieceBytes?: number,
  ) {}

  /** `start` is the place of the first record. */
  read(file: TextFile, start: Place): AsyncGenerator<Parsed> {
    return pulled((give) => (file.isPlain ? this.readPlain(file, start, give) : this.readStream(file, start, give)));
  }

  close(): void {
    this.pieces?.close();
  }

  private reader(give: Give, resume?: Place): Reader {
    const unpack = unpacker();
    const emit = (batch: Batch): Promise<void> => give({ batch, texts: unpack(batch)[0].texts, linesBefore: 0 });
    return new Reader(this.plan, { state: this.state, resume, emit });
  }

  private async readStream(file: TextFile, start: Place, give: Give): Promise<void> {
    const reader = this.reader(give, start);
    for await (const chunk of await file.chunks()) await reader.push(chunk);
    await reader.end();
  }

  private async readPlain({ origin: { fd }, size }: TextFile, start: Place, give: Give): Promise<void> {
    let reader: Reader | undefined;
    /** Up to `offset`, every byte has been dealt with or given to the reader. */
    let { offset, line } = start;
    /** Tells whether a record starts at `end`. */
    const readUpTo = async (end: number): Promise<boolean> => {
      if (offset >= end) return offset === end && reader?.isAtRest !== false;
      reader ??= this.reader(give);
      if (reader.isAtRest) reader.place = { offset, line };
      for (let count = 1; offset < end && count > 0; offset += count) {
        const room = (await reader.reserve()).subarray(0, end - offset);
        await reader.push(room.subarray(0, (count = readerOf(fd)(room, offset))));
      }
      if (!reader.isAtRest) return false;
      await reader.flush();
      ({ line } = reader.place);
      return true;
    };

    let state = this.plan.targets[0].time === 'arrival' ? this.state : undefined;
    for (let end = offset + OPENING_BYTES; !this.pieces && !state && end < size; end += OPENING_BYTES) {
      await readUpTo(end);
      state = reader!.state;
    }
    this.pieces ??= state && new Pieces(this.plan, state, this.bytesPerRow, this.pieceBytes);
    for await (const [piece, slot] of this.pieces?.of(fd, offset, size) ?? []) {
      if (!(await readUpTo(piece.start))) continue;
      await give(parsedOf(piece, slot, line));
      offset = piece.batch.end.offset;
      line += piece.batch.end.line;
    }
    await readUpTo(size);
    await reader?.end();
  }
}

/** Lets a loop take what `produce` gives. Leaving the loop makes the pending `give` throw. */
async function* pulled<T>(produce: (give: (item: T) => Promise<void>) => Promise<void>): AsyncGenerator<T> {
  type Offer = { readonly item: T; readonly goOn: () => void; readonly stop: () => void };
  let receive: (offer: Offer) => void;
  const nextOffer = (): Promise<Offer> => new Promise((resolve) => (receive = resolve));
  let coming = nextOffer();
  const ending = produce((item) => new Promise((goOn, stop) => receive({ item, goOn, stop })));
  let offer: Offer | void = undefined;
  try {
    while ((offer = await Promise.race([coming, ending]))) {
      yield offer.item;
      coming = nextOffer();
      offer.goOn();
    }
  } finally {
    offer?.stop();
    await ending.catch(() => {});
  }
}
