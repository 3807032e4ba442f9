import type { Guard } from '../query/memory/limit.ts';
import type { CatalogOptions } from '../query/sources/catalog.ts';
import type { Catalog } from '../query/table.ts';
import type { Store, StoreOptions } from '../store/store.ts';

/** All that the library needs of the place where it runs. The browser's build puts its own in place of Node's. */
export interface Host {
  hasFile(path: string): boolean | Promise<boolean>;
  openStore(path: string, options: StoreOptions): Store | Promise<Store>;
  /** An empty database in memory. Call it only after `openStore`. */
  readonly openScratch: () => Store;
  openSpill(path: string): Store;
  openCatalog(options: CatalogOptions): Catalog;
  memoryGuard(option: string, given?: string | number): Guard;
}
