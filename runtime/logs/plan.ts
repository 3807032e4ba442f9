import { folded, pathText } from '../../compiler/check/names.ts';
import type { Logs } from '../../compiler/logs.ts';
import type { Path } from '../../grammar/syntax.ts';
import type { PlannedField, ReadPlan, Target } from '../input/plan.ts';

/** The name of the line's field that a policy's path stands for. */
export const nameAt = (path: Path): string => folded(pathText(path));

/** The fault of a line that could not join the entry before it. It is kept, and is no error. */
export const CONTINUES = 'the line continues an entry';

const MESSAGE: PlannedField = {
  name: 'message',
  role: 'field',
  type: 'text',
  required: false,
  optional: true,
  path: [],
  preset: null,
};

/** Adds a last target that is no stream. Its one field is the masked message, which so travels with the events. */
export const withMessages = (plan: ReadPlan, logs: Logs): ReadPlan => ({
  ...plan,
  logs,
  targets: [...plan.targets, { ...plan.targets[0], name: 'logs', fields: [MESSAGE] }],
});

export const streamTargets = ({ targets, logs }: ReadPlan): readonly Target[] =>
  logs ? targets.slice(0, -1) : targets;
