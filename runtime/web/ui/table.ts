import type { Cell, Page } from '../model.ts';
import { h, type Child } from './dom.ts';
import { numberText, visible } from './format.ts';

export interface Column {
  readonly label?: string;
  /** Shown when the pointer rests on the heading. */
  readonly hint?: string;
  /** The class of its cells. The default is `number` for a column of numbers. */
  readonly kind?: 'number' | 'text' | 'time' | 'code' | 'bar';
  readonly show?: (cell: Cell, row: readonly Cell[]) => Child;
}

export interface TableOptions {
  readonly label: string;
  /** Null hides a column. */
  readonly column?: (name: string, index: number) => Column | null | undefined;
  readonly onSort?: (sort: NonNullable<Page['sort']>) => void;
}

const isReal = (cell: Cell): boolean => typeof cell === 'number' && !Number.isInteger(cell);

function plain(cell: Cell, asReal: boolean): Child {
  if (cell === null) return h('span', { class: 'muted' }, '–');
  if (typeof cell === 'string') return visible(cell);
  const text = numberText(cell, asReal);
  return Number.isInteger(cell) || typeof cell === 'bigint' ? text : h('span', { title: cell }, text);
}

export function table(
  { columns, rows, sort }: Pick<Page, 'columns' | 'rows' | 'sort'>,
  options: TableOptions,
): HTMLElement {
  const shown = columns.flatMap((name, at) => {
    const given = options.column?.(name, at);
    if (given === null) return [];
    const cells = rows.map((row) => row[at]);
    const hasReals = cells.some(isReal);
    const kind = cells.some((cell) => typeof cell === 'string') ? 'text' : 'number';
    const usual: Required<Omit<Column, 'hint'>> = { label: name, kind, show: (cell) => plain(cell, hasReals) };
    return { name, at, ...usual, ...given };
  });
  const heading = ({ name, label, hint, kind }: (typeof shown)[number]): HTMLElement => {
    const isSorted = sort?.column === name;
    const descending = isSorted ? !sort.descending : kind !== 'text' && kind !== 'code';
    const { onSort } = options;
    return h(
      'th',
      {
        scope: 'col',
        class: kind,
        title: hint,
        'aria-sort': isSorted && (sort.descending ? 'descending' : 'ascending'),
      },
      sort && onSort
        ? h('button', { class: 'link', onclick: () => onSort({ column: name, descending }) }, label)
        : label,
    );
  };
  const body = rows.map((row) =>
    h(
      'tr',
      {},
      shown.map(({ at, kind, show }) => h('td', { class: kind }, show(row[at], row))),
    ),
  );
  return h(
    'div',
    { class: 'scrolls' },
    h('table', { 'aria-label': options.label }, h('thead', {}, h('tr', {}, shown.map(heading))), h('tbody', {}, body)),
  );
}

/** An amount beside a bar of its size among the others. */
export function ranked(cell: Cell, cells: readonly Cell[]): Child {
  const share = Math.max(0, Number(cell)) / Math.max(...cells.map(Number));
  const hasReals = cells.some(isReal);
  const longest = Math.max(
    ...cells.map((each) => (typeof each === 'string' ? 0 : numberText(each ?? 0, hasReals).length)),
  );
  return h(
    'div',
    {},
    h('div', { class: 'meter bare' }, h('div', { style: `width: ${100 * (share || 0)}%` })),
    h('span', { style: `min-width: ${longest}ch` }, plain(cell, hasReals)),
  );
}

/** A share from 0 to 1 as a bar, with its text beside it. */
export function bar(share: number, text: string, level?: 'near' | 'over'): HTMLElement {
  const width = Math.max(0, Math.min(100, 100 * share));
  const meter = { class: 'meter', role: 'meter', 'aria-label': text, 'aria-valuenow': Math.round(width) };
  return h('div', { class: level }, h('div', meter, h('div', { style: `width: ${width}%` })), h('span', {}, text));
}

export const tile = (label: string, value: string, caption: string, hint?: string): HTMLElement =>
  h(
    'div',
    { class: `tile${value.length > 14 ? ' long' : ''}`, title: hint, role: 'group', 'aria-label': label },
    h('div', { class: 'label' }, label),
    h('strong', {}, value),
    h('div', { class: 'muted' }, caption),
  );
