// Matches the names of a header to what the policy wants.
import { pathText } from '../../../compiler/check/names.ts';
import type { FieldType } from '../../../compiler/policy.ts';
import { toInteger } from '../../../compiler/values/number.ts';
import { nearest } from '../../../grammar/diagnostics.ts';
import { didYouMean, TEXT_HINT } from '../absent.ts';
import { listed } from '../faults.ts';
import { spelled } from '../paths.ts';
import { hasOptionalTime, isWholeRecord, type PlannedField, type ReadPlan } from '../plan.ts';
import { isDateAlone, isTimeOfDay, looksLikeTime, NO_TIME, TIME_NAMES } from '../times.ts';
import type { Guess } from './inferred.ts';
import { looksLikeNumber } from './numbers.ts';

/** One thing that a column's cell is read as. */
export type Use =
  | { readonly kind: 'seq' }
  /** Where a column holds only the time of day, `date` is the column with the rest. */
  | { readonly kind: 'time'; readonly target: number; readonly date?: number }
  /** `numeric` is `any` where every numeric cell is a number. */
  | { readonly kind: FieldType | 'numeric'; readonly target: number; readonly field: number }
  | { readonly kind: 'guessed'; readonly target: number; readonly field: number; readonly guess: Guess };

export const needsDate = (use: Use): use is Use & { date: number } => use.kind === 'time' && use.date !== undefined;

export interface Columns {
  readonly names: readonly string[];
  readonly uses: readonly (readonly Use[])[];
  /** A record may end after so many cells, because the rest are optional or unnamed. */
  readonly needed: number;
  /** How many columns were found by their names. */
  readonly named: number;
  /** Why these columns will not do, if they will not. */
  readonly problem: string | undefined;
  readonly notes: readonly string[];
}

const TIME_OF_DAY_NAME = /^(?:time|hour|time.of.day)$/;

export const folded = (name: string): string => name.trim().normalize('NFC').toLowerCase();

/** The columns of CSV without a header. Undefined where a query or several streams leave that open. */
export function defaultNames({ targets, numbered, declared }: ReadPlan): string[] | undefined {
  if (targets.length > 1 || !declared) return undefined;
  const [{ time, fields }] = targets;
  return [
    ...(numbered ? ['seq'] : []),
    ...(time === 'arrival' ? [] : [time.path ? pathText(time.path) : 'ts']),
    ...new Set(fields.filter(({ preset }) => preset === null).map(({ path }) => pathText(path))),
  ];
}

/** `example` is the first record under these names, if it is known. */
export function matchColumns(plan: ReadPlan, names: readonly string[], example?: readonly string[]): Columns {
  const uses: Use[][] = names.map(() => []);
  const problems: string[] = [];
  const notes = new Set<string>();
  const byName = new Map<string, number[]>();
  names.map(folded).forEach((name, column) => byName.get(name)?.push(column) ?? byName.set(name, [column]));
  let needed = 0;

  const find = (name: string): number => {
    const alike = byName.get(folded(name)) ?? [];
    const exact = alike.filter((column) => names[column] === name);
    const found = exact.length > 0 ? exact : alike;
    if (found.length > 1) problems.push(`columns ${found[0] + 1} and ${found[1] + 1} are both named "${name}"`);
    return found[0] ?? -1;
  };
  const use = (column: number, as: Use, optional = false): void => {
    uses[column].push(as);
    if (!optional) needed = Math.max(needed, column + 1);
  };

  const useAsTime = (column: number, target: number, announce: boolean): void => {
    const pair = example && dateAndTime(column, names, example);
    use(pair?.time ?? column, { kind: 'time', target, date: pair?.date });
    if (pair) notes.add(`the time is taken from "${names[pair.date]}" and "${names[pair.time]}"`);
    else if (announce) notes.add(`the time is taken from "${names[column]}"`);
  };

  const lacking: PlannedField[] = [];
  plan.targets.forEach(({ fields }, target) => {
    fields.forEach((field, index) => {
      if (isWholeRecord(field)) return;
      const name = pathText(field.path);
      const column = find(name);
      const { guess, numeric, type } = field;
      const as: Use = guess
        ? { kind: 'guessed', target, field: index, guess }
        : { kind: numeric ? 'numeric' : type, target, field: index };
      if (column >= 0) use(column, as, field.optional && !plan.isTable);
      if (field.preset !== null) {
        if (column >= 0) notes.add(`the input has its own "${name}", so --set ${field.name} is not used`);
      } else if (column < 0 && field.type === 'any') {
        const close = nearest(name, names);
        notes.add(
          `there is no column "${name}"${example?.includes(name) ? TEXT_HINT : didYouMean(close === undefined ? undefined : [close])}`,
        );
      } else if (column < 0 && field.optional) notes.add(`there is no column "${name}", so ${field.name} is NULL`);
      else if (column < 0) lacking.push(field);
    });
  });

  const untimed: number[] = [];
  plan.targets.forEach(({ time }, target) => {
    if (time === 'arrival') return;
    const wanted = time.path ? [pathText(time.path)] : TIME_NAMES;
    const name = wanted.find((candidate) => byName.has(folded(candidate)));
    if (name !== undefined) useAsTime(find(name), target, !time.path && name !== 'ts');
    else if (time.path) {
      const close = nearest(wanted[0], names);
      problems.push(`there is no column "${wanted[0]}" for the time${close ? `; did you mean "${close}"?` : ''}`);
    } else untimed.push(target);
  });
  const named = uses.filter((as) => as.length > 0).length;

  if (plan.numbered) {
    const column = Math.max(0, find('seq'));
    if (uses[column].some(({ kind }) => kind === 'time' || kind === 'text')) {
      problems.push(`--seq needs each event's number in the first column, but that is "${names[0]}"`);
    }
    use(column, { kind: 'seq' });
  }
  const spare = names.flatMap((_, column) => (uses[column].length === 0 ? column : []));
  if (untimed.length > 0) {
    const likely = example ? spare.filter((column) => looksLikeTime(example[column])) : [];
    if (likely.length === 1) for (const target of untimed) useAsTime(likely[0], target, true);
    else if (untimed.some((target) => !hasOptionalTime(plan.targets[target]))) problems.push(NO_TIME);
  }

  const unused = spare.filter((column) => uses[column].length === 0);
  const complaints = new Set([...lacking.map((field) => describeLacking(field, names, unused, example)), ...problems]);
  if (lacking.length > 0 && plan.targets.length > 1) complaints.add('to load one stream only, name it with --stream');
  return {
    names,
    uses,
    // An ignored column must be there too, or a cell lost earlier in the record would go unnoticed.
    needed: Math.max(
      needed,
      ...unused
        .filter((column) => names[column] !== '')
        .slice(-1)
        .map((column) => column + 1),
    ),
    named,
    problem: complaints.size === 0 ? undefined : [...complaints, `the columns are: ${listed(names)}`].join('\n  '),
    notes: [...notes],
  };
}

/** The columns of a date and its time of day, if this column is one of them and no other could be. */
function dateAndTime(
  column: number,
  names: readonly string[],
  example: readonly string[],
): { date: number; time: number } | undefined {
  const those = (test: (cell: string) => boolean): number[] => example.flatMap((cell, at) => (test(cell) ? at : []));
  // A duration looks like a time of day, so only its name makes a column the other half of a date.
  const times = those(isTimeOfDay).filter((at) => at === column || TIME_OF_DAY_NAME.test(folded(names[at] ?? '')));
  const dates = times.length === 1 ? those(isDateAlone) : [];
  const paired = dates.length === 1 && (column === dates[0] || column === times[0]);
  return paired ? { date: dates[0], time: times[0] } : undefined;
}

function describeLacking(
  field: PlannedField,
  names: readonly string[],
  unused: readonly number[],
  example: readonly string[] = [],
): string {
  const name = pathText(field.path);
  const isNumeric = (column: number): boolean => looksLikeNumber(example[column] ?? '');
  const namesOf = (columns: readonly number[]): string[] => columns.map((column) => names[column]);
  const alike = unused.filter((column) => names[column] !== '' && isNumeric(column) === (field.type !== 'text'));
  // A column of the right kind beats a similar name: "side" is close to "size", but holds no numbers.
  const close =
    nearest(name, namesOf(alike)) ??
    (field.type === 'text' || alike.length === 0 ? nearest(name, namesOf(unused)) : undefined);
  const column = close === undefined ? alike.at(0) : names.indexOf(close);
  const lack = `there is no column "${name}" for the ${field.role} ${field.name}`;
  const preset = `give every event the same with --set ${field.name}=...`;
  if (column === undefined) return field.role === 'id' ? lack : `${lack}; ${preset}`;
  const fractional = field.type === 'integer' && isNumeric(column) && toInteger(example[column]) === undefined;
  const line = `${field.role} ${spelled(field.name)} ${fractional ? 'real' : field.type} from ${spelled(names[column])}`;
  const rest = { id: ' refuse repeats ...', key: `; or ${preset}`, value: '', field: '' }[field.role];
  return `${lack}; if "${names[column]}" is meant, write in the policy: ${line}${rest}`;
}
