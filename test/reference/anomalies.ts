// Which events are unusual.
import { isLogarithm } from './expression.ts';
import { groupBy, keyOf, keysOf, type AnomalyRule, type Counted, type Stream } from './model.ts';

const CLIP = 1.5;
/** The variance of a standard normal variable that is clipped at CLIP. */
const CLIPPED_VARIANCE = 0.7785;
/** A deviation this small beside the values may be rounding alone, and a z-score this near the threshold is a tie. */
const TOO_CLOSE = 1e-6;

/**
 * The z-score of each unusual event. Where rounding could decide a judgement either way, that event and all later ones
 * of its key are `undecided`, since the two baselines part there.
 */
export type Judgements = Map<Counted, number | 'undecided'>;

function judgeKey(events: Counted[], rule: AnomalyRule, rounded: boolean, judgements: Judgements): void {
  const { threshold, memory = 3000, warmup = 500 } = rule;
  let [seen, mean, variance, run, largest] = [0, 0, 0, 0, 0];
  let previous: number | undefined;
  let undecided = false;
  const different = new Set<number>();

  for (const event of events) {
    const value = event.fields.get(rule.value) ?? null;
    if (value === null || (rule.log && Number(value) <= 0)) continue;
    const x = rule.log ? Math.log(Number(value)) : Number(value);
    different.add(Number(value));
    largest = Math.max(largest, Math.abs(x), rule.log ? TOO_CLOSE : 0);
    const before = previous;
    previous = x;
    if (rule.change && before === undefined) continue;
    const distance = (rule.change ? x - before! : x) - mean;
    const deviation = Math.sqrt(variance);

    if (seen < warmup) {
      seen++;
      mean += distance / seen;
      variance = ((seen - 1) / seen) * (variance + (distance * distance) / seen);
      continue;
    }
    if (variance === 0) undecided ||= rounded && mean !== 0 && different.size > 2;
    else
      undecided ||= deviation < TOO_CLOSE * largest || Math.abs(Math.abs(distance / deviation) - threshold) < TOO_CLOSE;

    if (undecided) {
      judgements.set(event, 'undecided');
    } else if (variance > 0 && Math.abs(distance) > threshold * deviation) {
      judgements.set(event, distance / deviation);
      if (++run === memory) [seen, mean, variance, run] = [0, 0, 0, 0];
    } else {
      const pull = variance > 0 ? Math.max(-CLIP * deviation, Math.min(CLIP * deviation, distance)) : distance;
      const spread = variance > 0 ? (pull * pull) / CLIPPED_VARIANCE : pull * pull;
      mean += pull / memory;
      variance = (1 - 1 / memory) * variance + spread / memory;
      run = 0;
    }
  }
}

export function judge(stream: Stream, rule: AnomalyRule, events: Counted[]): Judgements {
  const judgements: Judgements = new Map();
  const keys = keysOf(stream).map(({ name }) => name);
  const rounded = rule.log || isLogarithm(stream.fields.find(({ name }) => name === rule.value)?.expr);
  for (const ofKey of groupBy(events, (event) => keyOf(event, keys)).values()) {
    judgeKey(ofKey, rule, rounded, judgements);
  }
  return judgements;
}
