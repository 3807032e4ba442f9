import { diffFiles, type RowDifference, type TableDifference } from '../../diff/diff.ts';
import type { DiffArguments } from '../commands/diff.ts';
import { FAILED } from '../exit.ts';
import { printLines } from '../output/print.ts';
import { counted, grouped, printable } from '../terminal.ts';
import { withFile } from '../with-file.ts';

const SHOWN_COLUMNS = 4;

function describeRow({ place, onlyIn, changes }: RowDifference, files: readonly string[]): string {
  if (onlyIn !== undefined) return `  ${place}: only in ${files[onlyIn]}`;
  const shown = changes.slice(0, SHOWN_COLUMNS).map(({ column, values }) => `${column} ${values.join(' against ')}`);
  if (changes.length > SHOWN_COLUMNS) shown.push(`and ${counted(changes.length - SHOWN_COLUMNS, 'more column')}`);
  return `  ${place}: ${shown.join('; ')}`;
}

function describeTable(difference: TableDifference, files: readonly string[]): string[] {
  if (difference.kind === 'missing') return [`${difference.table}: only in ${files[difference.onlyIn]}`];
  if (difference.kind === 'columns') {
    return [
      `${difference.table}: the columns differ`,
      ...difference.columns.map((columns, side) => `  ${files[side]}: ${columns.join(', ')}`),
    ];
  }
  const { table, changed, only, examples } = difference;
  const counts = only.map((count, side) => count > 0 && `${counted(count, 'row')} only in ${files[side]}`);
  const unshown = changed + only[0] + only[1] - examples.length;
  return [
    `${table}: ${[changed > 0 && `${counted(changed, 'row')} changed`, ...counts].filter(Boolean).join(', ')}`,
    ...examples.map((example) => describeRow(example, files)),
    ...(unshown > 0 ? [`  and ${grouped(unshown)} more`] : []),
  ];
}

export async function run({ first, second }: DiffArguments): Promise<void> {
  const { tables, rows, differences, samePolicy } = await withFile(first, 'read', (a, policyA) =>
    withFile(second, 'read', (b, policyB) => ({
      ...diffFiles(a, b),
      samePolicy: policyA.policy.fingerprint === policyB.policy.fingerprint,
    })),
  );
  if (differences.length === 0) return printLines([`The same: ${counted(rows, 'row')} in ${counted(tables, 'table')}`]);
  process.exitCode = FAILED;
  const lines = [
    ...(samePolicy ? [] : ['The files have different policies; "inspect" shows each.']),
    ...differences.flatMap((difference) => describeTable(difference, [first, second])),
    `Different: ${differences.length} of ${counted(tables, 'table')}`,
  ];
  await printLines(lines.map(printable));
}
