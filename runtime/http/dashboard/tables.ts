// The panels that are pages of rows. Where a view would read all of its table, they use its expressions on the table itself.
import { TEMPLATES_TABLE } from '../../../compiler/emit-sql/catalog.ts';
import { expressionSql } from '../../../compiler/emit-sql/expression.ts';
import { identifier } from '../../../compiler/emit-sql/quote.ts';
import type { View } from '../../../compiler/index.ts';
import { column } from '../../../compiler/ir/expr.ts';
import { EVENT_TIME } from '../../../compiler/lower/event.ts';
import { hopsOfGrid, periodLabel, WINDOW } from '../../../compiler/rules/grid.ts';
import { ARRIVAL } from '../../../compiler/rules/raw.ts';
import { Ruler } from '../../../compiler/values/ruler.ts';
import { MICROS } from '../../../compiler/values/time.ts';
import { UsageError } from '../../errors.ts';
import { partialHistory } from '../../read/coverage.ts';
import { findKey } from '../../read/range/options.ts';
import { PAGE_ROWS, type Page } from '../../web/model.ts';
import { allOf, pageOf, storedKey, templateKeyOf, type Asked, type Condition } from './asked.ts';

const MOST_PERIODS = 400;
const MOST_KEYS = 50;
/** Raw events have no index, so only the newest are searched. */
const SEARCHED_EVENTS = 100_000;
const SHOWN_INPUT = 2000;

const notesOn = ({ store, compiled }: Asked, views: readonly View[]): string[] =>
  partialHistory(store, compiled, views).map(({ note }) => note);

const choosePeriod = (
  asked: Asked,
  periods: NonNullable<Page['periods']>,
  usual = periods[0]?.id,
): string | undefined => periods.find(({ id }) => id === asked.one('period'))?.id ?? usual;

export function answers(asked: Asked): Page {
  const { stream, program } = asked;
  const { name } = asked.view('answer');
  const stored = program.answers.find(({ grouping }) => grouping.answers.some((each) => each.name === name));
  if (!stored) throw new UsageError(`${name} is not an answer of ${stream.name}`);
  const { by, period: unit, answers } = stored.grouping;
  const views = answers.map((answer) => asked.view('answer', answer.name));
  const table = identifier(stored.table.name);
  const values = new Map([
    ...by.map((key) => [key.name, `nullif(${storedKey(key)}, x'')`] as const),
    // An answer may have the name of one of its keys.
    ...views.map((view) => [`=${view.name}`, expressionSql(view.selects[0].values.at(-1)!)] as const),
  ]);
  const columns = [...values.keys()];

  let where = asked.filter(by);
  const label = unit && expressionSql(periodLabel(unit, column(WINDOW, 'stored'), stream.zone));
  const starts = `SELECT DISTINCT ${WINDOW.name} FROM ${table} AS stored WHERE ${where.sql} ORDER BY 1 DESC LIMIT ${MOST_PERIODS}`;
  const periods = label
    ? asked
        .rows(`SELECT ${WINDOW.name}, ${label} FROM (${starts}) AS stored ORDER BY 1 DESC`, where.values)
        .map(([id, text]) => ({ id: String(id), label: String(text) }))
    : undefined;
  const period = periods && choosePeriod(asked, periods);
  if (period) where = allOf(where, { sql: `stored.${WINDOW.name} = ?`, values: [BigInt(period)] });

  const total = answers.find(({ aggregate }) => aggregate.name === 'sum' || aggregate.name === 'count');
  const sort = asked.sort(columns, { column: total ? `=${total.name}` : columns[0], descending: total !== undefined });
  const sortedKey = by.find((key) => key.name === sort.column);
  const first = `${sortedKey ? storedKey(sortedKey) : values.get(sort.column)}${sort.descending ? ' DESC' : ''}`;
  const order = [sortedKey ? first : `${first} NULLS LAST`, ...by.map(storedKey)].join(', ');
  // Only the rows of the page have all their answers worked out.
  const picked = `SELECT * FROM ${table} AS stored WHERE ${where.sql} ORDER BY ${order} ${asked.limit}`;
  const rows = asked.rows(
    `SELECT ${[...values.values()].join(', ')} FROM (${picked}) AS stored ORDER BY ${order}`,
    where.values,
  );
  return asked.withTemplates({ ...pageOf(columns, rows), sort, periods, period, notes: notesOn(asked, views) });
}

/** The fullest first. The period is the latest with any use, which for old data is not the current one. */
export function quota(asked: Asked): Page {
  const view = asked.view('quota');
  const found = asked.stream.quotas.find(({ name }) => name === view.name);
  if (!found) throw new UsageError(`${view.name} is not a quota of ${asked.stream.name}`);
  const { by, period: unit } = found.answer;
  const [name, keys] = [identifier(view.name), by.map((key) => identifier(key.name))];
  const filter = asked.filter(by, (key) => identifier(key.name));
  const uses = unit
    ? asked.rows(
        `SELECT period, max(used <> 0) FROM ${name} WHERE ${filter.sql} GROUP BY 1 ORDER BY 1 DESC LIMIT ${MOST_PERIODS}`,
        filter.values,
      )
    : [];
  const periods = uses.map(([label]) => ({ id: String(label), label: String(label) }));
  const period = choosePeriod(asked, periods, periods[uses.findIndex(([, isUsed]) => isUsed)]?.id);
  const where = allOf(filter, { sql: 'period IS ?', values: [period ?? null] });
  const page = asked.page(
    `SELECT ${[...keys, 'used', 'lim', 'remaining', 'reached'].join(', ')} FROM ${name} WHERE ${where.sql}
     ORDER BY ${['reached DESC', '1.0 * used / lim DESC', ...keys].join(', ')} ${asked.limit}`,
    where.values,
  );
  return asked.withTemplates({ ...page, periods, period, notes: notesOn(asked, [view]) });
}

/** The latest window first, and each window in the query's own order. */
export function query(asked: Asked): Page {
  const view = asked.view('query');
  const name = identifier(view.name);
  const sql = view.grouped?.window
    ? `SELECT * FROM ${name} ORDER BY julianday(window_start) DESC, row_number() OVER ()`
    : `SELECT * FROM ${name}`;
  return { ...asked.page(`${sql} ${asked.limit}`), notes: notesOn(asked, [view]) };
}

/** Whole events, the newest first: anomalies or samples from `from` to `to`, or the latest raw ones. */
export function events(asked: Asked): Page {
  const { stream, program, offset } = asked;
  const view = program.views.find(({ kind }) => kind === asked.one('kind') && /^(anomaly|sample|stream)$/.test(kind));
  if (!view?.selects[0].from) throw new UsageError(`${stream.name} keeps no such events`);
  const [from, to] = [asked.number('from'), asked.number('to')];
  const allowances = view.kind === 'sample' ? [stream.samples!] : stream.anomalies.map(({ kept }) => kept);
  const rows = view.selects.flatMap(({ from: table, values, where }, index) => {
    const [name, first] = [identifier(table!.name), table!.key[0].name];
    const tests: Condition[] = [asked.filter(stream.keys)];
    if (where) tests.push({ sql: expressionSql(where), values: [] });
    if (first === ARRIVAL.name)
      tests.push({ sql: `${first} > (SELECT max(${first}) FROM ${name}) - ${SEARCHED_EVENTS}`, values: [] });
    if (first === WINDOW.name && from !== undefined && to !== undefined) {
      const start = new Ruler(hopsOfGrid(allowances[index].grid, stream.zone)).startOf(from * MICROS) / MICROS;
      const sql = `${first} >= ? AND ${first} < ? AND ${EVENT_TIME.name} >= ? AND ${EVENT_TIME.name} < ?`;
      tests.push({ sql, values: [start, to, from * MICROS, to * MICROS] });
    }
    const test = allOf(...tests);
    return asked.rows(
      `SELECT ${values.map((value) => expressionSql(value)).join(', ')} FROM ${name} AS stored WHERE ${test.sql}
       ORDER BY ${first === WINDOW.name ? `${first} DESC, ` : ''}${EVENT_TIME.name} DESC LIMIT ${offset + PAGE_ROWS + 1}`,
      test.values,
    );
  });
  rows.sort((a, b) => Number(b[0]) - Number(a[0]));
  return asked.withTemplates(pageOf(view.columns, rows.slice(offset)));
}

/** Some of a key's values that contain `search`, from the smallest table that has them all. */
export function keys(asked: Asked): Page {
  const { stream, program } = asked;
  const key = findKey(stream, 'key', asked.one('key') ?? '');
  const groupings = program.answers.filter(({ grouping }) => grouping.by.includes(key));
  const rollups = program.rollups.toSorted(({ rollup: a }, { rollup: b }) => (a.keep === b.keep ? 0 : a.keep - b.keep));
  const table =
    (groupings.find(({ grouping }) => !grouping.where) ?? rollups.at(-1) ?? groupings[0])?.table ??
    program.views.find(({ kind, selects }) => /^(anomaly|sample|stream)$/.test(kind) && selects[0].from)?.selects[0]
      .from;
  if (!table) return pageOf([key.name], []);

  const [value, search] = [storedKey(key), asked.exactly('search') ?? ''];
  const contains = (text: string): string => `instr(lower(${text}), lower(?))`;
  const matches: Condition =
    key === templateKeyOf(stream)
      ? { sql: `${value} IN (SELECT template FROM ${TEMPLATES_TABLE} WHERE ${contains('text')})`, values: [search] }
      : { sql: search === '' ? '1' : contains(value), values: search === '' ? [] : [search] };
  const select = ({ sql, values }: Condition, most: number): Page['rows'] =>
    asked.rows(
      `SELECT nullif(value, x'') FROM (SELECT DISTINCT ${value} AS value FROM ${identifier(table.name)} AS stored
       WHERE ${sql} LIMIT ${most}) ORDER BY value`,
      values,
    );
  const found = select(matches, MOST_KEYS + 1);
  const hasMore = found.length > MOST_KEYS;
  const exact = hasMore && search !== '' ? select({ sql: `${value} = ?`, values: [search] }, 1) : [];
  const rows = [...exact, ...found.filter(([each]) => each !== exact[0]?.[0])].slice(0, MOST_KEYS);
  return asked.withTemplates({ columns: [key.name], rows, hasMore });
}

export function templates(asked: Asked): Page {
  if (!asked.compiled.policy.logs) throw new UsageError('the policy has no "logs" block');
  const sort = asked.sort(['template', 'text', 'lines', 'share', 'first', 'last'], {
    column: 'lines',
    descending: true,
  });
  const sql = `SELECT template, text, n AS lines, n / (SELECT total(n) FROM ${TEMPLATES_TABLE}) AS share, first, last
    FROM ${TEMPLATES_TABLE} WHERE instr(lower(text), lower(?))
    ORDER BY ${identifier(sort.column)}${sort.descending ? ' DESC' : ''}, template ${asked.limit}`;
  return { ...asked.page(sql, [asked.one('search') ?? '']), sort };
}

export const senders = (asked: Asked): Page =>
  asked.page(`SELECT source, events, iif(numbered, seq, NULL) AS seq, newest FROM _precomputing_sources
    ORDER BY events DESC, source ${asked.limit}`);

export const rejects = (asked: Asked): Page =>
  asked.page(`SELECT source, line, reason, iif(length(input) > ${SHOWN_INPUT}, substr(input, 1, ${SHOWN_INPUT}) || '…',
    CAST(input AS TEXT)) AS input FROM _precomputing_rejects ORDER BY id DESC ${asked.limit}`);

export const refused = (asked: Asked): Page =>
  asked.page(
    `SELECT reason, n AS events FROM ${identifier(asked.view('refused', `${asked.stream.name}_refused`).name)}`,
  );
