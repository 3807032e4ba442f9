import type { Expression, Path } from '../../grammar/syntax.ts';
import { toTime } from '../values/time.ts';

const COMPARISON = /^([=<>]+|in|between)$/;

const spellsDate = (node: Expression): boolean =>
  node.kind === 'text' && /^\d{4}-/.test(node.value) && toTime(node.value) !== undefined;

/** Whether it compares the time with ISO text, which as text would depend on how each of them is spelled. */
export function isTimeTest(node: Expression, isTime: (path: Path) => boolean): boolean {
  if (node.kind !== 'operator' || !COMPARISON.test(node.operator)) return false;
  const others = node.operands.filter((operand) => !spellsDate(operand));
  return others.length === 1 && others[0].kind === 'path' && isTime(others[0].path);
}
