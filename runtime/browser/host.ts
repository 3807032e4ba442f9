import { UsageError } from '../errors.ts';
import type { Host } from '../library/host.ts';
import { IN_MEMORY } from '../store/store.ts';
import type { Disk } from './disk.ts';
import { openMirror } from './mirror.ts';
import { checkName, hasFile, openPrivateFiles } from './private-files.ts';
import { loadSqlite, type Sqlite } from './sqlite.ts';
import { openStore } from './store.ts';

let loading: Promise<Sqlite> | undefined;
let sqlite: Sqlite;

async function load(): Promise<void> {
  try {
    sqlite = await (loading ??= loadSqlite());
  } catch (error) {
    loading = undefined;
    throw error;
  }
}

async function openDisk(name: string): Promise<Disk | undefined> {
  if (name === IN_MEMORY) return undefined;
  checkName(name);
  if ('DedicatedWorkerGlobalScope' in globalThis) return openPrivateFiles(name);
  if ('Worker' in globalThis) return openMirror(name);
  throw new UsageError(
    `${name}: a shared or service worker cannot keep a file; open it in a page or a dedicated worker`,
  );
}

function refuse(what: string, instead: string): never {
  throw new UsageError(`${what} is not available in a browser; ${instead}`);
}

export const host: Host = {
  hasFile,

  async openStore(name) {
    const opening = openDisk(name);
    try {
      const [disk] = await Promise.all([opening, load()]);
      return openStore(sqlite, name, disk);
    } catch (error) {
      (await opening)?.close();
      throw error;
    }
  },

  openScratch: () => openStore(sqlite, IN_MEMORY),

  openSpill: () => refuse('spill', 'to keep answers, put the events into a file from open()'),

  openCatalog({ tables = {}, data, db }) {
    const [path] = [...Object.values(tables), data ?? [], db ?? []].flat();
    if (path !== undefined) refuse(`reading the path "${path}"`, 'give each table as an array of objects');
    return { open: async () => undefined, names: async () => [], close: async () => {} };
  },

  memoryGuard: (option, given) => (given === undefined ? () => {} : refuse(option, 'a page cannot measure its memory')),
};
