export const PRESETS = ['combined', 'syslog', 'logfmt'] as const;
export type Preset = (typeof PRESETS)[number];

/** The fields that every log line has, whatever its format. */
export const LINE = 'line';
export const TEMPLATE = 'template';

export type FormatPiece =
  | { readonly kind: 'field'; readonly name: string }
  /** Any run of white space. */
  | { readonly kind: 'space' }
  | { readonly kind: 'literal'; readonly text: string }
  /** Opens a group that is a field too. */
  | { readonly kind: 'group'; readonly name: string }
  /** Any other part of a regular expression. */
  | { readonly kind: 'pattern'; readonly source: string };

/** How a policy reads log lines, as plain data that can cross threads. Fields' names are in lower case. */
export interface Logs {
  readonly format: Preset | readonly FormatPiece[];
  readonly masks: readonly string[];
  readonly similarity: number;
  readonly depth: number;
}
