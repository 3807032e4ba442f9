import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { compile } from '../../compiler/index.ts';
import { init } from '../../runtime/init/init.ts';
import { load } from '../../runtime/load/load.ts';
import { scratchFolder } from '../cli/support/cli.ts';
import { choice, oneOf, pick, upTo, type Drawn } from './generate/choices.ts';
import { AWKWARD_NAMES } from './generate/policies.ts';
import { check } from './support/check.ts';

const NAMES = [
  ...AWKWARD_NAMES,
  'n',
  'w',
  'value',
  'period',
  'from',
  'optional',
  'text',
  '_x',
  'x_min',
  'x',
  'X',
  'true',
  'Größe (kg)',
  '#',
];
const two = (number: number) => String(number).padStart(2, '0');

const TIMES: ((date: Date) => string | number)[] = [
  (date) => date.toISOString(),
  (date) => date.getTime(),
  (date) => date.getTime() / 1000,
  (date) => date.toUTCString(),
  (date) => date.toISOString().slice(0, 19).replace('T', ' '),
  (date) => date.toISOString().slice(0, 19).replace(/\D/g, ''),
  (date) => `${two(date.getUTCDate())}/${two(date.getUTCMonth() + 1)}/2024 ${date.toISOString().slice(11, 16)}`,
  (date) => `${date.getUTCMonth() + 1}/${date.getUTCDate()}/24`,
];

const CELLS = {
  whole: (drawn: number) => drawn % 50,
  real: (drawn: number) => (drawn % 999) / 8 - 20,
  word: (drawn: number) => pick(['red', 'a, "b"', 'Null', '012', 'größe', '=1+1'], drawn),
  mixed: (drawn: number) => pick([1, 2, 3, 4, 5.5, 6, 7, 8, 9, 'n/a'], drawn),
  flag: (drawn: number) => drawn % 2 === 0,
  uuid: (drawn: number) => `123e4567-e89b-12d3-a456-42661417400${drawn % 3}`,
  id: (drawn: number) => 1000 + (drawn % 3),
  list: (drawn: number) => (drawn % 2 === 0 ? [drawn] : 'none'),
};

const sampleDraft = fc.record({
  format: oneOf(',', 'json', ';', '\t', 'json', 'logfmt'),
  time: oneOf(...TIMES, undefined),
  timeName: oneOf('ts', 'Created At', '@timestamp', 'date'),
  pace: oneOf(1000, 3_600_000, 86_400_000),
  columns: upTo(
    6,
    fc.record({
      name: choice,
      kind: oneOf(...Object.keys(CELLS)),
      missing: oneOf(0, 0, 3),
      nested: oneOf(false, false, true),
    }),
    2,
  ),
  rows: upTo(30, choice, 3),
  gzip: oneOf(false, false, true),
});

function sampleOf({ format, time, timeName, pace, columns, rows }: Drawn<typeof sampleDraft>) {
  const named = columns.map((column, at) => ({
    ...column,
    name: column.kind === 'id' ? `user${at}_id` : format === 'logfmt' ? `f${at}` : pick(NAMES, column.name),
  }));
  const fields = named.filter(
    ({ name }, at) => !/^time$/i.test(name) && named.findIndex((other) => other.name === name) === at,
  );
  const records = rows.map((drawn, row) => [
    ...(time ? [{ name: timeName, nested: false, value: time(new Date(Date.UTC(2024, 2, 14) + row * pace)) }] : []),
    ...fields.map(({ name, kind, missing, nested }, at) => ({
      name,
      nested,
      value: row > 0 && (drawn + at) % 10 < missing ? null : CELLS[kind](drawn + at),
    })),
    { name: 'last', nested: false, value: row },
  ]);
  const cell = (value: unknown) =>
    value === null ? '' : /^[\w.:/ -]*$/.test(String(value)) ? value : `"${String(value).replaceAll('"', '""')}"`;
  const lines = records.map((record, row) => {
    if (format === 'json')
      return JSON.stringify(
        Object.fromEntries(record.map(({ name, nested, value }) => [name, nested ? { inner: value } : value])),
      );
    if (format !== 'logfmt') return record.map(({ value }) => cell(value)).join(format);
    const pairs = record
      .slice(time ? 1 : 0)
      .flatMap(({ name, value }) => (value === null ? [] : `${name}=${JSON.stringify(String(value))}`));
    return `ts=2024-03-14T09:00:${two(row)}Z ${pairs.join(' ')}`;
  });
  const header = format.length === 1 ? [records[0].map(({ name }) => cell(name)).join(format)] : [];
  return { text: `${[...header, ...lines].join('\n')}\n`, fields };
}

test('the policy that init prints loads its sample with no rejects, and makes no id a key', async () => {
  const path = join(scratchFolder(), '2024 sample.txt');
  await check(
    30,
    fc.asyncProperty(sampleDraft, async (draft) => {
      const { text, fields } = sampleOf(draft);
      writeFileSync(path, draft.gzip ? gzipSync(text) : text);
      const policy = compile((await init(path)).policy);
      const hasTime = draft.time !== undefined || draft.format === 'logfmt';
      const tally = await load({ file: ':memory:', policy, inputs: [path], time: hasTime ? undefined : 'arrival' });
      expect([tally.counted, tally.rejected]).toEqual([draft.rows.length, 0]);
      const { inputs } = policy.policy.streams[0];
      for (const { name, kind } of fields) {
        const declared = inputs.find((input) => input.path[0] === name);
        if (kind === 'id' || kind === 'uuid') expect(declared?.role).toBe('field');
        if ((kind === 'whole' || kind === 'real') && !/^(id|seq|index|offset|order|user|class|group)$/.test(name))
          expect(declared).toMatchObject({ role: 'value', type: 'real' });
      }
    }),
  );
});

test('a measurement is not taken for an id by its name, nor a numbered thing for a measurement', async () => {
  const path = join(scratchFolder(), 'sample.jsonl');
  const lines = Array.from({ length: 20 }, (_, row) => ({
    ...{ ts: 1748768400 + row, offset: row, customer: 1000 + (row % 3), level: 30 + 10 * (row % 2) },
    ...{ uv_index: row % 5, clock_offset: row + 0.5, session: { duration: row } },
  }));
  writeFileSync(path, lines.map((line) => `${JSON.stringify(line)}\n`).join(''));
  const { inputs } = compile((await init(path)).policy).policy.streams[0];
  expect(Object.fromEntries(inputs.map(({ name, role }) => [name, role]))).toEqual({
    ...{ offset: 'field', customer: 'field', level: 'key' },
    ...{ uv_index: 'value', clock_offset: 'value', session_duration: 'value' },
  });
});
