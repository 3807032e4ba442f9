export interface Block {
  language: string;
  /** The words after the language, such as `fails`. */
  flags: string[];
  /** From `title="NAME"`: the file that the block is saved as. */
  title?: string;
  line: number;
  text: string;
}

export function fencedBlocks(markdown: string): Block[] {
  return [...markdown.matchAll(/^```(\w*)(.*)\n([^]*?)^```$/gm)].map((match) => ({
    language: match[1],
    flags: match[2].trim().split(/\s+/),
    title: /title="([^"]+)"/.exec(match[2])?.[1],
    line: markdown.slice(0, match.index).split('\n').length,
    text: match[3],
  }));
}

/** Splits a console block. A command starts with `$ ` and goes on after a final `\` or on lines that start with `> `. */
export function transcript(text: string) {
  const steps: { command: string; output: string[] }[] = [];
  for (const line of text.trimEnd().split('\n')) {
    const step = steps.at(-1);
    const open = step?.output.length === 0;
    if (line.startsWith('$ ')) steps.push({ command: line.slice(2), output: [] });
    else if (!step) throw new Error('a console block starts with "$ "');
    else if (open && /^>( |$)/.test(line)) step.command += `\n${line.slice(2)}`;
    else if (open && step.command.endsWith('\\')) step.command += `\n${line}`;
    else step.output.push(line);
  }
  return steps.map(({ command, output }) => ({ command, output: output.join('\n') }));
}

/** How many checkpoints a load takes depends on the machine, so only the last of a run of `ok` lines counts. */
export const tidy = (output: string) =>
  output
    .replace(/[ \t]+$/gm, '')
    .replace(/^ok \d+\n(?=ok \d)/gm, '')
    .trimEnd();

/** A line of `...` stands for any lines, and `...` within a line for any text on it. */
export function matchesShown(shown: string, actual: string) {
  const quote = (text: string) => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
  const lines = tidy(shown).split('\n');
  const pattern = lines.map((line) => (line === '...' ? '(?:.*\n)*' : `${line.split('...').map(quote).join('.*')}\n`));
  return new RegExp(`^${pattern.join('')}$`).test(`${tidy(actual)}\n`);
}
