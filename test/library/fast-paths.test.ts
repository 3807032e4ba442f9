import fc from 'fast-check';
import { toTime } from '../../compiler/values/time.ts';
import { Recorder } from '../../runtime/library/stream/recorder.ts';
import { tapeRing } from '../../runtime/library/stream/tape.ts';
import { EventTimes } from '../../runtime/library/stream/times.ts';

test('a time in the minute of those before it is read as any other is', () => {
  const characters = fc.constantFrom(...'0059/:6.,Z z+\u0130');
  const seconds = fc.oneof(
    fc.stringMatching(/^[0-6]\d(\.\d{0,9})?(Z|\+02:00)?$/),
    fc.string({ unit: characters, maxLength: 5 }).map((text) => `${text}Z`),
  );
  fc.assert(
    fc.property(fc.constantFrom('2025-06-01T09:00:', '1969-12-31 23:59:'), fc.array(seconds), (minute, ends) => {
      const times = new EventTimes(undefined, Date.now);
      for (const ts of ['00Z', '01Z', ...ends].map((end) => minute + end)) {
        times.read({ ts });
        expect([ts, times.time[0]]).toEqual([ts, toTime(ts) ?? NaN]);
      }
    }),
    { seed: 1, numRuns: 500 },
  );
});

test('the ring gives back what it was given, whether or not the shape has been learnt', () => {
  const key = fc.constantFrom('a', 'b', '0', '__proto__', 'toJSON', '"]\u2028');
  const { value, object } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 6 },
      fc.double(),
      fc.string(),
      fc.constantFrom(null, true, 4, new Date(5)),
      tie('object'),
      fc.array(tie('value'), { maxLength: 3 }),
    ),
    object: fc.array(fc.tuple(key, tie('value')), { maxLength: 4 }).map((entries) => Object.fromEntries(entries)),
  }));
  const wide = Object.fromEntries(Array.from({ length: 90 }, (_, index) => [`k${index}`, index + 0.5]));
  fc.assert(
    fc.property(object, fc.array(fc.tuple(key, value)), fc.boolean(), (usual, changes, isWide) => {
      const sample = isWide ? { ...usual, wide, again: wide } : usual;
      const events = [...Array(12).fill(sample), ...changes.map(([name, other]) => ({ ...sample, [name]: other })), {}];
      const [{ newest }, recorder] = [tapeRing({ events: 100 }), new Recorder()];
      const sizes = events.map((event, row) => recorder.record(newest.content, row, event));
      expect(events.map((_, row) => JSON.stringify(newest.content.replay(row)))).toEqual(
        events.map((event) => JSON.stringify(event)),
      );
      expect(sizes[11]).toBe(sizes[0]);
    }),
    { seed: 1, numRuns: 200 },
  );
});
