import { compileQuery } from '../../compiler/index.ts';
import type { Query } from '../../compiler/query.ts';
import { interruptibly } from '../cli/interruption.ts';
import { UsageError } from '../errors.ts';
import { checkEncoding } from '../input/decode.ts';
import type { Feed } from '../load/feed.ts';
import type { Spill } from '../stream/spill/spill.ts';
import { parseZone } from '../zone.ts';
import { Answer } from './answer.ts';
import { Session } from './session.ts';
import type { Settings } from './settings.ts';
import type { Sink } from './sources.ts';

export async function run(settings: Settings, feed: Feed): Promise<void> {
  const query = settings.sql === undefined ? undefined : compiled(settings.sql, settings.zone);
  if (query) checkFit(query, settings);
  if (settings.encoding !== undefined) await checkEncoding(settings.encoding);
  const start = (spill?: Spill, recognise?: Sink['recognise']): Promise<void> => {
    const session = new Session(settings, query && new Answer(query, settings, spill), feed, recognise);
    return interruptibly((signal) => session.run(signal));
  };
  if (!query || settings.spill === undefined) return start();

  const [{ openSpill }, { DEFAULT_NAME, Spill }, { checkSpillable }, { recognise }, { openChunks }] = await Promise.all(
    [
      import('../stream/spill/open.ts'),
      import('../stream/spill/spill.ts'),
      import('../stream/spill/tables.ts'),
      import('../stream/spill/files.ts'),
      import('../load/chunks.ts'),
    ],
  );
  const { name = DEFAULT_NAME, time, top, maxGroups } = settings;
  checkSpillable(name, query);
  const store = openSpill(settings.spill);
  try {
    const spill = new Spill(store, query, { name, time, top, maxGroups });
    await start(spill, async (path, origin) => recognise(spill, path, await openChunks(origin)));
  } finally {
    store.close();
  }
}

// A text literal is matched too, so that a FROM inside one is passed over.
const FROM_A_FILE = /'[^']*'|\bfrom\s+['"`]?([^\s'"`]+\.(?:jsonl?|ndjson|[ct]sv|log|gz))\b/gi;

/** Other dialects name a file in FROM. Here that would be a syntax error, or only a name for stdin. */
function compiled(sql: string, zone: string | undefined): Query {
  const file = [...sql.matchAll(FROM_A_FILE)].find(([, name]) => name)?.[1];
  if (file) throw new UsageError(`files go after the query, not in FROM: tailq "SELECT ... FROM stream ..." ${file}`);
  return compileQuery(sql, parseZone('--zone', zone));
}

/** A flag that the query would ignore is a misunderstanding. */
function checkFit({ keys, window }: Query, { top, ring }: Settings): void {
  if (top !== undefined && keys.length === 0) throw new UsageError('--top keeps keys, so the query needs GROUP BY');
  if (ring !== undefined && window !== null) throw new UsageError('--ring is for a query without WINDOW');
}
