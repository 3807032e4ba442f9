import { distance } from 'fastest-levenshtein';
import type { Span } from './syntax.ts';

/** Raised by a stage that knows the span of a mistake but not the text around it. */
export class Mistake extends Error {
  constructor(
    message: string,
    readonly span: Span,
    readonly hint?: string,
  ) {
    super(message);
  }
}

const EXCERPT_REACH = 80;

/** A mistake in a policy. The message holds the place, the line, a caret and a likely fix. */
export class PolicyError extends Error {
  override readonly name = 'PolicyError';
  readonly reason: string;
  readonly hint: string | undefined;
  readonly file: string;
  readonly line: number;
  readonly column: number;

  constructor({ message, span, hint }: Mistake, source: string, file: string) {
    const linesBefore = source.slice(0, span.start).split(/\r\n?|\n/);
    const before = [...linesBefore[linesBefore.length - 1]];
    const shownBefore = before.slice(-EXCERPT_REACH).join('');
    const [shownAfter] = source.slice(span.start, span.start + EXCERPT_REACH).split(/[\r\n]/);
    const carets = '^'.repeat(Math.max(1, Math.min(span.end - span.start, shownAfter.length)));
    const line = linesBefore.length;
    const gutter = ' '.repeat(String(line).length);
    const report = [
      `${file}:${line}:${before.length + 1}: ${message}`,
      `  ${line} | ${shownBefore}${shownAfter}`,
      `  ${gutter} | ${shownBefore.replace(/[^\t]/gu, ' ')}${carets}`,
      ...(hint === undefined ? [] : [`  hint: ${hint}`]),
    ];
    super(report.map((text) => text.replace(/[^\P{Cc}\t]/gu, '\uFFFD')).join('\n'));
    this.reason = message;
    this.hint = hint;
    this.file = file;
    this.line = line;
    this.column = before.length + 1;
  }
}

const sortedLetters = (word: string): string => [...word].sort().join('');

/** Two letters that changed places are one slip, though they take two edits. */
function slipsBetween(a: string, b: string): number {
  const edits = distance(a, b);
  return edits === 2 && sortedLetters(a) === sortedLetters(b) ? 1 : edits;
}

/** The candidate that `word` is most likely a slip for, if any is close enough. */
export function nearest(word: string, candidates: Iterable<string>): string | undefined {
  let best: string | undefined;
  let bestDistance = Math.max(1, Math.floor((word.length + 1) / 3)) + 0.5;
  for (const candidate of candidates) {
    if (Math.abs(candidate.length - word.length) > bestDistance) continue;
    const apart = slipsBetween(word.toLowerCase(), candidate.toLowerCase());
    if (apart < bestDistance && apart < Math.max(word.length, candidate.length))
      [best, bestDistance] = [candidate, apart];
  }
  return best;
}

/** A hint that offers the nearest candidate, or else all of them. */
export function suggest(word: string, candidates: readonly string[], whenNone?: string): string | undefined {
  const close = nearest(word, candidates);
  if (close !== undefined) return `did you mean "${close}"?`;
  return whenNone ?? (candidates.length > 0 ? `choose from ${candidates.join(', ')}` : undefined);
}
