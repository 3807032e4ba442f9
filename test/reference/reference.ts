// The reference evaluator keeps every event and recounts the obvious way. It shares no code with the product, so that
// it shares none of its mistakes.
import { History, type Verdict } from './admission.ts';
import { differences, type ExpectedView, type Table } from './expected.ts';
import type { Policy, Step } from './model.ts';
import { driftView, viewsOf } from './views.ts';

export class Reference {
  readonly histories: History[];

  constructor(policy: Policy) {
    this.histories = policy.map((stream) => new History(stream));
  }

  take({ stream, ts, inputs }: Step): Verdict {
    return inputs ? this.histories[stream].offer(ts, inputs) : this.histories[stream].advance(ts);
  }

  views(): ExpectedView[] {
    const hasQueries = this.histories.some(({ stream }) => stream.queries);
    return [...this.histories.flatMap(viewsOf), ...(hasQueries ? [driftView(this.histories)] : [])];
  }

  /** Empty if every view that `read` gives is right. */
  differences(read: (view: string) => Table): string[] {
    return this.views().flatMap((view) => differences(view, read(view.name)));
  }
}
