// Which events a stream takes, and which it cannot use. All of this comes before the first write.
import { TIME } from '../check/expression.ts';
import { add } from '../ir/arithmetic.ts';
import { apply, Binding, type Expr, type Operator, variable, variablesOf } from '../ir/expr.ts';
import { and, compare, isNull, isPresent, or, unless } from '../ir/logic.ts';
import type { Refusal, Step } from '../ir/program.ts';
import { type Event, inputExpr } from '../lower/event.ts';
import type { ComputedField, FieldType, InputField, Stream } from '../policy.ts';
import { LARGEST_REAL } from '../values/number.ts';
import { EARLIEST_TIME, LATEST_TIME, MICROS, NOW_SQL, TIME_FORMS } from '../values/time.ts';

export const NOW = apply({ sql: NOW_SQL, binding: Binding.product, js: 'wallClock[0]' }, 'whole', []);

const WITHIN_REALS: Operator = {
  sql: `$0 BETWEEN -${LARGEST_REAL} AND ${LARGEST_REAL}`,
  binding: Binding.comparison,
  js: `$0 === $0 ? Math.abs(Number($0)) <= ${LARGEST_REAL} : null`,
};

export const withinReals = (x: Expr): Expr => apply(WITHIN_REALS, 'boolean', [x]);

const WANTED: Record<FieldType, string> = {
  real: `a number (within ±${LARGEST_REAL})`,
  integer: 'a whole number that fits 64 bits; declare it real if it can have a fraction',
  any: `text without NUL characters, or a number (within ±${LARGEST_REAL})`,
  text: 'text without NUL characters, or a whole number',
};

const NOT_ROUNDED = 'a floating-point number past 2^53 may have lost digits';
const WANTED_ID: Partial<Record<FieldType, string>> = {
  text: `${WANTED.text}; ${NOT_ROUNDED}`,
  integer: `a whole number that fits 64 bits; ${NOT_ROUNDED}`,
};

/** Two such ids may have been rounded to one. The Engine's cells do not tell, so whoever fills them must refuse it. */
const isRounded = ({ name, type }: InputField): Expr =>
  apply(
    { sql: `typeof(#0) = 'real' AND abs(#0) > ${Number.MAX_SAFE_INTEGER}`, binding: Binding.and, js: 'false' },
    'boolean',
    [variable(name, type)],
  );

const MISSING = 'is missing; declare it optional if events may lack it';

export const refusal = (stream: Stream, field: string, when: Expr, complaint: string): Refusal => ({
  when,
  field,
  message: `${stream.name}: ${field} ${complaint}`,
  isMissing: complaint === MISSING,
});

function notATime(stream: Stream, time: Expr): Refusal {
  const inRange = and(compare('>=', time, EARLIEST_TIME), compare('<', time, LATEST_TIME));
  return refusal(stream, TIME, unless(inRange), `must be a time: ${TIME_FORMS}`);
}

export function timeRefusals(stream: Stream, time: Expr): Refusal[] {
  if (stream.future === Infinity) return [notATime(stream, time)];
  const complaint = `is more than ${stream.future}s in the future; check the sender's clock and time zone, or raise "future" in the policy`;
  return [
    notATime(stream, time),
    refusal(stream, TIME, compare('>', time, add(NOW, stream.future * MICROS)), complaint),
  ];
}

/** What is decided on the inputs as they came. */
export function admitInputs(event: Event): Step[] {
  const { stream } = event;
  const isUnusable = (field: InputField): Expr => inputExpr(event.input(field), 'unusable');
  const unusable = (field: InputField): Refusal =>
    field.role === 'id'
      ? refusal(stream, field.name, or(isUnusable(field), isRounded(field)), `must be ${WANTED_ID[field.type]}`)
      : refusal(stream, field.name, isUnusable(field), `must be ${WANTED[field.type]}`);
  const missing = (field: InputField): Refusal[] =>
    field.required
      ? [
          refusal(
            stream,
            field.name,
            inputExpr(event.input(field), 'missing'),
            field.role === 'id' ? 'is missing; every event needs its id' : MISSING,
          ),
        ]
      : [];
  const timeFirst = (expr: Expr): Refusal[] =>
    variablesOf(expr).has(TIME) ? [notATime(stream, inputExpr(event.timeInput, 'value'))] : [];
  const notWhole = ({ name, isNotWhole }: ComputedField): Refusal[] =>
    isNotWhole
      ? [
          ...timeFirst(isNotWhole),
          refusal(stream, name, event.beforeAdmission(isNotWhole), 'must come out as a whole number that fits 64 bits'),
        ]
      : [];

  const filterReads = stream.where ? variablesOf(stream.where) : new Set();
  const filter: Step[] = stream.where
    ? [
        {
          kind: 'refuse',
          refusals: [
            ...timeFirst(stream.where),
            ...stream.inputs.filter(({ name }) => filterReads.has(name)).map(unusable),
          ],
        },
        {
          kind: 'stop',
          comment: "Take only the events that pass the stream's where.",
          when: unless(event.beforeChecks(stream.where)),
          notTaken: true,
        },
      ]
    : [];
  const refusals = [
    ...stream.inputs.flatMap((field) => [...missing(field), ...(filterReads.has(field.name) ? [] : [unusable(field)])]),
    ...stream.computed.flatMap(notWhole),
  ];
  return [...filter, { kind: 'refuse', comment: 'An unusable event aborts the INSERT and changes nothing.', refusals }];
}

/** What is decided once the time and the derived values are worked out. */
export function admitWorkedOut(event: Event): Step {
  const { stream } = event;
  const outOfRange = (field: ComputedField): Refusal => {
    const value = event.stored(field);
    const fits = withinReals(value);
    return refusal(
      stream,
      field.name,
      field.required ? unless(fits) : and(isPresent(value), unless(fits)),
      `must come out as ${WANTED.real}`,
    );
  };
  const missingKeys = stream.computed
    .filter(({ role, required }) => role === 'key' && required)
    .map((key) => refusal(stream, key.name, isNull(event.valueOf(key)), MISSING));
  const derived = stream.computed.filter(({ role }) => role === 'value');
  return {
    kind: 'refuse',
    refusals: [...timeRefusals(stream, event.time), ...missingKeys, ...derived.map(outOfRange)],
  };
}
