// Users read and keep the compiled SQL, so a change to it should be seen and meant.
import { compile } from '../../compiler/index.ts';

test('the SQL of a small policy', () => {
  const policy = `stream requests {
  key    path
  value  ms
  raw    keep 5m
  rollup 1m keep 1d
}
precompute slowest = max(requests.ms) by path
`;
  expect(compile(policy).sql).toMatchSnapshot();
});
