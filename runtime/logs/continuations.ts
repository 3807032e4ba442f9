// Entries of several lines, such as those with a stack trace.
import { Byte, decode, isLineEnd } from '../input/bytes.ts';
import type { Window } from '../input/window.ts';
import { isDigit, skipSpace } from './line.ts';

/** How the stack traces of Java, Python, JavaScript, Go, Ruby and PHP begin and go on, and how printed data does. */
const CONTINUATION =
  /^(?:\s|$|[\w.$:\\]*(?:Error|Exception|Throwable|Warning)\b|Traceback \(|Caused by|During handling|The above exception|Stack trace:|#\d+ |at [\w.$<]+[ (]|panic: |goroutine \d|[\w./-]+\.rb:\d|[\])}]|[[{]$)/;

/** Entries of most formats begin so. Such a line is a damaged entry, even after a stack trace. */
const LIKE_AN_ENTRY = /^[[<]?\d|^[A-Z][a-z]{2} +\d/;

const LOOKS_AT = 200;

/** So many lines of no known form may follow one that continues an entry. */
const MAX_UNKNOWN = 3;

/** An entry keeps the further lines that end within so many bytes of its start. */
const MAX_ENTRY_BYTES = 64 * 1024;

/** Tells the further lines of an entry from lines that are damaged. */
export class Continuations {
  private unknownLeft = 0;

  /** For a line that fits the format. */
  reset(): void {
    this.unknownLeft = 0;
  }

  /** For one that does not. */
  takes(line: string): boolean {
    const start = line.slice(0, LOOKS_AT);
    if (CONTINUATION.test(start)) this.unknownLeft = MAX_UNKNOWN;
    else if (LIKE_AN_ENTRY.test(start) || this.unknownLeft-- <= 0) return (this.reset(), false);
    return true;
  }

  takesBytes(bytes: Uint8Array, from: number, to: number): boolean {
    return this.takes(decode(bytes, from, Math.min(to, from + LOOKS_AT)));
  }

  /**
   * Where the entry at the window's place ends, given where its first line does. -1 while the next line is still to
   * come, unless the reader is `impatient`.
   */
  entryEnd(
    window: Window,
    lineEnd: number,
    impatient: boolean,
    isEntry: (from: number, to: number) => boolean,
  ): number {
    const { bytes, view, complete } = window;
    const limit = window.at + MAX_ENTRY_BYTES;
    this.reset();
    for (let end = lineEnd, from = lineEnd; ;) {
      while (from < complete && isLineEnd(bytes[from])) from++;
      if (from >= complete) return impatient || window.ended || window.end > limit ? end : -1;
      // Nearly always, the next line starts with a time as this one does.
      const startsAlike =
        bytes[from] > Byte.Space && from + 4 <= complete && view.getInt32(from) === view.getInt32(window.at);
      if (isDigit(bytes[from]) || startsAlike) return end;
      const to = window.lineEnd(from);
      if (to > limit) return end;
      if (skipSpace(bytes, from, to) < to) {
        if (isEntry(from, to) || !this.takesBytes(bytes, from, to)) return end;
        end = to;
      }
      from = to;
    }
  }
}
