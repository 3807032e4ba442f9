import { folded } from '../../compiler/check/names.ts';
import { Mistake, PolicyError, nearest } from '../../grammar/diagnostics.ts';
import { UsageError } from '../errors.ts';
import { isSqliteError } from '../store/faults.ts';
import type { SqlValue, Statement, Store } from '../store/store.ts';
import type { Result } from './read.ts';
import { relationNames, type Declared } from './relations.ts';

const MAX_QUERY_BYTES = 1024 * 1024;

/** A UTF-16 unit takes at most three bytes, so most queries need not be encoded. */
const isTooLong = (sql: string): boolean =>
  3 * sql.length > MAX_QUERY_BYTES && new TextEncoder().encode(sql).length > MAX_QUERY_BYTES;

// The words and names of a statement, and the comments and texts in which none are looked for.
const TOKEN = /--.*|\/\*[^]*?(?:\*\/|$)|'[^']*'?|[\p{L}\p{N}_]+|\S/gu;

function* tokens(sql: string): Generator<RegExpExecArray> {
  for (const token of sql.matchAll(TOKEN)) if (!/^(--|\/\*)/.test(token[0])) yield token;
}

/** Anything of more than one word may be SQL, as may the statements that have only one. */
export const mayBeSql = (text: string): boolean => /[\s(*;]|^(vacuum|analyze|reindex)$/i.test(text.trim());

const READS_ONLY = 'only SQL that reads is run here, such as SELECT';

/** Runs one statement that only reads. A mistake in it is a `UsageError`. */
export function prepareSelect(store: Store, compiled: Declared, sql: string): Result {
  if (isTooLong(sql)) throw new UsageError('a query is limited to 1 MiB');
  refusePragma(sql);
  const explain = (error: unknown): unknown => asUsageError(error, store, compiled, sql);
  let statement: Statement;
  try {
    statement = store.prepare(sql);
  } catch (error) {
    throw explain(error);
  }
  if (!statement.onlyReads) throw new UsageError(READS_ONLY);
  function* rows(): Generator<SqlValue[]> {
    try {
      yield* statement.rows();
    } catch (error) {
      throw explain(error);
    }
  }
  return { columns: statement.columns(), rows: rows() };
}

/** Many pragmas change the connection while they are prepared, before they can be asked whether they write. */
function refusePragma(sql: string): void {
  for (const [token] of tokens(sql)) {
    const word = folded(token);
    if (word === 'pragma') throw new UsageError(`${READS_ONLY}; read a pragma with SELECT * FROM pragma_page_count`);
    if (![';', 'explain', 'query', 'plan'].includes(word)) return;
  }
}

function asUsageError(error: unknown, store: Store, compiled: Declared, sql: string): unknown {
  const { message, name } = error as Error;
  if (!isSqliteError(error)) {
    if (/parameter/.test(message)) return new UsageError('the query has a parameter; write its value in the SQL');
    return name === 'RangeError' ? new UsageError('give one SQL statement at a time', { cause: error }) : error;
  }
  if (error.code !== 'SQLITE_ERROR') return error;
  if (message.startsWith('cannot modify')) return new UsageError(READS_ONLY);

  const [, kind, qualified] = /^no such (table|column|function): "?([^"]+)/.exec(message) ?? [];
  const culprit = qualified?.split('.').at(-1) ?? /^near "(.+)": syntax error/.exec(message)?.[1];
  const words = [...tokens(sql)];
  const used = compiled.views.filter((view) => words.some(([word]) => folded(word) === folded(view.name)));
  const known = kind === 'table' ? relationNames(store) : kind === 'column' ? used.flatMap((view) => view.columns) : [];
  const close = culprit === undefined ? undefined : nearest(culprit, known);
  const hint = close === undefined ? undefined : `did you mean "${close}"?`;

  // SQLite's message names the token but not its place, so there is a caret only where it can be just one.
  const places = words.filter(([word]) => word === culprit);
  if (places.length !== 1) return new UsageError(`query: ${message}${hint ? `; ${hint}` : ''}`, { cause: error });
  const span = { start: places[0].index, end: places[0].index + places[0][0].length };
  return new UsageError(new PolicyError(new Mistake(message, span, hint), sql, 'query').message, { cause: error });
}
