import { spawnSync } from 'node:child_process';
import { numbered, putWorkspace } from './support/put.ts';

const hasScript = spawnSync('script', ['--version'], { encoding: 'utf8' }).stdout?.includes('util-linux');

const { write, shell } = putWorkspace();
write('x.csv', `n,ts,v\n${numbered(1, 100_000)}`);
// Every run seems to have begun long ago.
write('late.cjs', 'const now = performance.now.bind(performance); performance.now = () => now() + 5000;');

(hasScript ? describe : describe.skip)("on a terminal (needs util-linux's script)", () => {
  test.each([
    ['$CLI put --policy m.precompute --input x.csv', 'counted 100,000 events'],
    ['$CLI put --policy m.precompute sorted.db --sort --input x.csv', 'counted 100,000 events'],
    [`$TAILQ 'SELECT sum(v) FROM stream WINDOW ALL' x.csv`, '5000050000'],
    [`$CLI query 'SELECT sum(v) FROM x'`, '5000050000'],
    ['$CLI table create t --input x.csv', '100,000'],
  ])('%s shows its progress, and erases it before the result', (command, result) => {
    const { status, stdout } = shell(`script --quiet --return --command "$NODE -r ./late.cjs ${command}" /dev/null`);
    expect([status, stdout]).toEqual([0, expect.stringMatching(/\d+%|\d rows/)]);
    const afterLastErasure = stdout.split('\x1b[2K').at(-1)!;
    expect([afterLastErasure.includes(result), afterLastErasure.includes('\x1b')]).toEqual([true, false]);
  });
});

test('there is no progress off a terminal', () => {
  const { stderr } = shell('"$NODE" -r ./late.cjs "$CLI" put --policy m.precompute quiet.db --input x.csv');
  expect(stderr).toBe('counted 100,000 events in quiet.db\n');
});
