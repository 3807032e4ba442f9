import { LINE, TEMPLATE } from '../../compiler/logs.ts';
import type { Events } from '../engine/events.ts';
import { cellsPerEvent, type ReadPlan } from '../input/plan.ts';
import type { Records } from '../load/intake.ts';
import { nameAt, streamTargets } from './plan.ts';
import type { CountedTemplate, Templates } from './templates.ts';
import { WholeLines } from './whole-lines.ts';

/** One cell of each of a target's events. */
interface Column {
  readonly target: number;
  readonly offset: number;
  readonly width: number;
}

/** Gives lines their `template` and `line`. It sees only those that are applied, in their order. */
export class Miner {
  private readonly templateColumns: Column[];
  private readonly lineColumns: Column[];
  /** The reader's texts. By position there: a message's template, and the version of the tree in which it was found. */
  private given: readonly string[] = [];
  private known: CountedTemplate[] = [];
  private versions = new Float64Array(0);

  constructor(
    private readonly plan: ReadPlan,
    private readonly templates: Templates,
  ) {
    const columns = (name: string): Column[] =>
      streamTargets(plan).flatMap((each, target) =>
        each.fields.flatMap((field, index) =>
          nameAt(field.path) === name ? { target, offset: 1 + index, width: cellsPerEvent(each) } : [],
        ),
      );
    this.templateColumns = columns(TEMPLATE);
    this.lineColumns = columns(LINE);
  }

  /** Completes the rows' cells in place, and returns the events to apply. */
  complete(records: Records, from: number, to: number): readonly Events[] {
    const { events } = records;
    this.useTexts(events[0].texts);
    this.findTemplates(events, from, to);
    if (this.lineColumns.length === 0) return events;
    for (const { target, offset, width } of this.lineColumns) {
      const { cells } = events[target];
      for (let row = from; row < to; row++) cells[row * width + offset] = ~row;
    }
    const late = new WholeLines(records, from, to, this.plan.numbered);
    return events.map((each) => ({ ...each, late }));
  }

  private useTexts(texts: readonly string[]): void {
    if (texts === this.given && texts.length <= this.versions.length) return;
    this.given = texts;
    this.known = new Array<CountedTemplate>(2 * texts.length);
    this.versions = new Float64Array(2 * texts.length).fill(-1);
  }

  private findTemplates(events: readonly Events[], from: number, to: number): void {
    const { templates, templateColumns, given, known, versions } = this;
    const { drain } = templates;
    const messages = events[events.length - 1].cells;
    for (let row = from; row < to; row++) {
      const message = messages[2 * row + 1] | 0;
      if (versions[message] !== drain.version) {
        // If this changes the tree, the message is matched again next time, as it would be after a restart.
        versions[message] = drain.version;
        known[message] = drain.match(given[message]);
      }
      const template = known[message];
      templates.count(template, messages[2 * row]);
      for (let index = 0; index < templateColumns.length; index++) {
        const { target, offset, width } = templateColumns[index];
        events[target].cells[row * width + offset] = template.id;
      }
    }
  }
}
