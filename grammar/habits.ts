// Fixes for what people write out of habit from SQL and other languages. The grammar only knows what it expected.

/** Enough of a line to know a habit by. */
const REACH = 80;

/** The first pattern that fits the line wins. In it, ‸ is the place of the mistake. A fix may use its groups. */
type Habit = readonly [RegExp, string];

const POLICY_HABITS: readonly Habit[] = [
  [/‸(--|\/\/|\/\*)|\/‸[/*]|-‸-/, 'a comment starts with #'],
  [/^\s*‸}/, 'no stream is open here; remove it'],
  [/^\s*‸(\w+ *= *\w+\()/, 'an answer starts with "precompute": precompute $1...)'],
  [
    /^\s*‸(create|select)\b/i,
    'a policy starts with "stream", or with a name for its query: precompute NAME = SELECT ...',
  ],
  [/^‸(\w+,\w+,|{\s*")/, 'is this a data file? A policy starts with: stream NAME { ... }'],
  [/\bstream +(\w+) ?‸(?!exact\b)-?(\w+) *{/i, 'a name is one word: $1_$2'],

  [/\b(key|value|field) +(text|integer|real) +‸(\w+)/i, 'the name comes first: $1 $3 $2'],
  [/\b(key|value|field) +(\w+) *‸: *(\w+)/i, 'leave out the colon'],
  [/\b(key|value|field) +(\w+) *, *‸(\w+)/i, 'each has a line of its own: $1 $2  $1 $3'],
  [/\b(key|value|field) +(\w+)‸([.-])(\w+)/i, 'name it, and say where the input has it: $1 $2_$4 from $2$3$4'],
  [/\b(key|value|field) +‸(\d\w*)/i, 'a name that starts with a digit needs backticks: $1 `$2`'],
  [/\b(key|value|field) +\w+ +‸(big|small)?int\d*\b/i, 'did you mean "integer"?'],
  [/\b(key|value|field) +\w+ +‸(float\d*|double|number|numeric|decimal)\b/i, 'did you mean "real"?'],
  [/\b(key|value|field) +\w+ +‸(string|str|varchar|char|uuid)\b/i, 'did you mean "text"?'],
  [/\b(key|value|field) +\w+ +‸bool(ean)?\b/i, 'the types are text, integer and real; use integer for 1 and 0'],
  [/\b(?:key|value|field) +(\w+) +‸(timestamp|datetime|date)\b/i, "for the event's time, write: time from $1"],
  [/\b(key|value|field) .*‸(not +)?null(able)?\b/i, 'only a value is required, unless it is marked "optional"'],
  [/^\s*‸(\w+) +(real|integer)\b/i, 'start with key, value or field: value $1 $2'],
  [/^\s*‸(\w+) +text\b/i, 'start with key, value or field: key $1 text'],
  [/^\s*‸(?:tag|label|dimension) +(\w+)/i, 'what you group by is a key: key $1'],
  [/^\s*‸(?:metric|measure) +(\w+)/i, 'what you measure is a value: value $1'],
  [/\bderive +(\w+) +‸(real|integer)\b/i, 'its type follows from the formula: derive $1 = ...'],
  [/^\s*‸where\b/i, 'it goes before the brace: stream NAME where ... {'],

  [/^\s*‸keep +(\w+)/i, 'say what to keep: "raw keep $1" for whole events, or "rollup 1m keep $1"'],
  [/\bkeep +‸(always|all|never|inf\w*|unlimited)\b/i, 'write "keep forever"'],
  [/\b(future|leap) +‸[a-z]/i, 'write a duration, or "$1 any" for no limit'],
  [/\brollup +\w+‸,/i, 'each rollup has a line of its own, with its own keep'],
  [/\brollup .*‸(group +)?by\b/i, "a rollup is always by all of the stream's keys; remove this"],
  [/\bquantiles +‸[\d.]/i, 'name the values, as in "quantiles ms"; each gets p50, p90, p95 and p99'],
  [/\brollup .*\bquantile +‸(\w+)/i, 'did you mean "quantiles $1"?'],
  [/\b(rollup|keep) +‸\d+ *(ms|us|ns)\b/i, 'the shortest duration is 1s'],
  [/\banomalies .*‸(log|change)\b/i, '"$1" goes before "z >"'],
  [/\b(memory|warmup) +‸\d+[a-z]/i, 'it counts events, not time: $1 500'],
  [/\banomalies .*\bkeep +‸\d+[a-z]/i, 'this is how many to keep: keep 20 per 1m; they last as long as that rollup'],

  [/= *‸["']select\b/i, 'leave out the quotes'],
  [/\bprecompute +(\w+)‸\(/i, 'name the answer: precompute NAME = $1(...)'],
  [/= *count\( *‸[*)\d]/i, 'name the stream: count(STREAM)'],
  [/= *count\( *distinct +‸([\w.]+)/i, 'write distinct($1)'],
  [/= *(?:percentile|quantile)\w*\(([\w.]+)‸,/i, 'the rank is part of the name: p99($1)'],
  [/= *p(\d+)‸\.(\d+)/i, 'leave out the point: p$1$2'],
  [/\bprecompute .*\([\w.]+ *‸[-+*/]/i, 'put the formula in the stream, as "derive NAME = ...", and name it here'],
  [/\bprecompute .*\) *‸[-+*/]/i, 'an answer is one function; make two, and combine them in a SELECT'],
  [/\bprecompute .*‸group +by\b/i, 'write "by" alone'],
  [/\bprecompute .*\bby .*?(\w+)‸\.(\w+)/i, 'name the key alone: $2'],
  [/\bprecompute .*\bper +‸(\d\w*)/i, 'for windows of any length, add to the stream: rollup $1 keep 30d'],
  [/\bprecompute .*‸keep\b/i, 'answers are kept for good; only raw events and rollups expire'],
];

const EXPRESSION_HABITS: readonly Habit[] = [
  [/‸[‘’“”]/, 'use straight quotes'],
  [/‸&&/, 'write AND'],
  [/\|\| *[\w.]+ *‸[<>=!]/, '|| joins text; write OR'],
  [/‸!(?!=)/, 'write NOT'],
  [/‸\?.*:/, 'write iif(condition, then, else)'],
  [/(\w+)‸::(\w+)/, 'write CAST($1 AS $2)'],
  [/\w *(‸\^|\*‸\*)/, 'there are no powers; multiply, or use sqrt()'],
  [/<=? *[\w.]+ *‸<|>=? *[\w.]+ *‸>/, 'compare twice and join with AND, or use BETWEEN'],
];

const SELECT_HABITS: readonly Habit[] = [
  [/\bselect +top +‸(\d+)/i, 'write LIMIT $1 at the end'],
  [/\b(tumbling|hopping|every|window) *‸(\(|'|interval\b|size\b)/i, 'write the duration alone: $1 5m'],
  [/\bwindow +‸(sliding|hop)\b/i, 'for windows that overlap: WINDOW HOPPING 5m EVERY 1m'],
  [/\b(tumbling|hopping|every|window) +‸\d+ *(ms|us|ns)\b/i, 'the shortest duration is 1s'],
  [/‸ilike\b/i, 'write LIKE, which ignores the case of ASCII letters'],
  [/\blimit +(\d+) *‸, *(\d+)/i, 'write LIMIT $2 OFFSET $1'],
  [/(\w+) *(?:-‸>>?|‸->>?|->‸>) *'?(\w+)/, 'a nested field is a path: $1.$2'],
  [/[ (,]‸\.(\w+)/, 'a path starts with its first name: $1'],
  [/, *‸from\b/i, 'remove the comma'],
  [/\bselect +‸from\b/i, 'say what to show: SELECT count(*), or SELECT * for whole events'],
  [/^\s*‸with\b|\( *select +‸|‸union\b/i, 'a query is one SELECT, without subqueries, WITH or UNION'],
  [
    /^\s*‸[\w./-]+\.(jsonl?|ndjson|csv|log|gz)\b|\bfrom +(‸['./]|[\w-]+‸[./-])/i,
    'write FROM stream, and name files after the query',
  ],
  [/\b(?<!window +)(tumbling|hopping) +‸\d/i, 'start with WINDOW: WINDOW $1 ...'],
  [
    /\b(tumble|hop|time|time_bucket|bin)\(.*(\binterval +‸'|‸\d+[a-z])/i,
    'group by time with a clause of its own: WINDOW TUMBLING 5m',
  ],
  [/\binterval +‸['\d]/i, "ts is in seconds, and can meet a time: ts > '2025-06-01T09:00:00Z'"],
  [/[<>=] *‸(\d+)(ms|[smhd])\b/, "write a plain number, in the field's own unit"],
  [/\bp(\d+)‸\.(\d+)\(/i, 'leave out the point: p$1$2'],
  [/‸filter\b/i, 'it needs parentheses: FILTER (WHERE ...)'],
  [/\bas +‸'([^']*)'/i, 'single quotes make text; a name takes double quotes: "$1"'],
  [/(\w+)‸\[['"]([^'"]*)/, 'a nested field is a path: $1."$2"'],
  [/‸\$\.([\w.]+)/, 'a path starts with its first name: $1'],
  [/‸(~|=~|regexp\b|rlike\b|similar\b)|=‸~/i, "there are no regular expressions; use LIKE '/api%', or instr()"],
  [/‸(group|order)by\b/i, 'it is two words: $1 BY'],
  [/‸(form|frm|fron) /i, 'did you mean "FROM"?'],
];

const TABLE_HABITS: readonly Habit[] = [
  [/\b(from|join) +([a-z_]\w*)‸\.\w/i, "a table has its file's name without the extension: $1 $2"],
  [/\b(from|join) +([\w-]*‸[\w-]*-[\w-]+)/i, 'a name that is not one word needs double quotes: $1 "my-table"'],
  [/\b(from|join) +(‸['./]|[\w-]+‸[./])/i, 'give the file a name with --table NAME=PATH, and write $1 NAME'],
];

/** The fix for a syntax mistake at `offset`, if it looks like a known habit. */
export function fixForHabit(text: string, offset: number, inSelect: boolean, overTables = false): string | undefined {
  const before = text.slice(Math.max(0, offset - REACH), offset).split(/[\r\n]/);
  const [after] = text.slice(offset, offset + REACH).split(/[\r\n]/);
  const line = `${before.at(-1)}‸${after}`.replaceAll('\t', ' ');
  const habits = inSelect ? [...(overTables ? TABLE_HABITS : []), ...SELECT_HABITS] : POLICY_HABITS;
  for (const [pattern, fix] of [...habits, ...EXPRESSION_HABITS]) {
    const groups = pattern.exec(line);
    if (groups) return fix.replace(/\$(\d)/g, (_, group: string) => groups[Number(group)]);
  }
  return undefined;
}
