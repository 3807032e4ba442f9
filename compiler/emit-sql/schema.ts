import manifest from '../../package.json' with { type: 'json' };
import type { Program } from '../ir/program.ts';
import type { Policy } from '../policy.ts';
import { ENGINE_TABLES_SQL, FORMAT, TEMPLATES_SQL } from './catalog.ts';
import { parenthesised } from './layout.ts';
import { streamSql, VIEW_MARK } from './objects.ts';
import { comment, identifier, textLiteral } from './quote.ts';
import { retentionStatements } from './retention.ts';
import { zoneSql } from './zone.ts';

/** Of the 16 usual pages in 64 KB, splitting one takes four. */
const MOST_TREES_FOR_USUAL_PAGES = 12;

/**
 * Once a statement has journalled 64 KB, SQLite moves the journal to a file. An INSERT changes about a page of each table
 * and index, so with many of those, small pages keep it below that. The usual size takes half as many system calls.
 */
function pageSize({ streams }: Program): number {
  const trees = streams.map(({ tables }) => tables.length + tables.filter(({ indexed }) => indexed).length);
  return Math.max(...trees) <= MOST_TREES_FOR_USUAL_PAGES ? 4096 : 2048;
}

const CATALOG_SQL =
  'CREATE TABLE IF NOT EXISTS _precomputing (format INTEGER, policy TEXT, compiler TEXT, fingerprint TEXT);';

/** Rolls the whole script back on a file that has another policy, or a user's own object under one of our names. */
function guardSql({ fingerprint }: Policy, { streams }: Program): string {
  const names = parenthesised(streams.flatMap(({ views }) => views.map(({ name }) => textLiteral(name))));
  return `${CATALOG_SQL}
CREATE VIEW IF NOT EXISTS _precomputing_guard (other_policy, name_taken) AS SELECT NULL, NULL WHERE 0;
CREATE TRIGGER IF NOT EXISTS _precomputing_guard INSTEAD OF INSERT ON _precomputing_guard
BEGIN
  SELECT RAISE(ROLLBACK, 'this file has a different policy or format, so nothing was changed; to change its policy, run: precomputing migrate FILE --policy POLICY')
  WHERE NEW.other_policy;
  SELECT RAISE(ROLLBACK, 'this file already has a table or view with the name of a stream, rollup or answer, so nothing was changed; rename one of them')
  WHERE NEW.name_taken;
END;
INSERT INTO _precomputing_guard VALUES (
EXISTS (SELECT 1 FROM _precomputing WHERE format <> ${FORMAT} OR fingerprint <> '${fingerprint}'),
EXISTS (SELECT 1 FROM sqlite_master WHERE type <> 'trigger' AND NOT instr(sql, '${VIEW_MARK}') AND name COLLATE NOCASE IN ${names})
);`;
}

function driftSql(policy: Policy, { streams }: Program): string {
  if (policy.streams.every(({ queries }) => queries.length === 0)) return '';
  const selects = streams.flatMap(({ stream, drift }) =>
    drift ? [`SELECT ${textLiteral(stream.name)}, * FROM ${identifier(drift.name)}`] : [],
  );
  return `-- Text that a query read as a number: how much of it was one, and the first that was not.
CREATE VIEW IF NOT EXISTS _precomputing_drift (stream, path, converted, rejected, first_rejected) AS
${selects.join('\nUNION ALL ') || 'SELECT NULL, NULL, NULL, NULL, NULL WHERE 0'};

`;
}

/** Makes whichever of a policy's tables, views and triggers the file lacks. */
export const objectsSql = (policy: Policy, program: Program): string =>
  `${zoneSql(policy)}${program.streams.map(streamSql).join('\n\n')}

${driftSql(policy, program)}${policy.logs ? `${TEMPLATES_SQL}\n\n` : ''}${ENGINE_TABLES_SQL}`;

export function schemaSql(policy: Policy, program: Program): string {
  const guard = guardSql(policy, program);
  return `-- Compiled by precomputing ${manifest.version}. It needs SQLite 3.35 or later with math functions, and no extension.
-- Running it again on its own file changes nothing.

PRAGMA page_size = ${pageSize(program)};
PRAGMA journal_mode = WAL;

BEGIN IMMEDIATE;

${guard}

-- A shell goes on after an error. This gives the check at the end something to roll back.
SAVEPOINT precomputing;

${objectsSql(policy, program)}

${CATALOG_SQL}
INSERT INTO _precomputing
SELECT ${FORMAT}, ${textLiteral(policy.text)}, '${manifest.version}', '${policy.fingerprint}'
WHERE NOT EXISTS (SELECT 1 FROM _precomputing);

-- The same check as at the start.
${guard}

COMMIT;
`;
}

export function distillSql({ streams }: Program): string {
  const sections = streams.map((program) => {
    const statements = retentionStatements(program);
    const summary =
      statements.length > 0 ? 'what has expired by its clock. The triggers do this by themselves.' : 'nothing expires.';
    return [comment(`${program.stream.name}: ${summary}`), ...statements].join('\n');
  });
  return `${sections.join('\n\n')}\n`;
}
