// Drain: He, Zhu, Zheng and Lyu, "Drain: An Online Log Parsing Approach with Fixed Depth Tree", ICWS 2017.
import type { Logs } from '../../compiler/logs.ts';
import { hashesOf, mayBeSimilar, mayStartWithName, similarity, tokensOf, twinship, WILDCARD } from './similarity.ts';

/** Past either limit, the templates that have waited longest for a line are retired. */
export const MAX_TEMPLATES = 10_000;
export const MAX_PER_LEAF = 500;

/** A node's further words share its wildcard child. */
const MAX_CHILDREN = 100;

export interface Template {
  readonly id: number;
  readonly tokens: string[];
  /** The way to its leaf: its length and first words. Null once it is retired. */
  branch: string | null;
  /** The number of its latest line, which the caller keeps current. */
  seen: number;
}

interface Node<T> {
  readonly children: Map<string, Node<T>>;
  readonly templates: T[];
  /** Of their words, template after template, so that a search reads memory in order. */
  readonly hashes: number[];
}

const emptyNode = <T>(): Node<T> => ({ children: new Map(), templates: [], hashes: [] });

/**
 * Groups masked messages. What it does next depends only on its living templates, and not on their order, so those are
 * all that need storing.
 */
export class Drain<T extends Template> {
  /** Goes up when a message could get another template than it did before. */
  version = 0;
  private readonly root = emptyNode<T>();
  private readonly living = new Set<T>();

  /** `create` makes a new template. `onRetired` hears of each that leaves the tree. */
  constructor(
    private readonly settings: Pick<Logs, 'similarity' | 'depth'>,
    private readonly create: (tokens: string[]) => T,
    private readonly onRetired: (template: T) => void,
  ) {}

  /** Puts a template in the tree where its `branch` says, and returns the templates of that leaf. */
  plant(template: T): T[] {
    let node = this.root;
    for (const word of tokensOf(template.branch!)) {
      if (!node.children.has(word)) node.children.set(word, emptyNode());
      node = node.children.get(word)!;
    }
    this.living.add(template);
    node.templates.push(template);
    node.hashes.push(...hashesOf(template.tokens));
    return node.templates;
  }

  /** The template of a message, which is widened or made for it if need be. */
  match(message: string): T {
    const tokens = tokensOf(message);
    const { similarity: least } = this.settings;
    const similar = this.best(tokens, false, (words) => similarity(words, tokens, least));
    const twin =
      similar || !mayStartWithName(tokens)
        ? undefined
        : this.best(tokens, true, (words) => twinship(words, tokens, least));
    const template = similar ?? twin ?? this.create(tokens);
    const { version } = this;
    template.tokens.forEach((word, at) => {
      if (word === tokens[at] || word === WILDCARD) return;
      template.tokens[at] = WILDCARD;
      this.version++;
    });
    if (twin) this.uproot(twin);
    if (!similar) this.place(template);
    else if (this.version !== version) {
      this.uproot(template);
      this.plant(template);
    }
    return template;
  }

  private pathOf(tokens: readonly string[]): string[] {
    return [String(tokens.length), ...tokens.slice(0, this.settings.depth - 3)];
  }

  /** The template with the highest score from 0 up, in the leaves that the message leads to. The oldest wins a tie. */
  private best(tokens: readonly string[], anyFirstWord: boolean, scoreOf: (words: string[]) => number): T | undefined {
    let nodes = [this.root];
    this.pathOf(tokens).forEach((word, level) => {
      const steps = word === WILDCARD ? [word] : [word, WILDCARD];
      const next: Node<T>[] = [];
      for (const { children } of nodes) {
        if (anyFirstWord && level === 1) next.push(...children.values());
        else for (const step of steps) if (children.has(step)) next.push(children.get(step)!);
      }
      nodes = next;
    });
    const sought = hashesOf(tokens);
    let best: T | undefined;
    let highest = 0;
    for (const { templates, hashes } of nodes) {
      for (let index = 0; index < templates.length; index++) {
        if (!mayBeSimilar(hashes, index * sought.length, sought, this.settings.similarity)) continue;
        const template = templates[index];
        const score = scoreOf(template.tokens);
        if (score > highest || (score === highest && template.id < (best?.id ?? Infinity)))
          [best, highest] = [template, score];
      }
    }
    return best;
  }

  private place(template: T): void {
    let node: Node<T> | undefined = this.root;
    const steps = this.pathOf(template.tokens).map((word, level) => {
      const isFull = node !== undefined && level > 0 && node.children.size >= MAX_CHILDREN;
      const step = isFull && !node!.children.has(word) ? WILDCARD : word;
      node = node?.children.get(step);
      return step;
    });
    template.branch = steps.join(' ');
    const leaf = this.plant(template);
    if (leaf.length > MAX_PER_LEAF) this.retireOldest(leaf, template);
    if (this.living.size > MAX_TEMPLATES) this.retireOldest([...this.living], template);
    this.version++;
  }

  /** Leaves no empty branch, as a restart would not. */
  private uproot(template: T, node = this.root, steps = tokensOf(template.branch!)): void {
    if (steps.length === 0) {
      const index = node.templates.indexOf(template);
      node.hashes.splice(index * template.tokens.length, template.tokens.length);
      return void node.templates.splice(index, 1);
    }
    const child = node.children.get(steps[0])!;
    this.uproot(template, child, steps.slice(1));
    if (child.children.size + child.templates.length === 0) node.children.delete(steps[0]);
  }

  /** A tenth go at once, which spreads the cost of finding them. */
  private retireOldest(among: readonly T[], spared: T): void {
    const byAge = among.filter((template) => template !== spared).sort((a, b) => a.seen - b.seen);
    for (const template of byAge.slice(0, byAge.length / 10)) {
      this.uproot(template);
      this.living.delete(template);
      template.branch = null;
      this.onRetired(template);
    }
  }
}
