/**
 * The bytes that are being scanned and the places of their cells, of which each thread has one set.
 *
 * V8 reads an array twice as fast where it is a constant of a function that exists once. That is why the bytes are copied
 * here, and why the loops over them are made by functions that are called once: a bundler turns the constants of a
 * module into variables. Each loop takes the arrays into constants of its own, which V8 does not lose track of. Sums in those loops are cut to 32 bits, which spares the checks for overflow.
 */
export interface Scratch {
  readonly bytes: Uint8Array;
  readonly view: DataView;
  /**
   * For each record: the place before its first byte, where each cell ends, and where the line ends. So a cell starts
   * one past the entry before its own. The cells that a short record lacks end before they start.
   */
  readonly ends: Int32Array;
}

export const SCRATCH_BYTES = 32 * 1024;
/** The loops look a little before the first byte and past the last. */
export const PADDING = 64;

const memory = new ArrayBuffer(SCRATCH_BYTES + 2 * PADDING);

export const scratch: Scratch = {
  bytes: new Uint8Array(memory),
  view: new DataView(memory),
  ends: new Int32Array(8192),
};
