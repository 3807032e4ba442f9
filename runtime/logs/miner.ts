import { LINE, TEMPLATE } from '../../compiler/logs.ts';
import type { Events } from '../engine/events.ts';
import { cellsPerEvent, type PlannedField, type ReadPlan } from '../input/plan.ts';
import type { Records } from '../load/intake.ts';
import { nameAt, SEQ_PREFIX, streamTargets } from './plan.ts';
import type { CountedTemplate, Templates } from './templates.ts';

/** A list of texts that has lines in it is let go at this length. */
const TEXTS_TOGETHER = 8192;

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
  private readonly textColumns: Column[];
  /** The reader's texts. By position there: a message's template, and the version of the tree in which it was found. */
  private given: readonly string[] = [];
  private known: CountedTemplate[] = [];
  private versions = new Float64Array(0);
  /** The texts that go with the lines, and one more than the position here of each given text. */
  private texts: string[] = [];
  private positions = new Int32Array(0);

  constructor(
    private readonly plan: ReadPlan,
    private readonly templates: Templates,
  ) {
    const columns = (test: (name: string, field: PlannedField) => boolean): Column[] =>
      streamTargets(plan).flatMap((each, target) =>
        each.fields.flatMap((field, index) =>
          test(nameAt(field.path), field) ? { target, offset: 1 + index, width: cellsPerEvent(each) } : [],
        ),
      );
    this.templateColumns = columns((name) => name === TEMPLATE);
    this.lineColumns = columns((name) => name === LINE);
    this.textColumns = columns((name, { type }) => name !== LINE && type === 'text');
  }

  /** Completes the rows' cells in place, and returns the events to apply. */
  complete(records: Records, from: number, to: number): readonly Events[] {
    const { events } = records;
    this.useTexts(events[0].texts);
    this.findTemplates(events, from, to);
    if (this.lineColumns.length === 0) return events;
    if (this.texts.length >= TEXTS_TOGETHER) {
      this.texts = [];
      this.positions.fill(0);
    }
    for (const column of this.textColumns) this.moveTexts(events[column.target].cells, column, from, to);
    this.addLines(records, from, to);
    return events.map(({ cells, wide }) => ({ cells, wide, texts: this.texts }));
  }

  private useTexts(texts: readonly string[]): void {
    if (texts === this.given && texts.length <= this.versions.length) return;
    this.given = texts;
    this.known = new Array<CountedTemplate>(2 * texts.length);
    this.versions = new Float64Array(2 * texts.length).fill(-1);
    this.positions = new Int32Array(2 * texts.length);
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

  private moveTexts(cells: Float64Array, { offset, width }: Column, from: number, to: number): void {
    const { given, texts, positions } = this;
    for (let at = from * width + offset; at < to * width; at += width) {
      if (!(cells[at] < given.length)) continue;
      const position = cells[at] | 0;
      cells[at] = (positions[position] ||= texts.push(given[position])) - 1;
    }
  }

  private addLines(records: Records, from: number, to: number): void {
    const { texts, lineColumns } = this;
    const first = texts.length;
    for (let row = from; row < to; row++) {
      const line = records.textOf(row);
      const whole = this.plan.numbered ? line.replace(SEQ_PREFIX, '') : line;
      texts.push(whole.includes('\0') ? whole.replaceAll('\0', '\uFFFD') : whole);
    }
    for (const { target, offset, width } of lineColumns) {
      const { cells } = records.events[target];
      for (let row = from; row < to; row++) cells[row * width + offset] = first + row - from;
    }
  }
}
