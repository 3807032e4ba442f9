// A generated month of usage reports, as they reach a meter: most within seconds, some twice, and a few days late.
import { uniformFrom } from '../runtime/demo/trades.ts';

export const REPORTS_A_MONTH = 373_351;

export interface Report {
  /** Whole milliseconds. */
  readonly time: number;
  readonly id: string;
  readonly customer: string;
  readonly model: string;
  readonly input: number;
  readonly output: number;
}

export interface Month {
  readonly reports: number;
  readonly customers: number;
}

export const USAGE_MONTH: Month = { reports: REPORTS_A_MONTH, customers: 25 };

const [SECOND, HOUR, DAY] = [1000, 3_600_000, 86_400_000];
const START = Date.UTC(2025, 5, 1);
/** June, and enough of July to close it. */
const LENGTH = 32 * DAY;
const MODELS = ['small', 'small', 'small', 'medium', 'medium', 'large'];
const SEED = 20250601;

const RETRY_CHANCE = 0.02;
/** Of the retries, so many are stamped anew. */
const RESTAMP_CHANCE = 0.25;
const DELAY_CHANCE = 0.01;
const LONGEST_DELAY = 3 * DAY;

/** In the order of arrival. A few customers make most of the requests, and ids are random. */
export function generateReports({ reports, customers }: Month): Report[] {
  const uniform = uniformFrom(SEED);
  const below = (limit: number): number => Math.floor(uniform() * limit);
  const hex = (): string =>
    below(2 ** 32)
      .toString(16)
      .padStart(8, '0');
  const sent: { arrival: number; report: Report }[] = [];
  while (sent.length < reports) {
    const time = START + Math.floor(((sent.length + uniform()) * LENGTH) / reports);
    const report = {
      time,
      id: `req_${hex()}${hex()}${hex()}`,
      customer: `customer-${1 + below(uniform() * uniform() * customers)}`,
      model: MODELS[below(MODELS.length)],
      input: 1 + below(uniform() * 8000),
      output: below(uniform() * 2000),
    };
    const arrival = time + below(uniform() < DELAY_CHANCE ? LONGEST_DELAY : 5 * SECOND);
    sent.push({ arrival, report });
    if (uniform() >= RETRY_CHANCE || sent.length === reports) continue;
    const again = arrival + 1 + below(uniform() * 12 * HOUR);
    sent.push({ arrival: again, report: uniform() < RESTAMP_CHANCE ? { ...report, time: again } : report });
  }
  return sent.sort((a, b) => a.arrival - b.arrival).map(({ report }) => report);
}

export const USAGE_HEADER = 'ts,request_id,customer,model,input_tokens,output_tokens';

export const reportLine = ({ time, id, customer, model, input, output }: Report): string =>
  `${new Date(time).toISOString()},${id},${customer},${model},${input},${output}\n`;

export function* usageCsv(month: Month, numbered: boolean): Generator<Buffer> {
  const lines = generateReports(month).map((report, index) => (numbered ? `${index + 1},` : '') + reportLine(report));
  yield Buffer.from(`${numbered ? 'seq,' : ''}${USAGE_HEADER}\n${lines.join('')}`);
}

export const INVOICE_SQL = `SELECT customer, model, period, n.value, i.value, o.value FROM requests_month n
  JOIN input_month i USING (customer, model, period) JOIN output_month o USING (customer, model, period)
  ORDER BY 1, 2, 3`;

export interface Recount {
  /** As `INVOICE_SQL` gives them. */
  readonly lines: (string | number)[][];
  readonly refused: { repeat: number; late: number; closed: number };
}

/** Counts as policies/usage.precompute says. No retry here comes a week after its report. */
export function recountUsage(reports: readonly Report[]): Recount {
  const counted = new Set<string>();
  const lines = new Map<string, [string, string, string, number, number, number]>();
  const refused = { repeat: 0, late: 0, closed: 0 };
  const monthOf = (time: number): string => new Date(time).toISOString().slice(0, 7);
  let clock = reports[0].time;
  let leaps: number[] = [];
  for (const { time, id, customer, model, input, output } of reports) {
    const month = monthOf(time);
    if (counted.has(id)) refused.repeat++;
    else if (time < clock - 48 * HOUR) refused.late++;
    else if (time < clock - DAY && month < monthOf(clock - DAY)) refused.closed++;
    else {
      counted.add(id);
      if (time <= clock + HOUR) [clock, leaps] = [Math.max(clock, time), []];
      else if (leaps.push(time) === 10) [clock, leaps] = [Math.min(...leaps), []];
      const key = `${customer} ${model} ${month}`;
      const [, , , requests = 0, inputs = 0, outputs = 0] = lines.get(key) ?? [];
      lines.set(key, [customer, model, month, requests + 1, inputs + input, outputs + output]);
    }
  }
  return { lines: [...lines.keys()].sort().map((key) => lines.get(key)!), refused };
}
