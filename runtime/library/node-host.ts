import { existsSync } from 'node:fs';
import { memoryGuard } from '../query/memory/guard.ts';
import { openCatalog } from '../query/sources/catalog.ts';
import { openStore } from '../store/sqlite.ts';
import { IN_MEMORY } from '../store/store.ts';
import { openSpill } from '../stream/spill/open.ts';
import type { Host } from './host.ts';

export const host: Host = {
  hasFile: existsSync,
  openStore,
  openScratch: () => openStore(IN_MEMORY, { access: 'engine' }),
  openSpill,
  openCatalog,
  memoryGuard,
};
