import { TEMPLATES_TABLE } from '../../compiler/emit-sql/catalog.ts';
import type { Logs } from '../../compiler/logs.ts';
import { MICROS, toTime } from '../../compiler/values/time.ts';
import type { Store } from '../store/store.ts';
import { Drain, MAX_TEMPLATES, type Template } from './drain.ts';
import { tokensOf } from './similarity.ts';

export interface CountedTemplate extends Template {
  lines: number;
  /** In microseconds. */
  first: number;
  last: number;
}

/** A file's templates: the living ones in memory, written at each checkpoint. Only the Engine's connection changes them. */
export class Templates {
  readonly drain: Drain<CountedTemplate>;
  private lastId: number;
  private lines: number;
  /** How many of the lines are in the file. A template that has been seen since is among the `changed`. */
  private savedLines: number;
  private changed: CountedTemplate[] = [];

  constructor(
    private readonly store: Store,
    logs: Logs,
  ) {
    this.drain = new Drain<CountedTemplate>(
      logs,
      (tokens) => ({ id: ++this.lastId, tokens, branch: null, seen: 0, lines: 0, first: Infinity, last: -Infinity }),
      (template) => this.touch(template),
    );
    const [lastId, lines] = store.prepare(`SELECT max(template), max(seen) FROM ${TEMPLATES_TABLE}`).row()!;
    this.lastId = Number(lastId);
    this.savedLines = this.lines = Number(lines);
    const living = `SELECT template, text, n, first, last, branch, seen FROM ${TEMPLATES_TABLE} WHERE branch NOT NULL ORDER BY 1`;
    for (const [id, text, count, first, last, branch, seen] of store.prepare(living).rows()) {
      this.drain.plant({
        id: Number(id),
        tokens: tokensOf(String(text)),
        branch: String(branch),
        seen: Number(seen),
        lines: Number(count),
        first: toTime(first)!,
        last: toTime(last)!,
      });
    }
  }

  /** Whether so many wait for a checkpoint that one is due. */
  get full(): boolean {
    return this.changed.length >= 2 * MAX_TEMPLATES;
  }

  /** Must follow each match. */
  count(template: CountedTemplate, time: number): void {
    this.touch(template);
    template.seen = ++this.lines;
    template.lines++;
    if (time < template.first) template.first = time;
    if (time > template.last) template.last = time;
  }

  private touch(template: CountedTemplate): void {
    if (template.seen <= this.savedLines) this.changed.push(template);
  }

  /** To be called inside the checkpoint's transaction. */
  write(): void {
    const upsert = this.store.prepare(`REPLACE INTO ${TEMPLATES_TABLE} VALUES (?, ?, ?, ?, ?, ?, ?)`);
    for (const { id, tokens, lines, first, last, branch, seen } of this.changed)
      upsert.run([id, tokens.join(' '), lines, first / MICROS, last / MICROS, branch, seen]);
    this.changed = [];
    this.savedLines = this.lines;
  }
}
