export const MAX_RECORD_BYTES = 16 * 1024 * 1024;

/** As many as a spreadsheet has. */
export const MAX_COLUMNS = 16_384;

/** Thrown for a record that cannot be read. It costs only that record, so it carries no stack. */
export class Unreadable {
  constructor(readonly reason: string) {}
}

/** Thrown where a record needs a library that is loaded on demand: await `loading`, then read the record again. */
export class NotLoaded {
  constructor(readonly loading: Promise<unknown>) {}
}

/** Runs `attempt` again whenever it needed a library that has since been loaded. */
export async function retrying<T>(attempt: () => T | Promise<T>): Promise<T> {
  for (;;) {
    try {
      return await attempt();
    } catch (error) {
      if (!(error instanceof NotLoaded)) throw error;
      await error.loading;
    }
  }
}

export const TOO_LONG = 'a line or record is limited to 16 MiB';
export const TOO_WIDE = 'a record is limited to 16,384 cells';
export const HAS_NUL = 'a text has a NUL character';
export const NOT_UTF8 = 'the text is not UTF-8; name its encoding, such as --encoding windows-1252';

const EXCERPT_LENGTH = 100;

export const excerpt = (text: string): string =>
  text.length > EXCERPT_LENGTH ? `${text.slice(0, EXCERPT_LENGTH).toWellFormed()}...` : text;

const NAMES_LISTED = 20;

export const listed = (names: readonly string[]): string =>
  names.slice(0, NAMES_LISTED).map(excerpt).join(', ') + (names.length > NAMES_LISTED ? ', ...' : '');
