import { statSync } from 'node:fs';
import { isatty } from 'node:tty';
import { suggest } from '../../../grammar/diagnostics.ts';
import { UsageError } from '../../errors.ts';
import { STDIN } from '../../load/inputs.ts';
import { parseSpan } from '../../stream/options.ts';
import { restore, type WriteOperation } from '../../tables/commit.ts';
import { DiskFolder } from '../../tables/disk.ts';
import { history } from '../../tables/history.ts';
import { describeSchema, parseDeclaration } from '../../tables/schema.ts';
import { rowsIn } from '../../tables/snapshot.ts';
import { vacuum, type Keep, type SizedFile } from '../../tables/vacuum.ts';
import { writeTable, type Written } from '../../tables/write.ts';
import { ACTIONS, type TableArguments } from '../commands/table.ts';
import { splitColumns } from '../options.ts';
import { printLines, printRows } from '../output/print.ts';
import { splitPair } from '../pair.ts';
import { withProgress } from '../progress.ts';
import { counted, note, printable } from '../terminal.ts';

const INPUT_FLAGS = ['input', 'format', 'columns', 'set', 'encoding'] as const;

const FLAGS: Readonly<Record<TableArguments['action'], readonly (keyof TableArguments)[]>> = {
  create: [...INPUT_FLAGS, 'schema'],
  append: INPUT_FLAGS,
  overwrite: [...INPUT_FLAGS, 'schema'],
  history: ['csv', 'json'],
  restore: ['version'],
  vacuum: ['keep', 'dry-run'],
};

const report = (text: string): Promise<void> => printLines([printable(text)]);

export function run(given: TableArguments): Promise<void> {
  const { action } = given;
  if (!ACTIONS.includes(action)) throw new UsageError(`table cannot "${action}"; ${suggest(action, ACTIONS)}`);
  const stray = Object.values(FLAGS)
    .flat()
    .find((flag) => given[flag] !== undefined && !FLAGS[action].includes(flag));
  if (stray) {
    const takers = ACTIONS.filter((other) => FLAGS[other].includes(stray));
    throw new UsageError(`--${stray} goes with table ${takers.join(' or ')}, not ${action}`);
  }
  const folder = new DiskFolder(given.dir);
  if (action === 'history') return printRows(history(folder), given);
  if (action === 'restore') return runRestore(folder, given);
  return action === 'vacuum' ? runVacuum(folder, given) : runWrite(folder, given);
}

async function runWrite(folder: DiskFolder, given: TableArguments): Promise<void> {
  const operation = given.action.toUpperCase() as WriteOperation;
  if (operation === 'CREATE' && statSync(folder.name, { throwIfNoEntry: false })?.isFile())
    throw new UsageError(
      `${folder.name} is where the table would be made; to read rows from it: --input ${folder.name}`,
    );
  const options = {
    ...given,
    inputs: given.input ?? [STDIN],
    declaration: given.schema === undefined ? undefined : parseDeclaration(given.schema),
    columns: splitColumns(given.columns),
    set: given.set?.map((pair) => splitPair('--set', pair)),
    onNote: (text: string) => note(text),
  };
  if (!given.input && isatty(0)) note('reading rows from the terminal; end with Ctrl-D');
  const write = (): Promise<Written> =>
    withProgress((progress) => writeTable(folder, operation, { ...options, progress }));
  const { version, rows, schema } = await (operation === 'CREATE' ? folder.prepared(write) : write());
  if (version === undefined) return note('the input has no rows, so no version was made');
  const columns = operation === 'CREATE' || given.schema ? ` of ${describeSchema(schema)}` : '';
  await report(`version ${version}: ${counted(rows, 'row')}${operation === 'APPEND' ? ' added' : columns}`);
}

async function runRestore(folder: DiskFolder, { version: wanted }: TableArguments): Promise<void> {
  if (wanted === undefined || !/^\d+$/.test(wanted))
    throw new UsageError('table restore needs --version N; "table history" lists the versions');
  const { version, restored } = await restore(folder, Number(wanted));
  await report(
    `version ${version}: ${counted(rowsIn(restored.parts.values()), 'row')}, as in version ${restored.version}`,
  );
}

function parseKeep(text: string): Keep {
  if (/^[1-9]\d*$/.test(text)) return { versions: Number(text) };
  if (/^[\d.]+ ?[smhdw]$/.test(text)) return { ms: parseSpan('--keep', text) };
  throw new UsageError(`--keep: "${text}" is neither a number of versions, from 1, nor a time such as 12h or 30d`);
}

const amount = (files: readonly SizedFile[]): string =>
  `${counted(files.length, 'file')} (${counted(
    files.reduce((sum, { size }) => sum + size, 0),
    'byte',
  )})`;

async function runVacuum(folder: DiskFolder, { keep, 'dry-run': dryRun }: TableArguments): Promise<void> {
  const { removed, oldestKept, historic } = await vacuum(
    folder,
    keep === undefined ? undefined : parseKeep(keep),
    dryRun,
  );
  if (dryRun) await printLines(removed.map(({ path }) => printable(folder.at(path))));
  const summary = `${amount(removed)}${oldestKept > 0 ? `, keeping the versions from ${oldestKept} on` : ''}`;
  if (dryRun) note(`would remove ${summary}`);
  else await report(`removed ${summary}`);
  if (keep === undefined && historic.length > 0)
    note(`earlier versions alone need ${amount(historic)}; give them up with --keep, as in --keep 10 or --keep 30d`);
}
