import { readTemplates } from '../../read/templates.ts';
import type { TemplatesArguments } from '../commands/templates.ts';
import { printRows } from '../output/print.ts';
import { withFile } from '../with-file.ts';

export const run = ({ file, ...format }: TemplatesArguments): Promise<void> =>
  withFile(file, 'read', (store, { policy }) => printRows(readTemplates(store, policy), format));
