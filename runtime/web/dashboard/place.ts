// What is being looked at. It is kept in the address, so that links and the back button work.
import type { Filter } from '../model.ts';
import { parametersOf, type Query } from './client.ts';

export interface Place {
  /** A stream's name, or that of another page after a slash. */
  readonly tab?: string;
  /** One of those to pick from. It ends with the stream's newest event. */
  readonly range?: string;
  /** Stands in for the range. */
  readonly span?: readonly [from: number, to: number];
  /** The key to split by. Empty for none. */
  readonly by?: string;
  readonly filter: Filter;
}

export const filterQuery = (filter: Filter): Query =>
  [...filter].map(([key, value]) => (value === null ? ['null', key] : [`where.${key}`, value]));

export function here(): Place {
  const given = new URLSearchParams(location.hash.slice(1));
  const [tab, range, by] = ['tab', 'range', 'by'].map((name) => given.get(name) ?? undefined);
  const [from, to] = ['from', 'to'].map((name) => Number.parseInt(given.get(name) ?? ''));
  const filter = new Map<string, string | null>();
  for (const [name, value] of given) {
    if (name === 'null') filter.set(value, null);
    else if (name.startsWith('where.')) filter.set(name.slice('where.'.length), value);
  }
  return { tab, range, by, span: from < to ? [from, to] : undefined, filter };
}

export function linkTo({ tab, range, span, by, filter }: Place): string {
  const query = [...Object.entries({ tab, range, from: span?.[0], to: span?.[1], by }), ...filterQuery(filter)];
  return `#${parametersOf(query)}`;
}

export function go(change: Partial<Place>): void {
  location.hash = linkTo({ ...here(), ...change });
}

/** Sets a key's filter, or without a value, lifts it. */
export function pick(key: string, value?: string | null): void {
  const filter = new Map(here().filter);
  if (value === undefined) filter.delete(key);
  else filter.set(key, value);
  go({ filter });
}
