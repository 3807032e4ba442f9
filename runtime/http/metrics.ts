import { Counter, Gauge, Registry } from 'prom-client';
import type { Counters } from './write/writer.ts';

/** Clients name the sources, so only so many get series. */
const MAX_SOURCES = 1000;

/** The part of the reply of `/v1/stats` that becomes metrics. */
export interface Stats {
  readonly file: { readonly bytes: number; readonly rejects: number };
  readonly streams: readonly { readonly stream: string; readonly clock: string | null }[];
  readonly sources: readonly {
    readonly source: string;
    readonly seq: number;
    readonly events: number;
    readonly newest: string | null;
  }[];
}

type Sample = readonly [value: number, labels?: Record<string, string>];

/** Requests are counted as they come. Everything else is read when the text is asked for. */
export class Metrics {
  readonly contentType = Registry.PROMETHEUS_CONTENT_TYPE;
  readonly startedAt = new Date();
  /** By status. */
  readonly requests: Record<number, number> = {};

  count(status: number): void {
    this.requests[status] = (this.requests[status] ?? 0) + 1;
  }

  /** `stats` is absent while the file cannot be read, and `counters` for a server that only reads. */
  text(stats: Stats | undefined, counters: Counters | undefined, heldBytes: number): Promise<string> {
    const registry = new Registry();
    const add = (name: string, help: string, samples: readonly Sample[]): void => {
      const options = { name, help, labelNames: Object.keys(samples[0]?.[1] ?? {}), registers: [registry] };
      if (samples.length === 0) return;
      const metric = name.endsWith('_total') ? new Counter(options) : new Gauge(options);
      for (const [value, labels = {}] of samples) metric.inc(labels, value);
    };
    const seconds = (time: string | null, labels: Record<string, string>): Sample[] =>
      time === null ? [] : [[Date.parse(time) / 1000, labels]];

    add('process_start_time_seconds', 'When the server started.', [[this.startedAt.getTime() / 1000]]);
    add('process_resident_memory_bytes', 'Memory of the server, without its readers.', [[process.memoryUsage.rss()]]);
    add(
      'precomputing_http_requests_total',
      'Requests by the status of their reply.',
      Object.entries(this.requests).map(([status, count]) => [count, { status }]),
    );
    add('precomputing_http_held_bytes', 'Bytes of the requests that are not yet answered.', [[heldBytes]]);
    if (counters) {
      add(
        'precomputing_events_total',
        'Posted events by what became of them.',
        Object.entries(counters.events).map(([outcome, count]) => [count, { outcome }]),
      );
      add('precomputing_checkpoints_total', 'Checkpoints made.', [[counters.checkpoints]]);
      add('precomputing_checkpoint_seconds_total', 'Time spent in checkpoints.', [[counters.checkpointSeconds]]);
      add('precomputing_failed_checkpoints_total', 'Checkpoints that could not be written.', [
        [counters.failedCheckpoints],
      ]);
    }
    if (stats) {
      const sources = stats.sources.slice(0, MAX_SOURCES);
      add('precomputing_file_bytes', 'Size of the file.', [[stats.file.bytes]]);
      add('precomputing_rejects', 'Unusable records that the file keeps.', [[stats.file.rejects]]);
      add(
        'precomputing_stream_clock_seconds',
        "The stream's clock.",
        stats.streams.flatMap(({ stream, clock }) => seconds(clock, { stream })),
      );
      add(
        'precomputing_source_seq',
        "The sender's position.",
        sources.map(({ source, seq }) => [seq, { source }]),
      );
      add(
        'precomputing_source_events_total',
        "The sender's events in the file.",
        sources.map(({ source, events }) => [events, { source }]),
      );
      add(
        'precomputing_source_newest_seconds',
        "The time of the sender's newest event.",
        sources.flatMap(({ source, newest }) => seconds(newest, { source })),
      );
    }
    return registry.metrics();
  }
}
