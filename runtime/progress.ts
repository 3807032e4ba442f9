/** How long work tells its caller where it stands. Call `update` as often as is convenient. */
export interface Progress {
  /** Begins a stage. `total` is undefined where it is not known. */
  start(label: string, total: number | undefined, unit: 'bytes' | 'events' | 'rows' | 'tables' | 'kills'): void;
  update(done: number): void;
}
