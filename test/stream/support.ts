import { compileQuery } from '../../compiler/index.ts';
import { encodeAny } from '../../runtime/engine/events.ts';
import { getter } from '../../runtime/input/paths.ts';
import { Pipeline, type ClosedWindow, type PipelineOptions } from '../../runtime/stream/pipeline.ts';

/** Events' times and the wall clock are given in seconds after this. */
export const START = Date.UTC(2025, 5, 1, 9) / 1000;
export const A_YEAR = 365 * 86_400;

export const COUNT = 'SELECT count(*) AS n FROM stream WINDOW 1m';

/** A window as `[start, ...its values]`. */
export const brief = ({ start, rows }: ClosedWindow) => [start / 1e6 - START, ...rows.flat()];

type Event = number | { t?: number; [name: string]: unknown };

export function running(sql: string | string[], options: PipelineOptions = {}) {
  const wall = { seconds: A_YEAR };
  const texts = [sql].flat();
  const closed = texts.map((): ClosedWindow[] => []);
  const pipeline = new Pipeline(
    texts.map((text, index) => ({ query: compileQuery(text), onWindow: (window) => closed[index].push(window) })),
    { now: () => (START + wall.seconds) * 1000, ...options },
  );
  const width = 1 + pipeline.inputs.length;
  return {
    pipeline,
    wall,
    closed,
    counts: () => pipeline.queries[0].counts,
    seen: (query = 0) => closed[query].map(brief),
    write(...given: Event[]) {
      const events = { cells: new Float64Array(given.length * width), texts: [] as string[], wide: new Map() };
      given.forEach((one, row) => {
        const event = typeof one === 'number' ? { t: one } : one;
        events.cells[row * width] = (START + (event.t ?? NaN)) * 1e6;
        pipeline.inputs.forEach(({ path }, index) =>
          encodeAny(events, row * width + 1 + index, getter(path)(event), (text) => events.texts.push(text) - 1),
        );
      });
      pipeline.write(events, 0, given.length);
    },
    wait(seconds: number) {
      wall.seconds += seconds;
      pipeline.tick();
    },
  };
}
