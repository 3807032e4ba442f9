// Keeps the real file for a page. See mirror.ts.
import { type Disk, type DiskFile, writeAll } from './disk.ts';
import type { Answer, Change, Question } from './mirror.ts';
import { diskFailure, openPrivateFiles } from './private-files.ts';

const PIECE_BYTES = 2 ** 24;

let name: string;
let disk: Disk | undefined;
let failure: string | undefined;

function piecesOf(file: DiskFile): Uint8Array<ArrayBuffer>[] {
  const size = file.getSize();
  return Array.from({ length: Math.ceil(size / PIECE_BYTES) }, (_, index) => {
    const at = index * PIECE_BYTES;
    const piece = new Uint8Array(Math.min(PIECE_BYTES, size - at));
    if (file.read(piece, { at }) !== piece.length) throw new Error('a read was cut short');
    return piece;
  });
}

function apply(change: Change): void {
  const file = disk!.files[change.file];
  if (change.kind === 'write') writeAll(file, change.bytes, change.at);
  else if (change.kind === 'truncate') file.truncate(change.size);
  else file.flush();
}

async function open(): Promise<void> {
  try {
    disk = await openPrivateFiles(name);
    const contents = disk.files.map(piecesOf);
    postMessage({ contents } satisfies Answer, { transfer: contents.flat().map(({ buffer }) => buffer) });
  } catch (error) {
    postMessage({ failure: diskFailure(name, error).message } satisfies Answer);
  }
}

onmessage = ({ data }: MessageEvent<Change | Question>) => {
  if (data.kind === 'open') {
    name = data.name;
    return void open();
  }
  try {
    if (data.kind === 'close') disk!.close();
    else if ('file' in data && !failure) apply(data);
  } catch (error) {
    failure ??= diskFailure(name, error).message;
  }
  if (!('file' in data)) postMessage({ failure } satisfies Answer);
};
