/** Where a line's JSON object starts, after any prefix, or -1. Only the first candidate counts: a later one could be a part of a broken object. */
export const findObject = (line: string): number => (line.startsWith('{"') ? 0 : line.search(/\{\s*["}]/));

/** Undefined unless the line ends in a JSON object. */
export function parseObject(line: string): object | undefined {
  const start = findObject(line);
  try {
    return start < 0 ? undefined : (JSON.parse(line.slice(start)) as object);
  } catch {
    return undefined;
  }
}

export const MAX_NESTING = 256;

export function nestsTooDeep(line: string): boolean {
  if (line.length <= 2 * MAX_NESTING) return false;
  let depth = 0;
  let inText = false;
  for (let at = Math.max(0, findObject(line)); at < line.length; at++) {
    const character = line[at];
    if (character === '"') inText = !inText;
    else if (inText) at += character === '\\' ? 1 : 0;
    else if (character === '}' || character === ']') depth--;
    else if ((character === '{' || character === '[') && ++depth > MAX_NESTING) return true;
  }
  return false;
}
