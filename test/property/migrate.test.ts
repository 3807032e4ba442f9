import { join } from 'node:path';
import fc from 'fast-check';
import { compile } from '../../compiler/index.ts';
import { toTime } from '../../compiler/values/time.ts';
import { migrateStore } from '../../runtime/migrate/migrate.ts';
import { type Gap, readGaps } from '../../runtime/read/gaps.ts';
import { storedPolicy } from '../../runtime/store/schema.ts';
import { openStore } from '../../runtime/store/sqlite.ts';
import { isoText, periodText } from '../reference/calendar.ts';
import { differences, type ExpectedView, type Table } from '../reference/expected.ts';
import { Unspecified } from '../reference/expression.ts';
import { keysOf, type Policy, type Step, type Stream } from '../reference/model.ts';
import { Reference } from '../reference/reference.ts';
import { oneOf, upTo } from './generate/choices.ts';
import { exactScenarios } from './generate/exact.ts';
import { policies } from './generate/policies.ts';
import { printPolicy } from './generate/print.ts';
import { declaredQueries } from './generate/queries.ts';
import { type Scenario, scenarios } from './generate/scenarios.ts';
import { stepFor, versionDraft, versionOf } from './generate/versions.ts';
import { assertNone } from './support/agreement.ts';
import { check } from './support/check.ts';
import { connect, inFolder, readTable, storedRows } from './support/database.ts';
import { OpenEngine, Triggers } from './support/runtimes.ts';

/** The steps that every version takes alike, with times that mean the same in any zone. */
function usableSteps({ text, steps }: Scenario): Step[] {
  const compiled = compile(text);
  const triggers = new Triggers(connect().exec(compiled.sql), compiled);
  const usable = steps.filter((step) => triggers.take(step) === null);
  triggers.connection.close();
  return usable.map((step) => {
    const micros = toTime(step.ts, compiled.policy.zone) ?? 0;
    const second = Math.floor(micros / 1e6);
    return { ...step, ts: isoText(second).replace('Z', `.${String(micros - second * 1e6).padStart(6, '0')}Z`) };
  });
}

function withStore<Result>(path: string, use: (store: ReturnType<typeof openStore>) => Result): Result {
  const store = openStore(path, { access: 'write' });
  try {
    store.exec('PRAGMA synchronous = OFF');
    return use(store);
  } finally {
    store.close();
  }
}

const migrate = (path: string, policy: Policy, options: object) =>
  withStore(path, (store) =>
    migrateStore(store, compile(printPolicy(policy)), {
      ...options,
      openScratch: () => openStore(':memory:', { access: 'engine' }),
    }),
  );

function feed(path: string, steps: Step[], byEngine: boolean): void {
  const compiled = withStore(path, storedPolicy);
  if (byEngine && steps.every(({ inputs }) => inputs)) {
    const running = new OpenEngine(path, compiled);
    running.apply(steps);
    running.engine.checkpoint();
    return running.close();
  }
  const triggers = new Triggers(connect(path), compiled);
  for (const step of steps) expect(triggers.take(step)).toBeNull();
  triggers.connection.close();
}

/** The time at which a row's window or event is, or else only whether it is after a time. */
function isFrom(stream: Stream, view: string, columns: string[], row: unknown[], since: number): boolean {
  const per = stream.answers.find(({ name }) => name === view)?.per;
  if (since === -Infinity) return true;
  if (per) return String(row.at(-2)).slice(0, 13) > periodText(since - 1, per, stream.zone).slice(0, 13);
  if (columns[0] === 'window_start') return Date.parse(String(row[0])) * 1000 >= since;
  const isTimed = view === stream.name || (view.startsWith(`${stream.name}_`) && columns[1] === 'window_start');
  return isTimed && Math.round(Number(row[0]) * 1e6) >= since;
}

/** Compares what the file says it covers. A part that it does not is made equal to what was expected. */
function coveredDifferences(stream: Stream, view: ExpectedView, actual: Table, gaps: Gap[]): string[] {
  if (gaps.length === 0) return differences(view, actual);
  if (/_(sample|anomaly|refused_event)$/.test(view.name)) return [];
  // Events under a NULL key are not compared below, but they must all be there.
  if (
    view.columns[1] === 'window_start' &&
    view.name.startsWith(`${stream.name}_`) &&
    gaps.every(({ part }) => part !== 'rows')
  ) {
    const total = (rows: unknown[][]) => rows.reduce((sum, row) => sum + Number(row[view.columns.indexOf('n')]), 0);
    expect(total(actual.rows)).toBe(total([...view.groups.values()].flatMap(({ rows }) => rows)));
  }
  const covers = (row: unknown[], { since }: Gap) => isFrom(stream, view.name, view.columns, row, since);
  const isPart = ({ part, field }: Gap, column: string) =>
    part === 'anomalies'
      ? column === 'anomalies'
      : view.name === stream.name || part === 'key'
        ? column === field
        : column.startsWith(field) && (part === 'field' ? /^_[a-z]+\d*$/ : /^_p\d+$/).test(column.slice(field.length));
  const masked = <Cell>(rows: Cell[][]) =>
    rows
      .filter((row) => gaps.every((gap) => !['rows', 'key'].includes(gap.part) || covers(row, gap)))
      .map((row) =>
        row.map((cell, at) => (gaps.some((gap) => isPart(gap, view.columns[at]) && !covers(row, gap)) ? null : cell)),
      );
  const groups = [...view.groups].map(
    ([identity, { rows, count }]) => [identity, { rows: masked(rows), count: count && masked(rows).length }] as const,
  );
  const renumbered = groups.filter(([, { count }]) => count).map(([, group], at) => [`row ${at}`, group] as const);
  return differences(
    { ...view, groups: new Map(view.name === stream.name ? renumbered : groups) },
    { ...actual, rows: masked(actual.rows) },
  );
}

/** Without raw events, the order of arrival is not known across keys. */
const hasTiesAcrossKeys = (reference: Reference, stream: Stream) => {
  const times = reference.histories.find((history) => history.stream === stream)!.events.map(({ micros }) => micros);
  return new Set(times).size < times.length;
};

const schemaOf = (file) => file.prepare('SELECT name FROM sqlite_master').pluck().all();

const seen = { filled: 0, partial: 0, whole: 0 };

function migratesRight(scenario: Scenario, drafts: Parameters<typeof versionOf>[1][], byEngine: boolean): void {
  const full = scenario.policy;
  const versions = drafts.map((draft) => versionOf(full, draft));
  const steps = usableSteps(scenario);
  const last = versions.at(-1)!;
  const reference = new Reference(last);
  const share = (at: number) => Math.ceil((steps.length * at) / versions.length);
  const regrouped = new Set<string>();
  inFolder((folder) => {
    const path = join(folder, 'file.db');
    const file = connect(path).exec(compile(printPolicy(versions[0])).sql);
    try {
      for (const [at, version] of versions.entries()) {
        if (at > 0) {
          const before = storedRows(file);
          const plan = migrate(path, version, { dryRun: true });
          const loses = plan.changes.some((change) => change.loses);
          if (loses) expect(() => migrate(path, version, {})).toThrow(/would lose/);
          expect(storedRows(file)).toEqual(before);
          expect(migrate(path, version, { drop: loses })).toEqual(plan);
          // A connection sees a new schema only once it has read something.
          schemaOf(file);
          const migrated = [storedRows(file), schemaOf(file)];
          file.exec(compile(printPolicy(version)).sql);
          expect([storedRows(file), schemaOf(file)]).toEqual(migrated);
          for (const { subject, detail } of plan.changes) {
            if (/filled from/.test(detail)) seen.filled++;
            if (/filled from (?!raw events)/.test(detail)) regrouped.add(subject);
          }
        }
        const next = steps.slice(share(at), share(at + 1));
        for (const step of next) reference.take(stepFor(last, full, step));
        feed(
          path,
          next.map((step) => stepFor(version, full, step)),
          byEngine,
        );
      }
      const gaps = withStore(path, readGaps);
      seen[gaps.length > 0 ? 'partial' : 'whole']++;
      for (const [index, stream] of last.entries()) {
        const alone = Object.assign(new Reference([]), { histories: [reference.histories[index]] });
        const keyCounts = versions.map((version) => keysOf(version[index]).length);
        for (const view of alone.views().filter(({ name }) => name !== '_precomputing_drift')) {
          const answer = stream.answers.find(({ name }) => name === view.name);
          const query = stream.queries?.find(({ name }) => name === view.name);
          const picks =
            [answer, ...(query?.calls ?? [])].some((call) => /first|last/.test(call?.aggregate ?? '')) ||
            view.columns.some((name) => /_first$/.test(name));
          const mergesKeys = (answer?.by.length ?? (query ? 0 : keyCounts.at(-1)!)) < Math.max(...keyCounts);
          if (picks && mergesKeys && regrouped.size > 0 && hasTiesAcrossKeys(reference, stream)) continue;
          const own = gaps.filter((gap) => gap.view === view.name);
          // A baseline that started late judges even later events otherwise.
          const startedLate =
            gaps.some((gap) => gap.view === `${stream.name}_anomaly` && gap.part === 'rows') ||
            own.some(({ part }) => part === 'anomalies');
          if (startedLate && view.columns.includes('anomalies'))
            own.push({ view: view.name, part: 'anomalies', field: '', since: Infinity });
          assertNone(coveredDifferences(stream, view, readTable(file, view.name), own));
        }
      }
      const keptAll = versions.every((version) =>
        version.every(
          ({ raw, fields }, index) =>
            raw === 'forever' && last[index].fields.every((field) => field.expr || fields.includes(field)),
        ),
      );
      if (keptAll)
        expect(
          gaps.filter(({ view, part }) => part !== 'anomalies' && !/_(sample|anomaly|refused_event)$/.test(view)),
        ).toEqual([]);
    } catch (error) {
      fc.pre(!(error instanceof Unspecified || fc.PreconditionFailure.isFailure(error)));
      (error as Error).message += `\n${versions.map(printPolicy).join('---\n')}`;
      throw error;
    } finally {
      file.close();
    }
  });
}

describe('migrating and then continuing equals having had the new policy all along, as far as the file says it covers', () => {
  const versions = upTo(3, versionDraft, 2);

  test.each([
    ['rollups, answers, samples and anomalies', 10, scenarios(policies(), 90)],
    ['windowed queries', 5, scenarios(declaredQueries(), 60)],
    ['exact streams', 5, exactScenarios(scenarios(policies(), 90))],
  ])('for %s', (_, runs, scenario) => {
    check(runs, fc.property(scenario, versions, oneOf(false, true), migratesRight));
  });

  test('and the cases had fills, with and without gaps', () => {
    expect(Math.min(...Object.values(seen))).toBeGreaterThan(1);
  });
});
