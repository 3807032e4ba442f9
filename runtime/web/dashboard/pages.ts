// What each tab shows.
import type { Layout, StreamLayout } from '../model.ts';
import { h, render, type Child } from '../ui/dom.ts';
import { age, keyText, percent, visible, type Times } from '../ui/format.ts';
import { bar, tile, type Column } from '../ui/table.ts';
import { ChartsPanel } from './charts-panel.ts';
import { go } from './place.ts';
import { answerTable, answerTiles, eventTable, queryTable, quotaTable } from './stream-tables.ts';
import { Subject, timeColumn } from './subject.ts';
import { TablePanel, type Panel } from './table-panel.ts';
import { toolbar } from './toolbar.ts';

const row = (panels: readonly Panel[], ...before: Child[]): HTMLElement =>
  h(
    'div',
    { class: 'row' },
    before,
    panels.map(({ element }) => element),
  );

const pageOf = (panels: readonly Panel[], ...content: Child[]): Panel => ({
  element: h('div', { class: 'stack' }, content),
  refresh: (version) => panels.forEach((panel) => panel.refresh(version)),
  destroy: () => panels.forEach((panel) => panel.destroy?.()),
});

export function streamPage(layout: StreamLayout, times: Times, clock: () => number): Panel {
  const subject = new Subject(layout, times);
  const pickers = h('div', { class: 'contents' });
  const tools: Panel = { element: pickers, refresh: () => render(pickers, toolbar(subject)) };
  const newest = h('div', { class: 'contents' });
  const clockTile: Panel = {
    element: newest,
    refresh: () => render(newest, tile('Stream clock', age(clock()), times.second(clock()))),
  };
  const tiles = layout.answers.filter(({ by }) => by.length === 0).map((answers) => answerTiles(subject, answers));
  const tables = [
    ...layout.quotas.map((quota) => quotaTable(subject, quota)),
    ...layout.answers.filter(({ by }) => by.length > 0).map((answers) => answerTable(subject, answers)),
    ...layout.queries.map((query) => queryTable(subject, query)),
  ];
  const events = layout.kept.map((kind) => eventTable(subject, kind));
  const charts =
    layout.ranges.length > 0 ? [new ChartsPanel(subject, () => events.forEach((panel) => panel.refresh()))] : [];
  return pageOf(
    [tools, clockTile, ...charts, ...tiles, ...tables, ...events],
    h('div', { class: 'toolbar' }, pickers, charts[0]?.source),
    row([...tiles, clockTile], charts[0]?.tiles),
    charts[0]?.element,
    row(tables),
    row(events),
  );
}

export function templatesPage({ streams }: Layout, times: Times): Panel {
  const stream = streams.find(({ templateKey }) => templateKey !== null);
  const search: HTMLInputElement = h('input', {
    type: 'search',
    placeholder: 'Search templates',
    'aria-label': 'Search templates',
    oninput: () => panel.refresh(),
  });
  const text: Column['show'] = (cell, [id]) => {
    if (!stream) return visible(String(cell));
    const onclick = (): void => go({ tab: stream.name, filter: new Map([[stream.templateKey!, String(id)]]) });
    return h('button', { class: 'link', title: 'Show its lines', onclick }, keyText(cell));
  };
  const columns: Record<string, Column> = {
    template: { label: '#', show: (id) => String(id) },
    text: { label: 'template', kind: 'code', show: text },
    share: { kind: 'bar', show: (share) => bar(Number(share), percent(Number(share))) },
    first: timeColumn(times),
    last: timeColumn(times),
  };
  const panel = new TablePanel({
    title: 'Log templates',
    panel: 'templates',
    query: () => [['search', search.value]],
    empty: 'No template matches.',
    column: (name) => columns[name],
  });
  return pageOf([panel], h('div', { class: 'toolbar' }, search), panel.element);
}

export function sendersPage({ streams }: Layout, times: Times): Panel {
  const columns: Record<string, Column> = {
    source: { kind: 'text', show: (name) => (name === '' ? '(unnamed)' : keyText(name)) },
    seq: { label: 'last number' },
    newest: timeColumn(times, 'newest event'),
    input: { kind: 'code' },
  };
  const column = (name: string): Column => columns[name];
  const panels = [
    new TablePanel({ title: 'Senders', panel: 'senders', empty: 'Nothing has come through the Engine.', column }),
    ...streams
      .filter(({ isExact }) => isExact)
      .map(
        ({ name }) =>
          new TablePanel({
            title: `Refused by ${name}`,
            panel: 'refused',
            query: () => [['stream', name]],
            empty: 'No event was a repeat, late or for a closed period.',
          }),
      ),
    new TablePanel({
      title: 'Rejects',
      caption: () => 'input that could not be used, newest first',
      panel: 'rejects',
      empty: 'All input could be used.',
      width: 'wide',
      column,
    }),
  ];
  return pageOf(panels, row(panels));
}
