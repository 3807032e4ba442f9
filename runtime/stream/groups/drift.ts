import { textPosition } from '../../../compiler/emit-js/contract.ts';
import { toReal } from '../../../compiler/values/number.ts';
import type { Tally } from './results.ts';

/** Counts text that came where a number was wanted. */
export function noteDrift(counts: Tally['drift'][number], cell: number, texts: readonly string[]): void {
  // Text with a NUL in it has no entry.
  const text = texts[textPosition(cell)] ?? '\0';
  if (toReal(text) !== undefined) {
    counts.converted++;
    return;
  }
  counts.rejected++;
  counts.firstRejected ??= text;
}
