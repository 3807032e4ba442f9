// The whole way from a file of events to the stored tables, readers included.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { compile } from '../../compiler/index.ts';
import { inputsOf } from '../reference/model.ts';
import { precomputing } from '../sql/command.ts';
import { copyInMemory, install } from '../sql/file.ts';
import { oneOf } from './generate/choices.ts';
import { policies } from './generate/policies.ts';
import { scenarios } from './generate/scenarios.ts';
import { assertNone } from './support/agreement.ts';
import { check } from './support/check.ts';
import { inFolder, storedDifferences } from './support/database.ts';
import { Triggers } from './support/runtimes.ts';

/** JavaScript prints a large whole double with other digits than its own. */
const digits = (number) => String(Number.isInteger(number) && Math.abs(number) < 2 ** 63 ? BigInt(number) : number);

const FORMATS = {
  jsonl: {
    carried: (input) => input,
    write(columns, events) {
      const json = (input) => (typeof input === 'string' ? JSON.stringify(input) : digits(input));
      return events.map((event) => `{${event.map((input, at) => `${json(columns[at])}:${json(input)}`)}}\n`).join('');
    },
  },
  csv: {
    carried: (input) => (input === '' ? null : input),
    write(columns, events) {
      const text = (input) => (/^[\w.:+-]+$/.test(input) ? input : `"${input.replaceAll('"', '""')}"`);
      const cell = (input) => (input === null ? '' : typeof input === 'string' ? text(input) : digits(input));
      return [columns, ...events].map((row) => `${row.map(cell)}\n`).join('');
    },
  },
};

function putMatchesTriggers({ policy, text, steps }, format, every) {
  const { carried, write } = FORMATS[format];
  const triggers = new Triggers(install(text), compile(text));
  // What the triggers refuse has no exact form in a text file, and neither has a blob that a `where` lets by unread.
  const events = steps
    .filter(({ stream, inputs }) => stream === 0 && inputs)
    .map(({ ts, inputs }) => [ts, ...inputs.map(carried)])
    .filter((event) => !event.some((input) => Buffer.isBuffer(input) || /Infinity|\0/.test(String(input))))
    .filter(([ts, ...inputs]) => triggers.take({ stream: 0, ts, inputs }) === null);
  fc.pre(events.length > 0);
  inFolder((folder) => {
    writeFileSync(join(folder, 'p.precompute'), text);
    const columns = ['ts', ...inputsOf(policy[0]).map(({ name }) => name)];
    const options = ['--policy', 'p.precompute', `--stream=${policy[0].name}`, '--format', format, '--every', every];
    precomputing(folder, ['put', ...options, '--sync', 'normal'], write(columns, events));
    assertNone(storedDifferences(triggers.connection, copyInMemory(join(folder, 'p.db'))));
  });
}

test('put stores the same bits as the triggers', () => {
  check(12, fc.property(scenarios(policies()), oneOf('jsonl', 'csv'), oneOf('100ms', '7'), putMatchesTriggers));
});
