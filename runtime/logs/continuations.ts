/** How the stack traces of Java, Python, JavaScript, Go, Ruby and PHP begin and go on, and how printed data ends. */
const CONTINUATION =
  /^(?:\s|$|[\w.$:\\]*(?:Error|Exception|Throwable|Warning)\b|Traceback \(|Caused by|During handling|The above exception|Stack trace:|#\d+ |at [\w.$<]+[ (]|panic: |goroutine \d|[\w./-]+\.rb:\d|[\])}{])/;

/** Entries of most formats begin so. Such a line is a damaged entry, even after a stack trace. */
const LIKE_AN_ENTRY = /^[[<]?\d|^[A-Z][a-z]{2} +\d/;

/** Tells the further lines of an entry from lines that are damaged. It is asked about each line that does not fit. */
export class Continuations {
  static readonly LOOKS_AT = 200;
  private isInEntry = false;

  takes(start: string): boolean {
    return (this.isInEntry = CONTINUATION.test(start) || (this.isInEntry && !LIKE_AN_ENTRY.test(start)));
  }

  /** For a line that fits. */
  reset(): void {
    this.isInEntry = false;
  }
}
