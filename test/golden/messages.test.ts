// Read a changed snapshot as a new user would: does it show the place, and does its hint lead to a working policy?
import { compile } from '../../compiler/index.ts';
import { MISTAKES } from './mistakes.ts';
import { reportOf } from './report.ts';

const report = (text: string) => reportOf(() => compile(text, { file: 'my.precompute' }));

describe.each(Object.entries(MISTAKES))('%s:', (_, mistakes) => {
  test.each(Object.entries(mistakes))('%s', (_, text) => expect(report(text)).toMatchSnapshot());
});
