/** Raised whenever stored state changes in layout or meaning. */
export const FORMAT = 1;

export const TEMPLATES_TABLE = '_precomputing_templates';

export const TEMPLATES_SQL = `-- The templates of log messages, which the Engine finds. n counts their lines, from the time first to last. branch is a
-- template's place in the search tree, or NULL once it has been retired, and seen is the number of its latest line.
CREATE TABLE IF NOT EXISTS ${TEMPLATES_TABLE} (
  template INTEGER PRIMARY KEY,
  text TEXT NOT NULL,
  n INTEGER NOT NULL,
  first NUMERIC NOT NULL,
  last NUMERIC NOT NULL,
  branch TEXT,
  seen INTEGER NOT NULL
);`;

/** The Engine's own records. The triggers never touch them. */
export const ENGINE_TABLES_SQL = `-- The last sequence number that the Engine applied for each sender.
CREATE TABLE IF NOT EXISTS _precomputing_sources (
  source TEXT PRIMARY KEY,
  seq INTEGER NOT NULL,
  events INTEGER NOT NULL,
  newest NUMERIC,
  numbered INTEGER NOT NULL
) WITHOUT ROWID;

-- Input that the Engine could not use, whole, with its reason and place.
CREATE TABLE IF NOT EXISTS _precomputing_rejects (
  id INTEGER PRIMARY KEY,
  source TEXT NOT NULL,
  line INTEGER,
  stream TEXT,
  reason TEXT NOT NULL,
  input TEXT NOT NULL
);

-- How far the Engine has read each input file, which it knows by its content: head is the SHA-256 of its start, and crc
-- the CRC-32 of its first length bytes. The tail is a last record that had no line end. While a sorted load is under
-- way, unfinished says which of the records it has applied.
CREATE TABLE IF NOT EXISTS _precomputing_inputs (
  id INTEGER PRIMARY KEY,
  load TEXT NOT NULL,
  path TEXT NOT NULL,
  head TEXT NOT NULL,
  length INTEGER NOT NULL,
  crc INTEGER NOT NULL,
  line INTEGER NOT NULL,
  unnumbered INTEGER NOT NULL,
  tail_start INTEGER,
  tail_line INTEGER,
  tail_counted INTEGER,
  unfinished TEXT,
  UNIQUE (load, head, length, crc)
);
CREATE INDEX IF NOT EXISTS _precomputing_inputs_by_path ON _precomputing_inputs (load, path);

-- Hashes of the first line of each run over an input and of one near its end, which tell an edited file from a new one.
CREATE TABLE IF NOT EXISTS _precomputing_first_lines (
  hash INTEGER NOT NULL,
  input INTEGER NOT NULL,
  PRIMARY KEY (input, hash)
) WITHOUT ROWID;`;

export const LAYOUTS_TABLE = '_precomputing_layouts';
export const COVERAGE_TABLE = '_precomputing_coverage';

/** Only a migrated file has these. */
export const MIGRATION_TABLES_SQL = `CREATE TABLE IF NOT EXISTS ${LAYOUTS_TABLE} (stream TEXT PRIMARY KEY, layout TEXT NOT NULL) WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS ${COVERAGE_TABLE} (
  -- A part of a view that has every event from a time on, in epoch microseconds, but lacks some earlier ones.
  view TEXT NOT NULL,
  part TEXT NOT NULL,
  field TEXT NOT NULL,
  since INTEGER NOT NULL,
  PRIMARY KEY (view, part, field)
) WITHOUT ROWID;`;
