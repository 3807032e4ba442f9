// SQLite's view of a `Disk`. Neither VFS that comes with SQLite runs on a page, and one needs special headers.
import type { Sqlite3Static } from '@sqlite.org/sqlite-wasm';
import { type Disk, type DiskFile, MemoryFile } from './disk.ts';
import { GatheredFile } from './gathered-file.ts';

export const VFS = 'precomputing';

const SECTOR_BYTES = 4096;
const LONGEST_PATH = 64;

const named = new Map<string, DiskFile>();
let mounts = 0;

/** Until `unmount`, SQLite finds the disk's files at `path`. Only one connection may use them. */
export function mount({ files: [database, log] }: Disk): { path: string; unmount(): void } {
  const path = `disk${++mounts}`;
  named.set(path, new GatheredFile(database)).set(`${path}-wal`, new GatheredFile(log));
  return { path, unmount: () => [path, `${path}-wal`].forEach((name) => named.delete(name)) };
}

export function installVfs({ capi, wasm, vfs }: Sqlite3Static): void {
  const opened = new Map<number, DiskFile>();
  const bytesAt = (pointer: number, length: number): Uint8Array => wasm.heap8u().subarray(pointer, pointer + length);
  const find = (name: number): DiskFile | undefined => (name ? named.get(wasm.cstrToJs(name)!) : undefined);
  const ok = (): number => capi.SQLITE_OK;

  /** An exception must not unwind through SQLite. */
  function attempt(action: () => number | void): number {
    try {
      return action() ?? capi.SQLITE_OK;
    } catch (error) {
      return (error as Error).name === 'QuotaExceededError' ? capi.SQLITE_FULL : capi.SQLITE_IOERR;
    }
  }

  const io = new capi.sqlite3_io_methods();
  const ioMethods = {
    xClose: (file: number) => attempt(() => void opened.delete(file)),
    xRead: (file: number, into: number, length: number, at: bigint) =>
      attempt(() => {
        const bytes = bytesAt(into, length);
        const count = opened.get(file)!.read(bytes, { at: Number(at) });
        bytes.fill(0, count);
        return count < length ? capi.SQLITE_IOERR_SHORT_READ : capi.SQLITE_OK;
      }),
    xWrite: (file: number, from: number, length: number, at: bigint) =>
      attempt(() => void opened.get(file)!.write(bytesAt(from, length), { at: Number(at) })),
    xTruncate: (file: number, size: bigint) => attempt(() => opened.get(file)!.truncate(Number(size))),
    xSync: (file: number) => attempt(() => opened.get(file)!.flush()),
    xFileSize: (file: number, size: number) =>
      attempt(() => void wasm.poke64(size, BigInt(opened.get(file)!.getSize()))),
    xLock: ok,
    xUnlock: ok,
    xCheckReservedLock: (_: number, isLocked: number) => attempt(() => void wasm.poke32(isLocked, 0)),
    xFileControl: () => capi.SQLITE_NOTFOUND,
    xSectorSize: () => SECTOR_BYTES,
    xDeviceCharacteristics: () => capi.SQLITE_IOCAP_POWERSAFE_OVERWRITE,
  };

  const vfsMethods = {
    // The rest are temporary files, and the journal for the one page that turns a new file's log on.
    xOpen: (_: number, name: number, file: number, flags: number, flagsOut: number) =>
      attempt(() => {
        opened.set(file, find(name) ?? new MemoryFile());
        wasm.pokePtr(file, io.pointer!);
        if (flagsOut) wasm.poke32(flagsOut, flags);
      }),
    // An empty file is as good as none.
    xDelete: (_: number, name: number) => attempt(() => find(name)?.truncate(0)),
    xAccess: (_: number, name: number, _flags: number, exists: number) =>
      attempt(() => void wasm.poke32(exists, find(name)?.getSize() ? 1 : 0)),
    xFullPathname: (_: number, name: number, length: number, into: number) =>
      attempt(() => void wasm.cstrncpy(into, name, length)),
  };

  const usual = new capi.sqlite3_vfs(capi.sqlite3_vfs_find(null as never));
  const struct = new capi.sqlite3_vfs();
  const borrowed = ['$xRandomness', '$xSleep', '$xCurrentTime', '$xCurrentTimeInt64', '$xGetLastError'];
  for (const member of borrowed) Reflect.set(struct, member, Reflect.get(usual, member));
  Object.assign(io, { $iVersion: 1 });
  Object.assign(struct, { $iVersion: 2, $szOsFile: 8, $mxPathname: LONGEST_PATH });
  // The package's types give these callbacks other parameters than SQLite does.
  vfs.installVfs({ io: { struct: io, methods: ioMethods }, vfs: { struct, methods: vfsMethods, name: VFS } } as never);
}
