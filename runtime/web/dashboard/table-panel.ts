// A card with a table that the server sorts and cuts into pages.
import { PAGE_ROWS, type Page } from '../model.ts';
import { h, render, select, type Child } from '../ui/dom.ts';
import { numberText } from '../ui/format.ts';
import { table, type Column } from '../ui/table.ts';
import { Feed, Lane, pathOf, type Query } from './client.ts';

export interface Panel {
  readonly element: HTMLElement;
  /** Called when the place has changed, and with the file's version every second. */
  refresh(version?: string): void;
  destroy?(): void;
}

export interface TableSetting {
  readonly title: string;
  readonly caption?: () => string;
  readonly panel: string;
  /** Undefined while it is not known. */
  readonly query?: () => Query | undefined;
  /** More of the query, which can change without leading back to the first page. */
  readonly drift?: () => Query;
  readonly empty: string;
  readonly width?: 'narrow' | 'wide';
  readonly column?: (name: string, index: number, page: Page) => Column | null | undefined;
}

export const tableLane = new Lane();

export const heading = (title: string, caption?: string): HTMLElement =>
  h('div', {}, h('h2', {}, title), ' ', h('span', { class: 'muted' }, caption));

export const failure = (message: string): HTMLElement => h('p', { class: 'nothing alarm' }, `Not read: ${message}`);

export class TablePanel implements Panel {
  readonly element: HTMLElement;
  private readonly feed: Feed<Page>;
  private chosen: { page: number; sort?: Page['sort']; period?: string } = { page: 0 };
  private asked = '';
  private usualPeriod: string | undefined;

  constructor(private readonly setting: TableSetting) {
    this.element = h('section', { class: `card ${setting.width ?? ''}`, 'aria-label': setting.title });
    this.feed = new Feed(tableLane, {
      element: this.element,
      path: () => this.path(),
      show: (page) => this.show(page),
      fail: (message) => this.draw(null, failure(message)),
    });
    this.draw(null, h('p', { class: 'nothing' }, 'Loading…'));
  }

  refresh(version?: string): void {
    this.feed.refresh(version);
  }

  private path(): string | undefined {
    const { panel, query = () => [], drift } = this.setting;
    const given = query();
    if (!given) return undefined;
    if (this.asked !== JSON.stringify(given)) this.chosen.page = 0;
    this.asked = JSON.stringify(given);
    const { page, sort, period } = this.chosen;
    const own = { page, period, sort: sort?.column, descending: sort && Number(sort.descending) };
    return pathOf(panel, [...given, ...(drift?.() ?? []), ...Object.entries(own)]);
  }

  private choose(change: Partial<TablePanel['chosen']>): void {
    this.chosen = { ...this.chosen, page: 0, ...change };
    this.refresh();
  }

  private draw(control: Child, ...body: Child[]): void {
    render(this.element, h('header', {}, heading(this.setting.title, this.setting.caption?.()), control), body);
  }

  private show(page: Page): void {
    const { title, empty, column } = this.setting;
    const { rows, periods = [], notes = [] } = page;
    if (rows.length === 0 && this.chosen.page > 0) return this.choose({});
    if (this.chosen.period === undefined) this.usualPeriod = page.period;
    // Whoever looks at the latest period moves on with it.
    const choosePeriod = (id: string): void => this.choose({ period: id === this.usualPeriod ? undefined : id });
    this.draw(
      periods.length > 0 &&
        select(
          `Period of ${title}`,
          periods.map(({ id, label }) => [id, label]),
          page.period,
          choosePeriod,
        ),
      rows.length === 0
        ? h('p', { class: 'nothing' }, empty)
        : table(page, {
            label: title,
            column: (name, at) => column?.(name, at, page),
            onSort: (sort) => this.choose({ sort }),
          }),
      this.pager(page),
      notes.map((note) => h('p', { class: 'note' }, note)),
    );
  }

  private pager({ rows, hasMore }: Page): Child {
    const { page } = this.chosen;
    if (page === 0 && !hasMore) return null;
    // A disabled button would lose the focus.
    const turn = (label: string, sign: string, to: number, isPossible: boolean): HTMLElement =>
      h(
        'button',
        {
          class: 'quiet',
          'aria-label': label,
          'aria-disabled': String(!isPossible),
          onclick: () => isPossible && this.choose({ page: to }),
        },
        sign,
      );
    const span = [1, rows.length].map((row) => numberText(page * PAGE_ROWS + row)).join('–');
    return h(
      'div',
      { class: 'pager' },
      h('span', {}, span),
      turn('Previous page', '←', page - 1, page > 0),
      turn('Next page', '→', page + 1, hasMore),
    );
  }
}
