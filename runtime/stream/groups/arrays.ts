/** The same array if it has so many entries, or else a copy with room to spare. */
export function withRoom<Numbers extends Int32Array | Float64Array>(
  array: Numbers,
  length: number,
  blank = 0,
): Numbers {
  if (length <= array.length) return array;
  const grown = new (array.constructor as new (length: number) => Numbers)(Math.max(length, 2 * array.length));
  grown.set(array);
  if (blank !== 0) grown.fill(blank, array.length);
  return grown;
}
