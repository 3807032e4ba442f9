// Stream.write of a log's events, and JSON.parse of the same: write.js LINES
// Prints the seconds that each took. They take turns on a few thousand events, as a service holds few at a time.
import { Stream } from '../runtime/index.ts';
import { jsonLines } from './log-lines.ts';
import { QUERY } from './log-query.ts';

const stream = new Stream();
const answer = stream.continuous(QUERY);
let counted = 0;
const counting = (async () => {
  for await (const rows of answer) for (const { n } of rows) counted += Number(n);
})();

const seconds = { parse: 0, write: 0 };
let expected = 0;
for (const chunk of jsonLines({ lines: Number(process.argv[2]), shapes: 'one' })) {
  const lines = chunk.toString().split('\n').slice(0, -1);
  const started = performance.now();
  const events = lines.map((line) => JSON.parse(line) as { env: string });
  const parsed = performance.now();
  for (const event of events) stream.write(event);
  seconds.write += (performance.now() - parsed) / 1000;
  seconds.parse += (parsed - started) / 1000;
  expected += events.filter(({ env }) => env === 'prod').length;
  await Promise.resolve();
}
await stream.close();
await counting;
if (counted !== expected) throw new Error(`the stream counted ${counted} events of ${expected}`);
console.log(JSON.stringify(seconds));
