import { countTemplates } from '../../read/templates.ts';
import type { InspectArguments } from '../commands/inspect.ts';
import { jsonText } from '../output/json.ts';
import { printLines } from '../output/print.ts';
import { counted, printable, printableLines } from '../terminal.ts';
import { withFile } from '../with-file.ts';

const LINE_WIDTH = 100;

function wrapped(names: readonly string[]): string[] {
  const lines = [''];
  for (const item of names.map((name, index) => printable(name) + (index < names.length - 1 ? ',' : ''))) {
    if (lines.at(-1) !== '' && `${lines.at(-1)} ${item}`.length > LINE_WIDTH) lines.push('');
    lines[lines.length - 1] += lines.at(-1) === '' ? `    ${item}` : ` ${item}`;
  }
  return lines;
}

export function run({ file, json }: InspectArguments): Promise<void> {
  return withFile(file, 'read', (store, { policy, views }) => {
    const [format, compiler] = store.prepare('SELECT format, compiler FROM _precomputing').row()!;
    const logs = policy.logs ? countTemplates(store) : undefined;
    const named = views.map(({ name, kind, stream, description, columns }) => ({
      name,
      kind,
      stream,
      description,
      columns,
    }));
    if (json) return printLines([jsonText({ format, compiler, policy: policy.text, views: named, logs })]);
    return printLines([
      printable(`${file}: format ${format}, made by precomputing ${compiler}`),
      '',
      'Policy',
      printableLines(policy.text.trimEnd()).replace(/^(?=.)/gm, '  '),
      '',
      'Views',
      ...views.flatMap(({ name, description, columns }) => [
        printable(`  ${name}: ${description}`),
        ...wrapped(columns),
      ]),
      ...(logs
        ? [
            '',
            'Log templates',
            `  ${counted(logs.templates, 'template')} of ${counted(logs.lines, 'line')}; "templates" lists them`,
          ]
        : []),
    ]);
  });
}
