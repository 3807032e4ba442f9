export interface Figure {
  readonly label: string;
  readonly value: number;
  readonly unit: string;
  readonly better: 'lower' | 'higher';
  readonly must: number;
  readonly goal: number;
  readonly detail: string;
}

export interface Settings {
  readonly runs: number;
  /** How many trades go through triggers. */
  readonly trades: number;
  /** How many JSON lines tailq reads. Its long input has ten times as many. */
  readonly lines: number;
}

export type Benchmark = (settings: Settings) => Promise<Figure[]>;

export const seconds = (value: number): string => `${value.toFixed(2)} s`;
