import { Failure } from '../errors.ts';

/** A new file. */
export interface Sink {
  write(bytes: Uint8Array): void;
  /** Makes the bytes and the file's name outlast a power cut. */
  sync(): void;
  close(): void;
}

/** Where a table's files are. Paths are relative to it, with `/` between their steps. */
export interface Folder {
  /** For messages. */
  readonly name: string;
  /** Letters, digits and dashes that tell this program from others that use the folder. */
  readonly owner: string;
  /** Undefined where that cannot be known, as for a program on another machine. */
  isRunning(owner: string): boolean | undefined;
  /** The names in a directory; none if there is no such directory. */
  list(directory: string): string[];
  /** Undefined unless there is such a file. `modified` is in epoch milliseconds. */
  stat(path: string): { readonly size: number; readonly modified: number } | undefined;
  /** Undefined if there is no such file. */
  readText(path: string): string | undefined;
  create(path: string): Sink;
  /** Replaces the content of a file, durably. False if the file is gone. */
  rewrite(path: string, text: string): boolean;
  /** Gives a file a second name, durably and in one step, unless that name is taken or the file is gone. */
  link(path: string, name: string): 'linked' | 'taken' | 'gone';
  /** The file may be gone already. */
  remove(path: string): void;
}

/** A path from a log in its one spelling. Anything that could lead out of the folder is refused. */
export function innerPath(path: string, place: string): string {
  const steps = path.split('/').filter((step) => step !== '' && step !== '.');
  if (steps.length > 0 && !steps.includes('..') && !/^\/|^[a-z][a-z\d+.-]*:|[\\\0]/i.test(path)) return steps.join('/');
  throw new Failure(`${place}: the path ${JSON.stringify(path)} does not lead to a file inside the table`);
}
