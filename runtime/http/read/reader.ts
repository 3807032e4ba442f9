import type { Compiled } from '../../../compiler/index.ts';
import { Failure, StoreFailure, UsageError } from '../../errors.ts';
import { storedPolicy } from '../../store/schema.ts';
import { codeOf, isSqliteError } from '../../store/faults.ts';
import { openStore } from '../../store/sqlite.ts';
import type { Store } from '../../store/store.ts';
import { errorReply, replyTo, type Reply } from '../refusal.ts';
import { READS, type Asked, type OpenFile, type ReadName } from './reads.ts';

export interface Reader {
  read<Name extends ReadName>(name: Name, asked: Asked<Name>): Promise<Reply>;
}

export interface ReaderSetting {
  readonly file: string;
  /**
   * Whether another process may migrate or replace the file. It is then opened for each read: an idle connection would keep
   * the old file's log alive, under the name that belongs to the new one's.
   */
  readonly follows: boolean;
}

/** Reads on the caller's thread, for as long as it takes. */
export class FileReader implements Reader {
  private kept: OpenFile | undefined;
  private known: { readonly catalog: string; readonly compiled: Compiled } | undefined;

  constructor(private readonly setting: ReaderSetting) {}

  async read<Name extends ReadName>(name: Name, asked: Asked<Name>): Promise<Reply> {
    let file: OpenFile | undefined;
    try {
      file = this.kept ?? this.open();
      file.store.exec('BEGIN');
      return { status: 200, body: READS[name](file, asked as never) };
    } catch (error) {
      // A function such as pragma_optimize passes for a read, until the connection refuses its write.
      const cause = codeOf((error as Error).cause) === 'SQLITE_READONLY' && file ? (error as Error).cause : error;
      return name === 'query' && isSqliteError(cause) ? errorReply(400, `query: ${cause.message}`) : replyTo(error);
    } finally {
      if (file?.store.inTransaction) file.store.exec('ROLLBACK');
      if (this.setting.follows) file?.store.close();
      else this.kept = file;
    }
  }

  close(): void {
    this.kept?.store.close();
  }

  private open(): OpenFile {
    let store: Store | undefined;
    try {
      store = openStore(this.setting.file, { access: 'read' });
      return { store, compiled: this.policyOf(store) };
    } catch (error) {
      store?.close();
      throw error instanceof Failure && !(error instanceof UsageError) ? new StoreFailure(error.message) : error;
    }
  }

  /** Compiling takes longer than most reads. */
  private policyOf(store: Store): Compiled {
    const hasCatalog = store.prepare("SELECT 1 FROM sqlite_master WHERE name = '_precomputing'").row();
    const catalog = String(hasCatalog && store.prepare('SELECT * FROM _precomputing').row());
    if (this.known?.catalog !== catalog) this.known = { catalog, compiled: storedPolicy(store) };
    return this.known.compiled;
  }
}
