// Numbers as spreadsheets write them: with a decimal comma, marks between the thousands, or as money.
import { LARGEST_REAL, parseNumber } from '../../../compiler/values/number.ts';
import { Unreadable } from '../faults.ts';

export type DecimalMark = '.' | ',';

/** 1,234 and 1.234 are each a thousand times more in one country than in the next. */
const EITHER_WAY = /^[+-]?[1-9]\d{0,2}[.,]\d{3}%?$/;
const WRITTEN_WITH: Readonly<Record<DecimalMark, RegExp>> = {
  '.': /^[+-]?(?:[1-9]\d{0,2}(?:[, '’]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3}|\d*)(?:\.\d+)?(?:e[+-]?\d+)?%?$/i,
  ',': /^[+-]?(?:[1-9]\d{0,2}(?:[. '’]\d{3})+|\d*)(?:,\d+)?(?:e[+-]?\d+)?%?$/i,
};

/** Longer text is not searched for the forms of a number. */
const LONGEST_NUMBER = 400;
const mayBeNumber = (cell: string): boolean => cell.length <= LONGEST_NUMBER && /\d/.test(cell);

const CURRENCY = /\p{Sc}/u;
const CURRENCY_BESIDE_DIGITS = /^([^\d]*?)\p{Sc} ?| ?\p{Sc}(?=[^\d]*$)/u;

/** Without a currency sign, and with an accountant's (5) or 5- as -5. */
const tidied = (text: string): string =>
  text
    .trim()
    .replace('−', '-')
    .replace(/\s/g, ' ')
    .replace(/ %$/, '%')
    .replace(CURRENCY_BESIDE_DIGITS, '$1')
    .replace(/^\((.+)\)$|^(.+)-$/, '-$1$2');

const marksThatFit = (text: string): DecimalMark[] =>
  (['.', ','] as const).filter((mark) => WRITTEN_WITH[mark].test(text));

/** The decimal marks with which a cell is a number. */
export const marksOf = (cell: string): DecimalMark[] => (mayBeNumber(cell) ? marksThatFit(tidied(cell)) : []);

export const looksLikeNumber = (cell: string): boolean => marksOf(cell).length > 0;

export const currencyOf = (cell: string): string | undefined => CURRENCY.exec(cell)?.[0];

/** Works out a file's decimal mark, from the numbers that can be read only one way, and its currency. */
export class MarkSurvey {
  private readonly shown = new Set<DecimalMark>();
  private sawAmbiguous = false;
  /** The first sign seen. */
  currency: string | undefined;

  add(cell: string): void {
    this.currency ??= currencyOf(cell);
    if (!/[.,]/.test(cell)) return;
    const fit = marksOf(cell);
    if (fit.length === 1) this.shown.add(fit[0]);
    else this.sawAmbiguous ||= fit.length > 1;
  }

  /** Undefined unless the numbers agree on one. */
  get mark(): DecimalMark | undefined {
    return this.shown.size === 1 ? [...this.shown][0] : undefined;
  }

  get inDoubt(): boolean {
    return this.sawAmbiguous && this.shown.size === 0;
  }
}

export interface Notation {
  /** What the start of the file showed. */
  readonly mark: DecimalMark | undefined;
  readonly currency: string | undefined;
  /** Such files come from where the comma is the decimal mark. */
  readonly semicolons: boolean;
}

/** Rewrites a number in the plain form. Other text comes back as it is. Throws `Unreadable` where it is ambiguous. */
export function plainNumber(cell: string, { mark, currency, semicolons }: Notation, whole: boolean): string {
  if (!mayBeNumber(cell)) return cell;
  const text = tidied(cell);
  const fit = marksThatFit(text);
  if (fit.length === 0) return cell;
  if ((currencyOf(cell) ?? currency) !== currency) {
    throw new Unreadable('a number has a currency sign that the first amounts of the file do not have');
  }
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

export const decimalMark = ({ mark, semicolons }: Notation): DecimalMark => mark ?? (semicolons ? ',' : '.');

/** A cell without a type is a number where that loses nothing of its spelling, or where it is `numeric` anyway. */
export function untypedValue(cell: string, notation: Notation, numeric: boolean): string | number | bigint | null {
  if (cell === '') return null;
  if (!mayBeNumber(cell)) return cell;
  const localised = decimalMark(notation) === ',' && /^-?[\d.]+,\d+$/.test(cell);
  const number = parseNumber(numeric || localised ? plainNumber(cell, notation, false) : cell);
  if (number === undefined || Math.abs(Number(number)) > LARGEST_REAL) return cell;
  if (numeric || localised) return number;
  const keepsDigits = typeof number === 'bigint' || Number.isSafeInteger(number) || /[.e]/.test(cell);
  return String(number) === cell && keepsDigits && !(cell.includes('.') && notation.mark === ',') ? number : cell;
}
