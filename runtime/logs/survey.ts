// What a sample of log lines shows, for writing a policy.
import type { Logs, Preset } from '../../compiler/logs.ts';
import { PRESETS } from '../../compiler/logs.ts';
import { loadCalendar, looksLikeTime } from '../input/times.ts';
import { Continuations } from './continuations.ts';
import { LineParser } from './parser.ts';
import { loadPatterns } from './patterns.ts';

/** A preset must fit this share of a sample's entries. */
const SHARE_TO_FIT = 0.8;

/** Loads all that reading lines can need, for a caller that cannot wait later. */
export const loadLogLibraries = ({ format, masks }: Pick<Logs, 'format' | 'masks'>): Promise<unknown> =>
  Promise.all([loadCalendar(), (typeof format !== 'string' || masks.length > 0) && loadPatterns()]);

function hasTime(parser: LineParser): boolean {
  const { line } = parser;
  const parts = parser.timesNamed(null).find((fields) => fields.every((field) => line.has(field)));
  return parts !== undefined && looksLikeTime(parts.map((field) => line.text(field)).join(' '));
}

/** Each line's fields, the format's and then its pairs. Undefined for a line that does not fit or has no time. */
export async function fieldsOfLines(
  format: Logs['format'],
  lines: readonly string[],
): Promise<(Map<string, string> | undefined)[]> {
  await loadLogLibraries({ format, masks: [] });
  const scout = new LineParser(format, ['']);
  const keys = (scout.pairs.keysSeen = new Set<string>());
  return lines.map((text) => {
    keys.clear();
    if (!scout.parseText(text) || !hasTime(scout)) return undefined;
    const names = [
      ...scout.format.names,
      ...Array.from(keys, (key) => key.replace(/[A-Z]/g, (each) => each.toLowerCase())),
    ];
    const parser = new LineParser(format, names);
    const { line } = parser;
    parser.parseText(text);
    const present = names.map((name) => line.names.indexOf(name)).filter((field) => line.has(field));
    return new Map(
      present.filter((field) => line.names[field] !== '').map((field) => [line.names[field], line.text(field)]),
    );
  });
}

/** Any line that starts with a time and a word can be read as syslog or has a pair, so more is asked of those. */
const IS_TYPICAL: Readonly<Record<Preset, (text: string, fields: Map<string, string>) => boolean>> = {
  combined: () => true,
  syslog: (text, fields) =>
    !/^\d/.test(text) || (fields.get('app') !== '-' && !LEVEL.test(fields.get('host') ?? 'info')),
  logfmt: (text) => /^[\w.@-]+=/.test(text),
};

export const LEVEL = /^\W*(trace|debug|info|notice|warn|warning|error|severe|fatal|critical)\W*$|^[\d:.,]+$/i;

/** The preset that reads most of these lines, their times included. Stack traces and empty lines count for nothing. */
export async function fittingPreset(lines: readonly string[]): Promise<Preset | undefined> {
  const filled = lines.filter((text) => text.trim() !== '');
  for (const preset of PRESETS) {
    const continuations = new Continuations();
    let [fitting, entries] = [0, 0];
    for (const [index, fields] of (await fieldsOfLines(preset, filled)).entries()) {
      if (fields) continuations.reset();
      else if (continuations.takes(filled[index])) continue;
      entries++;
      if (fields && IS_TYPICAL[preset](filled[index].trim(), fields)) fitting++;
    }
    if (fitting > 0 && fitting >= SHARE_TO_FIT * entries) return preset;
  }
  return undefined;
}
