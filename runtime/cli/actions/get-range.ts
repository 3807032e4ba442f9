import { sameName } from '../../../compiler/check/names.ts';
import type { Compiled } from '../../../compiler/index.ts';
import { toTime } from '../../../compiler/values/time.ts';
import { suggest } from '../../../grammar/diagnostics.ts';
import { UsageError } from '../../errors.ts';
import { type Coverage, type RangeOptions, type RangeResult, readRange } from '../../read/range/range.ts';
import type { Store } from '../../store/store.ts';
import type { GetArguments } from '../commands/get.ts';
import { Plot } from '../output/plot.ts';
import { printLines, printRows } from '../output/print.ts';
import { counted, note } from '../terminal.ts';

const USUAL_WIDTH = 80;
const GAPS_LISTED = 5;
/** `w`, `window_start` and `window_end`. */
const TIME_COLUMNS = 3;

function describe({ from, to, step, widened, rollups, uncovered, withoutPercentiles, partial }: Coverage): string[] {
  if (from === null || to === null)
    return [`the rollups have no events${from ? ` from ${from} on` : to ? ` before ${to}` : ''}`];
  const source =
    rollups.length === 0
      ? 'no rollup'
      : `the ${rollups.join(', ').replace(/,(?=[^,]*$)/, ' and')} rollup${rollups.length > 1 ? 's' : ''}`;
  return [
    `${from} to ${to} ${step === 'all' ? 'as one step' : `in steps of ${step}`}, from ${source}`,
    ...(widened ? ['the range was widened to whole windows'] : []),
    ...uncovered.slice(0, GAPS_LISTED).map((gap) => {
      const why = gap.step === null ? 'no rollup keeps it' : `--step ${gap.step} reaches further`;
      return `not covered: ${gap.from} to ${gap.to}; ${why}`;
    }),
    ...(uncovered.length > GAPS_LISTED ? [`not covered: ${counted(uncovered.length - GAPS_LISTED, 'more span')}`] : []),
    ...withoutPercentiles.map(
      ({ value, steps }) =>
        `no percentiles of ${value} in ${counted(steps, 'step')}, where only rollups without its quantiles fit`,
    ),
    ...partial.map((each) => each.note),
  ];
}

async function draw({ columns, rows, coverage }: RangeResult, wanted: string, width: number): Promise<void> {
  const keysEnd = columns.indexOf('n');
  const drawable = columns.slice(keysEnd);
  const name =
    wanted === ''
      ? (drawable.find((column) => column.endsWith('_avg')) ?? 'n')
      : drawable.find((column) => [wanted, `${wanted}_avg`].some((spelling) => sameName(column, spelling)));
  if (name === undefined) throw new UsageError(`--plot: there is no column "${wanted}"; ${suggest(wanted, drawable)}`);
  if (coverage.from === null || coverage.to === null) return;

  const drawn = columns.indexOf(name);
  const plot = new Plot(instantOf(coverage.from), instantOf(coverage.to), width);
  for (const row of rows) {
    if (row[drawn] === null) continue;
    const keys = row
      .slice(TIME_COLUMNS, keysEnd)
      .map((key, index) => `${columns[TIME_COLUMNS + index]}=${String(key)}`);
    plot.add({
      series: [name, ...keys].join('  '),
      from: instantOf(row[1]),
      to: instantOf(row[2]),
      value: Number(row[drawn]),
    });
  }
  await printLines(plot.lines(coverage.from, coverage.to));
  if (plot.note) note(plot.note);
}

/** No reader takes the seconds of an offset from before standard time, and a chart can do without them. */
const instantOf = (text: unknown): number => toTime(String(text).replace(/([+-]\d\d:\d\d):\d\d$/, '$1')) ?? NaN;

export async function getRange(
  store: Store,
  compiled: Compiled,
  given: GetArguments,
  where: RangeOptions['where'],
): Promise<void> {
  const { what, from, to, step, fill, plot } = given;
  const width = process.stdout.columns || USUAL_WIDTH;
  const by = given.by?.flatMap((keys) => keys.split(',')).map((key) => key.trim());
  const steps = plot === undefined ? undefined : 2 * width;
  const result = readRange(store, compiled, what, { from, to, step, steps, by, where, fill }, '--');
  await (plot === undefined ? printRows(result, given) : draw(result, plot, width));
  for (const line of describe(result.coverage)) note(line);
}
