import type { SchemaTree } from 'hyparquet';
import { isListLike, isMapLike } from 'hyparquet/src/schema.js';
import type { Path } from '../../../../grammar/syntax.ts';
import { meaningOf } from './meaning.ts';
import type { Field } from './table.ts';

const isSingle = ({ element }: SchemaTree): boolean => element.repetition_type !== 'REPEATED';

export const isLeaf = (node: SchemaTree): boolean => isSingle(node) && node.children.length === 0;

const isStruct = (node: SchemaTree): boolean =>
  isSingle(node) &&
  node.children.length > 0 &&
  !isListLike(node) &&
  !isMapLike(node) &&
  node.element.logical_type?.type !== 'VARIANT';

/** The nodes from the root along these names, if there are such. */
export function descend(root: SchemaTree, names: readonly string[]): SchemaTree[] | undefined {
  const nodes = [root];
  for (const name of names) {
    const { children } = nodes.at(-1)!;
    const child = children.find(({ element }) => element.name === name);
    if (!child) return undefined;
    nodes.push(child);
  }
  return nodes;
}

/** What is at `path` in a file with this schema. */
export function fieldIn(root: SchemaTree, path: Path): Field | undefined {
  const stored: string[] = [];
  let node = root;
  while (stored.length < path.length && (node === root || isStruct(node))) {
    const child = node.children.find(({ element }) => element.name === path[stored.length]);
    if (!child) return undefined;
    stored.push((node = child).element.name);
  }
  if (!isLeaf(node)) return { path, stored, type: 'any' };
  const { type, time } = meaningOf(node.element, { instants: 'short' });
  if (stored.length < path.length) return type === 'any' ? { path, stored, type } : undefined;
  return { path, stored, type, time };
}
