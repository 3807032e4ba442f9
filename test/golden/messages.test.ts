// Read a changed snapshot as a new user would: does it show the place, and does its hint lead to a working policy?
import { compile } from '../../compiler/index.ts';
import { PolicyError } from '../../grammar/diagnostics.ts';
import { MISTAKES } from './mistakes.ts';

function report(text: string): string {
  try {
    compile(text, { file: 'my.precompute' });
  } catch (error) {
    if (error instanceof PolicyError) return error.message;
    throw error;
  }
  throw new Error('this policy compiles');
}

describe.each(Object.entries(MISTAKES))('%s:', (_, mistakes) => {
  test.each(Object.entries(mistakes))('%s', (_, text) => expect(report(text)).toMatchSnapshot());
});
