export { counted, grouped } from '../words.ts';

// Besides control characters, the marks that reorder a line's text can make it read as something else.
const UNPRINTABLE = /[\p{Cc}\u2028-\u202E\u2066-\u2069]/gu;
const SHORT_ESCAPES: Readonly<Record<string, string>> = { '\n': '\\n', '\r': '\\r', '\t': '\\t' };

const escaped = (character: string): string =>
  SHORT_ESCAPES[character] ?? `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;

/** Text on one line, with everything that a terminal would act on written as an escape. */
export function printable(text: string): string {
  return text.replace(UNPRINTABLE, escaped);
}

/** Like `printable`, but line ends and tabs stay. */
export function printableLines(text: string): string {
  return text.replace(/\r\n?/g, '\n').replace(/[^\n\t]+/g, printable);
}

/** Whatever is drawn on the terminal's last line removes itself in one of these. */
export const beforeOutput = new Set<() => void>();

/** Writes a line, or several, to stderr. Users' text that must stay on one line goes through `printable` first. */
export function note(text: string): void {
  for (const erase of beforeOutput) erase();
  process.stderr.write(`${printableLines(text)}\n`);
}

/** Unwinds a command whose stdout takes no more. Any cause worth telling has been told. */
export class OutputEnded extends Error {}

/** Writes to stdout and waits until it is taken, so that a slow reader holds the writer back. */
export function write(text: string): Promise<void> {
  if (beforeOutput.size > 0 && process.stdout.isTTY) for (const erase of beforeOutput) erase();
  return new Promise((resolve, reject) => {
    process.stdout.write(text, (error) => (error ? reject(new OutputEnded()) : resolve()));
  });
}
