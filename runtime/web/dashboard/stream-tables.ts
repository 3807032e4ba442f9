// A stream's answers, quotas, queries and kept events.
import type { AnswersLayout, Cell, Page, StreamLayout } from '../model.ts';
import { h, render } from '../ui/dom.ts';
import { amountText, percent } from '../ui/format.ts';
import { bar, ranked, tile, type Column } from '../ui/table.ts';
import { Feed, pathOf, type Query } from './client.ts';
import { timeColumn, type Subject } from './subject.ts';
import { TablePanel, tableLane, type Panel, type TableSetting } from './table-panel.ts';

const NEAR_LIMIT = 0.8;

const widthFor = (columns: number): TableSetting['width'] =>
  columns <= 2 ? 'narrow' : columns > 7 ? 'wide' : undefined;

const viewQuery = (subject: Subject, name: string): Query => [...subject.query, ['view', name]];

/** Answers without keys, for their latest period. */
export function answerTiles(subject: Subject, { answers }: AnswersLayout): Panel {
  const element = h('div', { class: 'contents' });
  const draw = (row: readonly Cell[] | undefined, caption: readonly string[]): void =>
    render(
      element,
      answers.map(({ name, definition }, at) => tile(name, amountText(row?.[at]), caption.join(' · '), definition)),
    );
  const feed = new Feed<Page>(tableLane, {
    element,
    path: () => pathOf('answers', viewQuery(subject, answers[0].name)),
    show: ({ rows, periods, notes = [] }) =>
      draw(rows[0], [periods?.[0]?.label ?? 'all time', ...subject.unfiltered([]), ...notes]),
    fail: (message) => draw(undefined, [message]),
  });
  draw(undefined, ['Loading…']);
  return { element, refresh: (version) => feed.refresh(version) };
}

export function answerTable(subject: Subject, { by, period, answers }: AnswersLayout): Panel {
  const grouping = `by ${by.join(', ')}${period ? ` per ${period}` : ''}`;
  return new TablePanel({
    title: answers.length === 1 ? answers[0].name : `Answers ${grouping}`,
    caption: () =>
      [...(answers.length === 1 ? [grouping] : []), ...(period ? [] : ['all time']), ...subject.unfiltered(by)].join(
        ' · ',
      ),
    panel: 'answers',
    query: () => viewQuery(subject, answers[0].name),
    empty: 'No events have counted here.',
    width: widthFor(by.length + answers.length),
    column: (name, at, page) => {
      const answer = answers[at - by.length];
      if (!answer) return subject.keyColumn(name, page);
      const cells = page.rows.map((row) => row[at]);
      const named = { label: answer.name, hint: answer.definition };
      const isRanked = answers.length === 1 && cells.every((cell) => typeof cell !== 'string' && Number(cell) >= 0);
      return isRanked ? { ...named, kind: 'bar', show: (cell) => ranked(cell, cells) } : named;
    },
  });
}

function quotaBar(row: readonly Cell[]): HTMLElement {
  const [used, limit, , reached] = row.slice(-4).map(Number);
  const share = limit > 0 ? used / limit : reached;
  // Rounded down, so that 100% means reached.
  return bar(
    share,
    percent(Math.floor(share * 1000 + 1e-9) / 1000),
    reached ? 'over' : share >= NEAR_LIMIT ? 'near' : undefined,
  );
}

export function quotaTable(subject: Subject, { name, by }: StreamLayout['quotas'][number]): Panel {
  const amounts: (Column | null)[] = [
    {},
    { label: 'limit' },
    null,
    { label: 'share', kind: 'bar', show: (_, row) => quotaBar(row) },
  ];
  return new TablePanel({
    title: name,
    caption: () => ['quota', ...subject.unfiltered(by)].join(' · '),
    panel: 'quota',
    query: () => viewQuery(subject, name),
    empty: `No limit is set. Limits are rows of the table ${name}_limit (${[...by, 'lim'].join(', ')}).`,
    column: (key, at, page) => (at < by.length ? subject.keyColumn(key, page) : amounts[at - by.length]),
  });
}

export const queryTable = (subject: Subject, { name }: StreamLayout['queries'][number]): Panel =>
  new TablePanel({
    title: name,
    caption: () => ['query', ...subject.unfiltered([])].join(' · '),
    panel: 'query',
    query: () => [['view', name]],
    empty: 'The query has no rows.',
    width: 'wide',
    column: (column) =>
      subject.layout.keys.includes(column) ? { kind: 'text', show: (key) => subject.nameOf(column, key) } : undefined,
  });

const KEPT = {
  anomaly: { title: 'Anomalies', empty: 'No anomaly is kept from this time.' },
  sample: { title: 'Samples', empty: 'No sample is kept from this time.' },
  stream: { title: 'Latest events', empty: 'None of the latest events matches.' },
};

/** Without a `span`, it follows the charts. */
export function eventTable(subject: Subject, kind: keyof typeof KEPT, span?: readonly [number, number]): Panel {
  const { keys, values, ranges, example, templateKey } = subject.layout;
  const isRanged = kind !== 'stream' && ranges.length > 0;
  const shown = (): typeof span => (isRanged ? (span ?? subject.shown) : undefined);
  return new TablePanel({
    ...KEPT[kind],
    caption: () => (isRanged ? 'kept in this range, newest first' : 'newest first'),
    panel: 'events',
    query: () => (isRanged && !shown() ? undefined : [...subject.query, ['kind', kind]]),
    drift: () => Object.entries({ from: shown()?.[0], to: shown()?.[1] }),
    column: (name, at, page) => {
      if (at === 0) return timeColumn(subject.times, 'time');
      const isLine = (column: string): boolean => example === null && column === 'line';
      if (name === templateKey && page.columns.some(isLine)) return null;
      if (keys.includes(name)) return subject.keyColumn(name, page);
      if (isLine(name)) return { kind: 'code' };
      // A field such as a status or an id is no amount.
      const isAmount = values.some((value) => value.name === name) || (kind === 'anomaly' && name === 'z');
      return isAmount || page.rows.some((row) => typeof row[at] === 'string')
        ? undefined
        : { show: (cell) => String(cell ?? '–') };
    },
    width: example === null ? 'wide' : widthFor(keys.length + values.length + 3),
  });
}
