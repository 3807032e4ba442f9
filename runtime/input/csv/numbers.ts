// Numbers as spreadsheets write them: with a decimal comma, or with marks between the thousands.
import { Unreadable } from '../faults.ts';

export type DecimalMark = '.' | ',';

/** 1,234 and 1.234 are each a thousand times more in one country than in the next. */
const EITHER_WAY = /^[+-]?[1-9]\d{0,2}[.,]\d{3}%?$/;
const WRITTEN_WITH: Readonly<Record<DecimalMark, RegExp>> = {
  '.': /^[+-]?(?:[1-9]\d{0,2}(?:[, '’]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3}|\d*)(?:\.\d+)?(?:e[+-]?\d+)?%?$/i,
  ',': /^[+-]?(?:[1-9]\d{0,2}(?:[. '’]\d{3})+|\d*)(?:,\d+)?(?:e[+-]?\d+)?%?$/i,
};

const tidied = (text: string): string => text.trim().replace('−', '-').replace(/\s/g, ' ').replace(/ %$/, '%');

const marksThatFit = (text: string): DecimalMark[] =>
  (['.', ','] as const).filter((mark) => WRITTEN_WITH[mark].test(text));

/** The decimal mark that these numbers show beyond doubt, if they agree on one. */
export function findDecimalMark(numbers: readonly string[]): DecimalMark | undefined {
  const shown = new Set(
    numbers.map((text) => marksThatFit(tidied(text))).flatMap((fit) => (fit.length === 1 ? fit : [])),
  );
  return shown.size === 1 ? [...shown][0] : undefined;
}

export interface Notation {
  /** What the start of the file showed. */
  readonly mark: DecimalMark | undefined;
  /** Such files come from where the comma is the decimal mark. */
  readonly semicolons: boolean;
}

/** Rewrites a number in the plain form. Other text comes back as it is. Throws `Unreadable` where it is ambiguous. */
export function plainNumber(cell: string, { mark, semicolons }: Notation, whole: boolean): string {
  if (!/\d/.test(cell)) return cell;
  const text = tidied(cell);
  const fit = marksThatFit(text);
  if (fit.length === 0) return cell;
  let chosen = fit[0];
  if (EITHER_WAY.test(text)) {
    const written = text.includes(',') ? ',' : '.';
    if (mark === undefined && (semicolons ? whole : written === ',')) {
      throw new Unreadable(
        `a number is ambiguous: "${written}" before three digits may mark decimals or thousands; ` +
          'save the file without thousands separators',
      );
    }
    chosen = mark ?? written;
  }
  return chosen === '.' ? text.replace(/[, '’]/g, '') : text.replace(/[. '’]/g, '').replace(',', '.');
}
