// Small deliberate mistakes, each of which the tests must notice. `from` occurs once in `file`, and `tests` are the
// likeliest to notice. A mistake in a shared definition is in both runtimes, so that comparing them cannot show it.
const [CASES, EDGES, SAME_BITS] = ['test/cases', 'test/sql/edges', 'test/property/same-bits'];

const mutation = (where) => (name, file, from, to, tests) => ({ where, name, file, from, to, tests });
const [shared, triggers, engine] = ['shared', 'triggers', 'Engine'].map(mutation);

// prettier-ignore
export const MUTATIONS = [
  shared('a tie in last goes to the earlier arrival', 'compiler/aggregates/extremes.ts',
    "measure.value, '>', timeSlot", "measure.value, '>=', timeSlot", CASES),
  shared('a tie in first goes to the later arrival', 'compiler/aggregates/extremes.ts',
    "measure.value, '<=', timeSlot", "measure.value, '<', timeSlot", CASES),
  shared('a window is dropped a second early', 'compiler/rules/grid.ts',
    'subtract(clockSecond, keep)', 'subtract(clockSecond, keep - 1)', EDGES),
  shared('a late event misses the first second that is kept', 'compiler/rules/grid.ts',
    "compare('>=', second, oldestWindow", "compare('>', second, oldestWindow", EDGES),
  shared('a raw event on the edge of retention is hidden', 'compiler/rules/raw.ts',
    "compare('>=', column(EVENT_TIME, 'stored')", "compare('>', column(EVENT_TIME, 'stored')", EDGES),
  shared('weeks start on Sunday', 'compiler/rules/grid.ts',
    'FIRST_MONDAY = 4 * DAY', 'FIRST_MONDAY = 3 * DAY', EDGES),
  shared('an event exactly one leap ahead leaps', 'compiler/rules/clock.ts',
    "compare('>', event.time, add(clock", "compare('>=', event.time, add(clock", 'test/sql/clock'),
  shared('nine leaping events move the clock', 'compiler/rules/clock.ts',
    'LEAPS_TO_BELIEVE = 10', 'LEAPS_TO_BELIEVE = 9', 'test/sql/clock'),
  shared('the baseline is clipped at 1.6 deviations', 'compiler/rules/anomalies.ts',
    'CLIP = 1.5', 'CLIP = 1.6', EDGES),
  shared('the first event after warm-up is not judged', 'compiler/rules/anomalies.ts',
    "compare('>=', seen, warmup)", "compare('>', seen, warmup)", EDGES),
  shared('the baseline starts again one event late', 'compiler/rules/anomalies.ts',
    "compare('>=', add(run, 1), memory)", "compare('>', add(run, 1), memory)", EDGES),
  shared("a percentile's buckets are shifted by one", 'compiler/aggregates/percentile.ts',
    'add(edge, -LOWEST_LOGARITHM * density)', 'add(edge, -LOWEST_LOGARITHM * density - 1)', CASES),
  shared('stddev divides by n', 'compiler/aggregates/stddev.ts',
    'subtract(n, 1)', 'subtract(n, 0)', CASES),
  shared('the last place for a kept event stays empty', 'compiler/rules/kept-events.ts',
    "compare('<=', place, allowance.count)", "compare('<', place, allowance.count)", EDGES),
  shared('an id is forgotten a second early', 'compiler/rules/exact.ts',
    "compare('>=', lookup(table, row.key, column(UNTIL))", "compare('>', lookup(table, row.key, column(UNTIL))", EDGES),
  shared('an event exactly at the limit is late', 'compiler/rules/exact.ts',
    "compare('<', event.time, subtract(column(CLOCK)", "compare('<=', event.time, subtract(column(CLOCK)", EDGES),

  triggers('a window before 1970 starts late', 'compiler/ir/arithmetic.ts',
    '($0 % ${divisor} < 0)`', '($0 % ${divisor} < -${divisor})`', CASES),
  triggers('retention deletes the oldest window that is kept', 'compiler/emit-sql/retention.ts',
    '${time} < ${horizon};', '${time} <= ${horizon};', EDGES),
  triggers("a sample's hash is mixed differently", 'compiler/ir/hash.ts',
    '($0 * ${MIX_MULTIPLIER} &', '($0 * ${MIX_MULTIPLIER + 2} &', SAME_BITS),

  engine('a window before 1970 starts late', 'compiler/ir/arithmetic.ts',
    'Math.floor($0 / ${divisor})', 'Math.trunc($0 / ${divisor})', CASES),
  engine('a row on the edge of retention is not saved', 'runtime/engine/cached-table.ts',
    'this.expiryOffset] < horizon', 'this.expiryOffset] <= horizon', EDGES),
  engine('a raw event on the edge of retention is not saved', 'runtime/engine/appended-table.ts',
    'expiryOffset] < horizon', 'expiryOffset] <= horizon', EDGES),
  engine('the newest stored window is taken for absent', 'runtime/engine/keyed-table.ts',
    '> this.storedUpTo', '>= this.storedUpTo', SAME_BITS),
  engine('a key that was dropped from memory is taken for new', 'runtime/engine/key-numbers.ts',
    'forgotten.add(', 'forgotten.mayHave(', SAME_BITS),
  engine("another client's INSERT is overwritten", 'runtime/engine/engine.ts',
    '    this.catchUp();\n    this.log.clear();', '    this.log.clear();', SAME_BITS),
  engine('a resent last event counts twice', 'runtime/load/intake.ts',
    'this.resending = seq <= sender.seq', 'this.resending = seq < sender.seq', 'test/cli/put.test'),
  engine('a sorted load repeats the last event before a kill', 'runtime/load/sort/stretch.ts',
    'offset <= mark.offset', 'offset < mark.offset', 'test/load/sort'),
];

/** Throws unless there is exactly one place for it. */
export function mutated(source, { name, file, from, to }) {
  const parts = source.split(from);
  if (parts.length !== 2) throw new Error(`"${name}": ${file} has ${parts.length - 1} places with: ${from}`);
  return parts.join(to);
}
