// A chart of steps in time, as lines or stacked bars.
import uPlot from 'uplot';
import type { Cell } from '../model.ts';
import { h, render } from './dom.ts';
import { amountText, signedPercent, tickText, type Times } from './format.ts';

export interface Line {
  readonly label: string;
  /** A custom property of the stylesheet, such as `--series-0`. */
  readonly colour: string;
  /** One for each step. */
  readonly values: readonly Cell[];
}

export interface Plot {
  /** Where each step starts, and then where the last one ends. */
  readonly edges: readonly number[];
  readonly lines: readonly Line[];
  readonly isStacked?: boolean;
  readonly isPercent?: boolean;
  readonly marks?: readonly { readonly step: number; readonly label: string }[];
}

export interface ChartOptions {
  readonly label: string;
  readonly times: Times;
  readonly onZoom?: (from: number, to: number) => void;
  readonly onMark?: (from: number, to: number) => void;
}

const HEIGHT = 200;

const DAY = 86_400;
const FEW_STEPS = 20;

const plotted = (cell: Cell): number | null => (cell !== null && Number.isFinite(Number(cell)) ? Number(cell) : null);

export class Chart {
  private readonly canvas: HTMLElement;
  private readonly marks = h('div', { class: 'marks' });
  private readonly tip = h('div', { class: 'tip', role: 'status', hidden: true });
  private readonly legend = h('div', { class: 'legend' });
  readonly element: HTMLElement;
  private readonly hidden = new Set<string>();
  private readonly ended = new AbortController();
  private readonly resizing = new ResizeObserver(() => this.chart?.setSize(this.size()));
  private plot: Plot = { edges: [], lines: [] };
  private chart: uPlot | undefined;
  private shape = '';

  constructor(private readonly options: ChartOptions) {
    const label = `${options.label}. The arrow keys read its steps.`;
    const onkeydown = (event: KeyboardEvent): void => this.press(event);
    this.canvas = h('div', { class: 'canvas', tabindex: 0, role: 'group', 'aria-label': label, onkeydown });
    this.canvas.addEventListener('blur', () => this.chart?.setCursor({ left: -10, top: -10 }));
    this.element = h('div', { class: 'chart' }, this.canvas, this.marks, this.tip, this.legend);
    this.resizing.observe(this.canvas);
    matchMedia('(prefers-color-scheme: dark)').addEventListener('change', () => this.chart?.redraw(), this.ended);
  }

  /** Call it once the element is in the page. */
  show(plot: Plot): void {
    this.plot = plot;
    const { lines } = this;
    const shape = JSON.stringify([plot.isStacked, plot.isPercent, lines.map(({ colour }) => colour)]);
    if (shape !== this.shape) {
      this.chart?.destroy();
      this.chart = new uPlot(this.settings(), this.data(), this.canvas);
    } else this.chart!.setData(this.data());
    this.shape = shape;
    const toggle = (label: string): void => {
      if (!this.hidden.delete(label)) this.hidden.add(label);
      this.show(this.plot);
    };
    const entries = plot.lines.map((line) =>
      h(
        'button',
        {
          class: 'link',
          title: line.label,
          'aria-pressed': String(lines.includes(line)),
          onclick: () => toggle(line.label),
        },
        swatch(line),
        h('span', {}, line.label),
      ),
    );
    render(this.legend, entries);
  }

  destroy(): void {
    this.ended.abort();
    this.resizing.disconnect();
    this.chart?.destroy();
  }

  private get lines(): Line[] {
    return this.plot.lines.filter(({ label }) => !this.hidden.has(label));
  }

  private size(): { width: number; height: number } {
    return { width: this.canvas.clientWidth, height: HEIGHT };
  }

  /** Stacked bars all rise from zero, so the tallest is drawn first. */
  private data(): uPlot.AlignedData {
    const { edges, isStacked } = this.plot;
    const middles = edges.slice(1).map((end, step) => (edges[step] + end) / 2);
    const series = this.lines.map(({ values }) => values.map(plotted));
    if (!isStacked) return [middles, ...series];
    let tops = middles.map(() => 0);
    const stacked = series.map((values) => (tops = tops.map((top, step) => top + (values[step] ?? 0))));
    return [middles, ...stacked.reverse()];
  }

  private settings(): uPlot.Options {
    const { isStacked, isPercent } = this.plot;
    const { times, onZoom } = this.options;
    const styled = (name: string) => () => getComputedStyle(this.element).getPropertyValue(name);
    const series = ({ colour }: Line): uPlot.Series =>
      isStacked
        ? { fill: styled(colour), width: 0, paths: uPlot.paths.bars!({ size: [0.8, 48] }), points: { show: false } }
        : { stroke: styled(colour), width: 1.5, points: { show: true, size: 4, fill: styled(colour), filter: dots } };
    const axis = { stroke: styled('--muted'), font: `11px ${styled('font-family')()}`, ticks: { show: false } };
    return {
      ...this.size(),
      padding: [18, 12, 0, 0],
      legend: { show: false },
      tzDate: (time) => uPlot.tzDate(new Date(time * 1000), times.zone),
      cursor: { y: false, points: { show: false }, drag: { x: onZoom !== undefined, setScale: false, dist: 8 } },
      series: [{}, ...(isStacked ? this.lines.toReversed() : this.lines).map(series)],
      scales: {
        x: { range: () => [this.plot.edges[0] ?? 0, this.plot.edges.at(-1) ?? 1] },
        y: isStacked ? { range: (_, __, most) => uPlot.rangeNum(0, most || 1, 0.1, true) } : {},
      },
      axes: [
        {
          ...axis,
          size: 26,
          space: 54,
          grid: { show: false },
          values: (_, ticks, __, ___, gap) => ticks.map((time) => timeTick(times.second(time), gap)),
        },
        {
          ...axis,
          space: 28,
          size: (_, ticks) => 12 + 7 * Math.max(4, ...(ticks ?? []).map(({ length }) => length)),
          grid: { stroke: styled('--grid'), width: 1 },
          values: (_, ticks) => ticks.map(isPercent ? signedPercent : tickText),
        },
      ],
      hooks: {
        draw: [(chart) => this.placeMarks(chart)],
        setCursor: [(chart) => this.showTip(chart)],
        setSelect: [(chart) => this.zoom(chart)],
      },
    };
  }

  private zoom(chart: uPlot): void {
    const { left, width } = chart.select;
    const [first, last] = [chart.posToIdx(left), chart.posToIdx(left + width)];
    chart.setSelect({ left: 0, top: 0, width: 0, height: 0 }, false);
    if (width > 0) this.options.onZoom?.(this.plot.edges[first], this.plot.edges[last + 1]);
  }

  private placeMarks(chart: uPlot): void {
    const { edges, marks = [] } = this.plot;
    const buttons = marks.map(({ step, label }) => {
      const [from, to] = edges.slice(step);
      const name = `${label}, ${this.options.times.span(from, to)}`;
      const style = `left: ${chart.bbox.left / uPlot.pxRatio + chart.valToPos((from + to) / 2, 'x')}px`;
      return h('button', {
        style,
        title: name,
        'aria-label': name,
        tabindex: -1,
        onclick: () => this.options.onMark?.(from, to),
      });
    });
    render(this.marks, buttons);
  }

  private showTip(chart: uPlot): void {
    const { idx: step, left = 0 } = chart.cursor;
    const { edges, isPercent, marks } = this.plot;
    this.tip.hidden = step == null || step + 1 >= edges.length;
    if (step == null || this.tip.hidden) return;
    const text = (cell: Cell): string => (isPercent && cell !== null ? signedPercent(Number(cell)) : amountText(cell));
    const mark = marks?.find((each) => each.step === step);
    render(
      this.tip,
      h('div', { class: 'muted' }, this.options.times.span(edges[step], edges[step + 1])),
      this.lines.map((line) =>
        h('div', {}, swatch(line), h('span', {}, line.label), h('b', {}, text(line.values[step]))),
      ),
      mark && h('div', { class: 'alarm' }, mark.label),
    );
    const [x, room] = [chart.bbox.left / uPlot.pxRatio + left, this.tip.offsetWidth + 14];
    this.tip.style.left = `${x + room < chart.width ? x + 14 : Math.max(0, x - room)}px`;
  }

  private press(event: KeyboardEvent): void {
    const { chart, plot } = this;
    if (!chart || plot.edges.length < 2 || event.altKey) return;
    const last = plot.edges.length - 2;
    const at = chart.cursor.idx ?? last + 1;
    if (event.key === 'Enter' && plot.marks?.some(({ step }) => step === at)) {
      event.preventDefault();
      return this.options.onMark?.(plot.edges[at], plot.edges[at + 1]);
    }
    const step = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: last }[event.key];
    if (step === undefined) return;
    event.preventDefault();
    chart.setCursor({ left: chart.valToPos(chart.data[0][Math.max(0, Math.min(last, step))], 'x'), top: 0 });
  }
}

const swatch = ({ colour }: Line): HTMLElement => h('i', { style: `background: var(${colour})` });

/** A value with no neighbour has no line, so it needs a dot. */
function dots({ data }: uPlot, series: number): number[] {
  const values = Array.from(data[series]);
  const isAlone = (step: number): boolean => values[step - 1] == null && values[step + 1] == null;
  return [...values.keys()].filter((step) => values[step] != null && (values.length <= FEW_STEPS || isAlone(step)));
}

function timeTick(text: string, gap: number): string {
  const [date, time] = text.split(' ');
  if (gap >= 28 * DAY) return date.slice(0, 7);
  if (gap < DAY && time !== '00:00:00') return gap < 60 ? time : time.slice(0, 5);
  return new Date(date).toLocaleDateString('en-US', { month: 'short', day: 'numeric', timeZone: 'UTC' });
}
