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
