/** A syntax tree as text, without its layout and comments. */
export const meaningOf = (tree: unknown): string =>
  JSON.stringify(tree, (key, value: unknown) => (key === 'span' ? undefined : value));

/** The 64-bit FNV-1a hash of a tree's meaning. Files store it, so it must not change for a policy that compiles today. */
export function fingerprintOf(tree: unknown): string {
  let hash = 0xcbf29ce484222325n;
  for (const byte of new TextEncoder().encode(meaningOf(tree)))
    hash = BigInt.asUintN(64, (hash ^ BigInt(byte)) * 0x100000001b3n);
  return hash.toString(16).padStart(16, '0');
}
