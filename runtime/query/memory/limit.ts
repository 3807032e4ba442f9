import { Failure } from '../../errors.ts';

/** Operators call it often while they grow. It throws `OutOfMemory` before the process would die. */
export type Guard = () => void;

export class OutOfMemory extends Failure {
  /** `what` holds the memory, where that is known. */
  constructor(
    readonly limit: string,
    readonly what?: string,
  ) {
    super(
      `the query needs more memory than ${limit}${what ? `, for ${what}` : ''}; ` +
        'filter more rows out, select fewer columns or add a LIMIT, and see its plan with --explain',
    );
  }
}

/** Places in an array are 32-bit integers. */
export function checkLength(length: number, most = 2 ** 31 - 1): number {
  if (length > most) throw new OutOfMemory('one array can hold');
  return length;
}

/** Names what held the memory, and turns the engine's own refusals to allocate into the same message. */
export function asOutOfMemory(error: unknown, what?: string): unknown {
  if (error instanceof OutOfMemory) return new OutOfMemory(error.limit, error.what ?? what);
  const isRefusal = error instanceof RangeError && /allocation failed|maximum size|array length/.test(error.message);
  return isRefusal ? new OutOfMemory('could be allocated', what) : error;
}
