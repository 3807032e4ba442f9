// `npm run mutate` is slow, so this checks only that it has not fallen behind the code.
import { readFileSync } from 'node:fs';
import { mutated, MUTATIONS } from './mutations.js';

test.each(MUTATIONS)('$where: $name', (mutation) => {
  const source = readFileSync(new URL(`../../${mutation.file}`, import.meta.url), 'utf8');
  expect(mutated(source, mutation)).not.toBe(source);
});

test('a mistake whose place is gone is an error', () => {
  expect(() => mutated('', MUTATIONS[0])).toThrow('has 0 places');
});
