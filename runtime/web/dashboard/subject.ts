// A stream as its panels see it: its layout, with the choices of the address filled in.
import type { Cell, Filter, Page, StreamLayout } from '../model.ts';
import { h } from '../ui/dom.ts';
import { keyText, type Times } from '../ui/format.ts';
import type { Column } from '../ui/table.ts';
import type { Query } from './client.ts';
import { filterQuery, here, pick } from './place.ts';

export class Subject {
  /** What the charts show, once they do. */
  shown: readonly [from: number, to: number] | undefined;
  private readonly templates = new Map<string, string>();

  constructor(
    readonly layout: StreamLayout,
    readonly times: Times,
  ) {}

  get filter(): Filter {
    return new Map([...here().filter].filter(([key]) => this.layout.keys.includes(key)));
  }

  get query(): Query {
    return [['stream', this.layout.name], ...filterQuery(this.filter)];
  }

  get range(): string {
    return this.layout.ranges.find((name) => name === here().range) ?? this.layout.range;
  }

  get freeKeys(): string[] {
    return this.layout.keys.filter((key) => !this.filter.has(key));
  }

  get by(): string | undefined {
    const { by } = here();
    return by === '' ? undefined : (this.freeKeys.find((key) => key === by) ?? this.freeKeys[0]);
  }

  /** Says which filters a panel cannot follow, as it has only these keys. */
  unfiltered(keys: readonly string[]): string[] {
    const ignored = [...this.filter.keys()].filter((key) => !keys.includes(key));
    return ignored.length > 0 ? [`not filtered by ${ignored.join(', ')}`] : [];
  }

  learn({ templates = [] }: Pick<Page, 'templates'>): void {
    for (const [id, text] of templates) this.templates.set(String(id), text);
  }

  nameOf(key: string, value: Cell): string {
    return keyText((key === this.layout.templateKey && this.templates.get(String(value))) || value);
  }

  pick(key: string, value: Cell): void {
    pick(key, value === null ? null : String(value));
  }

  /** A key's value is a button that filters by it. */
  keyColumn(key: string, page: Page): Column {
    this.learn(page);
    const show = (value: Cell): HTMLElement =>
      h(
        'button',
        { class: 'link', title: `Only this ${key}`, onclick: () => this.pick(key, value) },
        this.nameOf(key, value),
      );
    return { kind: key === this.layout.templateKey ? 'code' : 'text', show };
  }
}

export const timeColumn = (times: Times, label?: string): Column => ({
  ...(label && { label }),
  kind: 'time',
  show: (time) => (time === null ? '–' : times.exact(Number(time))),
});
