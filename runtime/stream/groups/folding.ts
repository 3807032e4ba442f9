import { withRoom } from './arrays.ts';
import type { Groups, Open, Part } from './groups.ts';
import type { Pane, Panes } from './panes.ts';

/** A block spans so many panes, or so many blocks of the level below. */
const BRANCHING = 8;
const NO_ROW = -1;

interface Block extends Part {
  /** How many of its panes have events. */
  readonly panes: number;
}

/**
 * Merges the panes of overlapping windows. Sums round by their order, so they take every pane in turn, as a file's view
 * does. All else comes from blocks that many windows share, at a cost that hardly grows with the overlap.
 */
export class Folding {
  /** Longest first, each with its blocks by their start. */
  private readonly levels: { readonly span: number; readonly blocks: Map<number, Block> }[] = [];
  /** No block ends later. */
  private blocksEnd = -Infinity;
  /** By group, its row in the merge that is under way. */
  private targets = new Int32Array(0);

  constructor(
    private readonly groups: Groups,
    private readonly panes: Panes,
  ) {
    if (!panes.overlap) return;
    for (let span = BRANCHING * panes.paneLength; 2 * span <= panes.length; span *= BRANCHING)
      this.levels.unshift({ span, blocks: new Map() });
    panes.onChange = (pane) => this.forget(pane);
  }

  /** `open` is asked once for each group, in order of appearance, and gives the row that it goes to. */
  fold(panes: readonly Pane[], end: number, open: Open, { useBlocks = true } = {}): void {
    this.merge(useBlocks ? this.cover(panes, end - this.panes.length, end, 0) : panes, open);
  }

  private merge(parts: readonly Part[], open: Open): void {
    const { code, keys } = this.groups;
    const targets = (this.targets = withRoom(this.targets, keys.end, NO_ROW));
    const opened: number[] = [];
    code.fold(parts, targets, (group, part) => (opened.push(group), open(group, part)));
    for (const group of opened) targets[group] = NO_ROW;
  }

  /** The panes from `start` to `end`, with the longest blocks that fit from `topLevel` down in place of theirs. */
  private cover(panes: readonly Pane[], start: number, end: number, topLevel: number): Part[] {
    const parts: Part[] = [];
    for (let index = 0; index < panes.length;) {
      let block: Block | undefined;
      for (let level = topLevel; !block && level < this.levels.length; level++) {
        const { span, blocks } = this.levels[level];
        const from = Math.floor(panes[index].start / span) * span;
        if (from >= start && from + span <= end) block = blocks.get(from) ?? this.build(panes, index, level, from);
      }
      parts.push(block ?? panes[index]);
      index += block?.panes ?? 1;
    }
    return parts;
  }

  private build(panes: readonly Pane[], first: number, level: number, start: number): Block {
    const { span, blocks } = this.levels[level];
    const end = start + span;
    const own = panes.slice(first, first + span / this.panes.paneLength).filter((pane) => pane.start < end);
    const { groups } = this;
    const rows: number[] = [];
    const runs = new Map<number, number[]>();
    this.merge(this.cover(own, start, end, level + 1), (group) => {
      runs.set(group, []);
      return rows[rows.push(groups.create(group)) - 1];
    });
    for (const pane of own) for (const row of pane.rows) runs.get(groups.groupOf(row))?.push(row);
    const block = { start, rows, runs: [...runs.values()], panes: own.length };
    blocks.set(start, block);
    this.blocksEnd = Math.max(this.blocksEnd, end);
    return block;
  }

  /** Drops the blocks that hold a pane which changes or closes. */
  forget(pane: Pane): void {
    if (pane.start >= this.blocksEnd) return;
    for (const { span, blocks } of this.levels) {
      const start = Math.floor(pane.start / span) * span;
      for (const row of blocks.get(start)?.rows ?? []) this.groups.discard(row);
      blocks.delete(start);
    }
  }
}
