// One pass of the input layer's reader over a file.
import { unpacker, type Batch, type Place } from '../../../input/batch.ts';
import type { FormatState } from '../../../input/format.ts';
import type { ReadPlan } from '../../../input/plan.ts';
import { Reader } from '../../../input/reader.ts';
import type { PackedTexts } from '../../table.ts';
import type { TextFile } from './file.ts';

/** A batch with its texts. It is good until the next is asked for. */
export interface Parsed {
  readonly batch: Batch;
  readonly texts: readonly string[] | PackedTexts;
}

export interface Pass {
  readonly file: TextFile;
  readonly plan: ReadPlan;
  readonly state?: FormatState;
  /** Of the first record. */
  readonly start?: Place;
}

export const readWhole = ({ file, plan, state, start }: Pass): AsyncGenerator<Parsed> =>
  pulled(async (give) => {
    const unpack = unpacker();
    const emit = (batch: Batch): Promise<void> => give({ batch, texts: unpack(batch)[0].texts });
    const reader = new Reader(plan, { state, resume: start, emit });
    for await (const chunk of await file.chunks()) await reader.push(chunk);
    await reader.end();
  });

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
