// One question about the log, as each program is best asked it. A row is window start, host, cpu, slowest and n.
import type { SqlValue } from '../runtime/store/store.ts';
import type { Peer } from './peers.ts';

export const QUERY = `SELECT host, avg(cpu) AS cpu, max(req.ms) AS slowest, count(*) AS n
  FROM stream WHERE env = 'prod' GROUP BY host WINDOW TUMBLING 5m`;

export interface Asking {
  args(file: string): string[];
  /** In any order, with the start in seconds or as text. */
  rows(stdout: string): SqlValue[][];
}

const valuesOf = (objects: object[]): SqlValue[][] => objects.map((object) => Object.values(object));
const fromArray = (stdout: string): SqlValue[][] => valuesOf(JSON.parse(stdout));
const fromLines = (stdout: string): SqlValue[][] => fromArray(`[${stdout.trimEnd().replaceAll('\n', ',')}]`);

// DuckDB is told the types and only the fields that it needs, which saves it a quarter of its time.
const duckdbSql = (file: string): string => `
  SELECT epoch_ms(ts::TIMESTAMP) // 300000 * 300 AS w, host, avg(cpu), max(req.ms), count(*)
  FROM read_ndjson('${file.replaceAll("'", "''")}', auto_detect = false,
    columns = {ts: 'VARCHAR', env: 'VARCHAR', host: 'VARCHAR', cpu: 'DOUBLE', req: 'STRUCT(ms DOUBLE)'})
  WHERE env = 'prod' GROUP BY ALL ORDER BY w, host`;

const JQ_PROGRAM = `
  reduce (inputs | select(.env == "prod")) as $e ({};
    .["\\($e.ts[:19] + "Z" | fromdate / 300 | floor * 300) \\($e.host)"] |=
      [.[0] + $e.cpu, ([.[1], $e.req.ms] | max), .[2] + 1])
  | to_entries[] | (.key / " ") as [$w, $host] | [($w | tonumber), $host, .value[0] / .value[2], .value[1], .value[2]]`;

const MILLER_VERBS = [
  ['filter', '$env == "prod"'],
  ['then', 'put', '$* = {"w": gmt2sec($ts) // 300 * 300, "host": $host, "cpu": $cpu, "ms": $req["ms"]}'],
  ['then', 'stats1', '-a', 'mean,max,count', '-f', 'cpu,ms', '-g', 'w,host'],
  ['then', 'cut', '-o', '-f', 'w,host,cpu_mean,ms_max,cpu_count'],
].flat();

// The search for "prod" spares angle-grinder the parsing of other lines.
const AGRIND_QUERY = `"prod" | json | where env == "prod" | timeslice(parseDate(ts)) 5m
  | avg(cpu) as cpu, max(req.ms) as slowest, count as n by _timeslice, host`;

export const ASKING: Readonly<Record<Peer | 'tailq', Asking>> = {
  tailq: { args: (file) => ['--json', QUERY, file], rows: fromLines },
  DUCKDB: { args: (file) => ['-no-init', '-json', '-c', duckdbSql(file)], rows: fromArray },
  JQ: { args: (file) => ['--null-input', '--compact-output', JQ_PROGRAM, file], rows: fromLines },
  MLR: { args: (file) => ['--ijsonl', '--ojsonl', ...MILLER_VERBS, file], rows: fromLines },
  AGRIND: { args: (file) => ['--file', file, '--output', 'json', AGRIND_QUERY], rows: fromArray },
};

/** The rows in a form that can be compared. */
export function answerOf(program: keyof typeof ASKING, stdout: string): SqlValue[][] {
  return ASKING[program]
    .rows(stdout)
    .map(([start, ...rest]) => [typeof start === 'string' ? Date.parse(start) / 1000 : start, ...rest])
    .sort((a, b) => Number(a[0]) - Number(b[0]) || (a[1]! < b[1]! ? -1 : 1));
}
