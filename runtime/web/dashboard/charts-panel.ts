// A stream's charts, which all come from one read of its range.
import type { Charts, Statistic, StreamLayout, ValueLayout } from '../model.ts';
import { Chart } from '../ui/chart.ts';
import { h, openDialog, render, select, type Child } from '../ui/dom.ts';
import { amountText } from '../ui/format.ts';
import { anomalyMarks, Palette, STATISTICS, sumOf, totalsPlot, valuePlot, type Group } from '../ui/plots.ts';
import { tile } from '../ui/table.ts';
import { Feed, Lane, pathOf } from './client.ts';
import { go, here } from './place.ts';
import { eventTable } from './stream-tables.ts';
import type { Subject } from './subject.ts';
import { failure, heading, type Panel } from './table-panel.ts';

const chartLane = new Lane();

function showAnomalies(subject: Subject, from: number, to: number): void {
  const events = eventTable(subject, 'anomaly', [from, to]);
  const dialog = openDialog(`Anomalies, ${subject.times.span(from, to)}`, 'events', events.element);
  addEventListener('hashchange', () => dialog.close(), { once: true });
  events.refresh();
}

/** The chart of a value, or without one, of the number of events. */
class ChartCard {
  readonly element: HTMLElement;
  readonly chart: Chart;
  private readonly header = h('header');
  private readonly title: string;
  private statistic: Statistic | undefined;

  constructor(
    private readonly subject: Subject,
    private readonly value?: ValueLayout,
  ) {
    this.title = value?.name ?? 'Events';
    this.chart = new Chart({
      label: `Chart of ${this.title}`,
      times: subject.times,
      onZoom: (from, to) => go({ span: [from, to] }),
      onMark: (from, to) => showAnomalies(subject, from, to),
    });
    this.element = h('section', { class: 'card', 'aria-label': this.title }, this.header, this.chart.element);
    render(this.header, heading(this.title, 'Loading…'));
  }

  show(charts: Charts, groups: readonly Group[]): void {
    const { value, subject } = this;
    const split =
      groups.length === 0 ? [] : [`by ${subject.by}${charts.hasMoreGroups ? `, the ${groups.length} busiest` : ''}`];
    if (!value) {
      render(this.header, heading(this.title, [`per ${charts.step}`, ...split].join(' · ')));
      return this.chart.show(totalsPlot(charts, groups, 'events', 'n'));
    }
    // Changes make different keys comparable. One line says more in its own units.
    const statistic = this.statistic ?? (value.statistic === 'change' && groups.length < 2 ? 'last' : value.statistic);
    const merged = subject.freeKeys.length > 0 ? [`every ${subject.freeKeys.join(' and ')} together`] : [];
    const choose = (chosen: string): void => {
      this.statistic = chosen as Statistic;
      this.show(charts, groups);
    };
    const offered = Object.entries(STATISTICS).filter(([name]) => name !== 'percentiles' || value.hasPercentiles);
    render(
      this.header,
      heading(
        this.title,
        [
          ...(statistic === 'sum' ? [`per ${charts.step}`] : []),
          ...(statistic === 'percentiles' || groups.length === 0 ? merged : split),
        ].join(' · '),
      ),
      select(`Statistic of ${value.name}`, offered, statistic, choose),
    );
    this.chart.show({
      ...valuePlot(charts, groups, value.name, statistic),
      marks: value.hasAnomalies ? anomalyMarks(charts) : [],
    });
  }
}

function rangeTiles({ values, kept }: StreamLayout, { total }: Charts): Child {
  const [events, anomalies] = [total.n, total.anomalies].map((cells) => Number(sumOf(cells)));
  const amounts = values.map(({ name, statistic, isRequired }) => {
    const sum = sumOf(total[`${name}_sum`]);
    if (statistic === 'sum') return tile(name, amountText(sum), 'sum in this range');
    return (
      isRequired &&
      statistic !== 'last' &&
      statistic !== 'change' &&
      tile(name, amountText(events ? Number(sum) / events : null), 'average in this range')
    );
  });
  return [
    tile('Events', amountText(events), 'in this range'),
    amounts,
    kept.includes('anomaly') && tile('Anomalies', amountText(anomalies), 'in this range'),
  ];
}

export class ChartsPanel implements Panel {
  readonly element: HTMLElement;
  /** The range's totals, which go beside the answers' tiles. */
  readonly tiles = h('div', { class: 'contents' });
  /** Says what the charts are made from. */
  readonly source = h('span', { class: 'note' });
  private readonly notes = h('div', { class: 'contents' });
  private readonly row: HTMLElement;
  private readonly cards: ChartCard[];
  private readonly palette = new Palette();
  private readonly feed: Feed<Charts>;

  constructor(
    private readonly subject: Subject,
    private readonly onShown: () => void,
  ) {
    this.cards = [...subject.layout.values, undefined].map((value) => new ChartCard(subject, value));
    this.row = h(
      'div',
      { class: `row${this.cards.length === 4 ? ' pairs' : ''}` },
      this.cards.map(({ element }) => element),
    );
    this.element = h('div', { class: 'stack' }, this.row, this.notes);
    this.feed = new Feed(chartLane, {
      element: this.element,
      path: () => {
        const [{ span }, { range, by }] = [here(), subject];
        const from = span?.[0] ?? (range === 'all' ? undefined : `latest-${range}`);
        return pathOf('charts', [...subject.query, ...Object.entries({ from, to: span?.[1], by })]);
      },
      show: (charts) => this.show(charts),
      fail: (message) => {
        this.row.hidden = true;
        for (const element of [this.tiles, this.source]) render(element);
        render(this.notes, h('div', { class: 'card' }, failure(message)));
      },
    });
  }

  refresh(version?: string): void {
    this.feed.refresh(version);
  }

  destroy(): void {
    for (const { chart } of this.cards) chart.destroy();
  }

  private show(charts: Charts): void {
    const { subject } = this;
    const { edges, rollups, notes, total } = charts;
    const isEmpty = total.n.every((count) => !count);
    subject.shown = edges.length > 0 ? [edges[0], edges.at(-1)!] : [0, 1];
    subject.learn(charts);
    this.row.hidden = isEmpty;
    const groups = this.palette.groups(charts);
    if (!isEmpty) for (const card of this.cards) card.show(charts, groups);
    render(this.tiles, rangeTiles(subject.layout, charts));
    render(
      this.notes,
      isEmpty && h('div', { class: 'card' }, h('p', { class: 'nothing' }, 'No events in this range.')),
      notes.map((note) => h('p', { class: 'note' }, note)),
    );
    render(
      this.source,
      edges.length > 0 && `${subject.times.span(...subject.shown)} ${subject.times.zone}`,
      rollups.length > 0 && ` · ${rollups.join(' and ')} rollup${rollups.length > 1 ? 's' : ''}`,
    );
    this.onShown();
  }
}
