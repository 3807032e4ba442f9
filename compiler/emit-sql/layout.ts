// Line breaks for SQL that people read. Text literals hold no line ends, so indenting cannot change one.

const WIDTH = 110;

export const indent = (text: string): string => text.replace(/(^|\n)(?=[^\n])/g, '$1  ');

const isShort = (text: string): boolean => text.length <= WIDTH && !text.includes('\n');

/** After `head` on one line if they fit, else one to a line. Short items share lines. */
export function list(head: string, items: readonly string[]): string {
  const line = `${head} ${items.join(', ')}`;
  return isShort(line) ? line : `${head}\n${indent(block(items))}`;
}

export function parenthesised(items: readonly string[]): string {
  const line = `(${items.join(', ')})`;
  return isShort(line) ? line : `(\n${indent(block(items))}\n)`;
}

function block(items: readonly string[]): string {
  const lines: string[] = [];
  let canShare = false;
  for (const item of items) {
    const isWord = !/\s/.test(item) || item.length < 12;
    if (canShare && isWord && isShort(`${lines[lines.length - 1]}, ${item}`)) lines[lines.length - 1] += `, ${item}`;
    else lines.push(item);
    canShare = isWord;
  }
  return lines.join(',\n');
}

/** Clauses on one line if they fit, else on a line each. */
export function clauses(...parts: readonly (string | false | undefined)[]): string {
  const present = parts.filter(Boolean);
  return isShort(present.join(' ')) ? present.join(' ') : present.join('\n');
}

export const subquery = (select: string): string => (isShort(select) ? `(${select})` : `(\n${indent(select)}\n)`);
