export { compile, type Compiled } from '../compiler/index.ts';
export { PolicyError } from '../grammar/diagnostics.ts';
export { Failure, UsageError } from './errors.ts';
export { UnusableEvent } from './library/file.ts';
export type { Outcome, PrecomputedFile, PutOptions, Row, Time } from './library/file.ts';
export { open, type OpenOptions } from './library/open.ts';
export type { SqlValue } from './store/store.ts';
