import * as fs from 'node:fs';
import { hostname } from 'node:os';
import { dirname, join, relative, sep } from 'node:path';
import { Failure } from '../errors.ts';
import type { Folder, Sink } from './folder.ts';
import { LOG } from './log.ts';

const MACHINE = Buffer.from(hostname()).toString('hex').slice(0, 128);

const codeOf = (error: unknown): string => String((error as NodeJS.ErrnoException).code);

function unlessMissing<T>(attempt: () => T): T | undefined {
  try {
    return attempt();
  } catch (error) {
    if (['ENOENT', 'ENOTDIR'].includes(codeOf(error))) return undefined;
    throw error;
  }
}

function withOpen<T>(path: string, flags: string, use: (fd: number) => T): T {
  const fd = fs.openSync(path, flags);
  try {
    return use(fd);
  } finally {
    fs.closeSync(fd);
  }
}

/** Windows has no way to sync a directory. */
function syncDirectory(path: string): void {
  if (process.platform !== 'win32') withOpen(path, 'r', fs.fsyncSync);
}

export class DiskFolder implements Folder {
  readonly owner = `${MACHINE}-${process.pid}`;

  constructor(readonly name: string) {}

  isRunning(owner: string): boolean | undefined {
    const [machine, pid] = owner.split('-');
    if (machine !== MACHINE) return undefined;
    try {
      return process.kill(Number(pid), 0);
    } catch (error) {
      return codeOf(error) !== 'ESRCH';
    }
  }

  list(directory: string): string[] {
    return unlessMissing(() => fs.readdirSync(this.at(directory))) ?? [];
  }

  stat(path: string): ReturnType<Folder['stat']> {
    const stats = unlessMissing(() => fs.statSync(this.at(path)));
    return stats?.isFile() ? { size: stats.size, modified: stats.mtimeMs } : undefined;
  }

  readText(path: string): string | undefined {
    return unlessMissing(() => fs.readFileSync(this.at(path), 'utf8'));
  }

  create(path: string): Sink {
    const fd = fs.openSync(this.at(path), 'wx');
    return {
      write: (bytes) => fs.writeFileSync(fd, bytes),
      sync: () => (fs.fsyncSync(fd), syncDirectory(dirname(this.at(path)))),
      close: () => fs.closeSync(fd),
    };
  }

  rewrite(path: string, text: string): boolean {
    const write = (fd: number): boolean => {
      fs.ftruncateSync(fd);
      fs.writeFileSync(fd, text);
      fs.fsyncSync(fd);
      return true;
    };
    return unlessMissing(() => withOpen(this.at(path), 'r+', write)) ?? false;
  }

  link(path: string, name: string): ReturnType<Folder['link']> {
    try {
      fs.linkSync(this.at(path), this.at(name));
    } catch (error) {
      if (codeOf(error) === 'EEXIST') return 'taken';
      if (codeOf(error) === 'ENOENT') return 'gone';
      throw error;
    }
    syncDirectory(dirname(this.at(name)));
    return 'linked';
  }

  remove(path: string): void {
    unlessMissing(() => fs.unlinkSync(this.at(path)));
  }

  at(path: string): string {
    return join(this.name, path);
  }

  /** Where to read a data file that exists. A symbolic link may not lead out of the folder either. */
  locate(path: string): string {
    const inner = relative(fs.realpathSync.native(this.name), fs.realpathSync.native(this.at(path)));
    if (inner.split(sep)[0] === '..') throw new Failure(`${this.at(path)}: this is a link that leads out of the table`);
    return this.at(path);
  }

  /** Makes the directories of a new table for `work`, and removes them again if it fails. */
  async prepared<T>(work: () => Promise<T>): Promise<T> {
    const made: string[] = [];
    for (let path = this.at(LOG); !fs.existsSync(path); path = dirname(path)) made.push(path);
    fs.mkdirSync(this.at(LOG), { recursive: true });
    for (const path of made) syncDirectory(dirname(path));
    try {
      return await work();
    } catch (error) {
      // One that is not empty is in use by another writer.
      for (const path of made) await fs.promises.rmdir(path).catch(() => {});
      throw error;
    }
  }
}
