import { fileStats } from '../../read/stats.ts';
import type { StatsArguments } from '../commands/stats.ts';
import { jsonLines } from '../output/json.ts';
import { printLines, printTable } from '../output/print.ts';
import { note } from '../terminal.ts';
import { withFile } from '../with-file.ts';

export async function run({ file, json }: StatsArguments): Promise<void> {
  const { sections, warnings } = await withFile(file, 'read', fileStats);
  for (const [index, { columns, rows }] of sections.entries()) {
    if (json) {
      await printLines(jsonLines({ columns: ['kind', ...columns], rows: rows.map((row) => [columns[0], ...row]) }));
    } else if (rows.length > 0) {
      if (index > 0) await printLines(['']);
      await printTable({ columns, rows });
    }
  }
  for (const warning of warnings) note(`warning: ${warning}`);
}
