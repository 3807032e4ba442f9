// Read a changed snapshot as a new user would: does it show the place, and does its hint lead to a working query?
import { compile, compileQuery } from '../../compiler/index.ts';
import { MISTAKES_IN_FILES, QUERY_MISTAKES } from './query-mistakes.ts';
import { reportOf } from './report.ts';

describe.each(Object.entries(QUERY_MISTAKES))('%s:', (_, mistakes) => {
  test.each(Object.entries(mistakes))('%s', (_, text) => expect(reportOf(() => compileQuery(text))).toMatchSnapshot());
});

test.each(Object.entries(MISTAKES_IN_FILES))('in a policy: %s', (_, text) => {
  expect(reportOf(() => compile(text, { file: 'my.precompute' }))).toMatchSnapshot();
});
