import { PolicyError } from '../../grammar/diagnostics.ts';

export function reportOf(compiling: () => unknown): string {
  try {
    compiling();
  } catch (error) {
    if (error instanceof PolicyError) return error.message;
    throw error;
  }
  throw new Error('this compiles');
}
