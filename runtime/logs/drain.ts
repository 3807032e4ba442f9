// Drain: He, Zhu, Zheng and Lyu, "Drain: An Online Log Parsing Approach with Fixed Depth Tree", ICWS 2017.
import type { Logs } from '../../compiler/logs.ts';
import { tellsOutcome } from './words.ts';

export const WILDCARD = '<*>';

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

class Node<T> {
  readonly children = new Map<string, Node<T>>();
  readonly templates: T[] = [];

  child(word: string): Node<T> {
    let child = this.children.get(word);
    if (!child) this.children.set(word, (child = new Node()));
    return child;
  }
}

export const tokensOf = (text: string): string[] => (text === '' ? [] : text.split(' '));

/**
 * The share of places where a message has the template's word, or -1 where the two must stay apart. A place that is
 * masked in both says nothing, so it is left out. Words that name a field or tell an outcome are never a variable.
 */
function similarity(template: readonly string[], message: readonly string[], least: number): number {
  let same = 0;
  let places = 0;
  let fits = true;
  for (let at = 0; at < template.length; at++) {
    const word = template[at];
    if (word === message[at]) {
      if (word === WILDCARD) continue;
      same++;
    } else if (word !== WILDCARD) {
      fits = false;
      if (places + 1 - same > (1 - least) * template.length + 1e-9 || areApart(word, message[at])) return -1;
    }
    places++;
  }
  const share = places === 0 ? 1 : same / places;
  // A template that has been widened must still take the lines that widened it.
  if (fits) return share >= least / 2 ? 1 + share : -1;
  return share >= least ? share : -1;
}

const isPair = (word: string): boolean => word.includes(`=${WILDCARD}`);
const keyOf = (word: string): string => word.slice(0, word.indexOf('='));

const areApart = (a: string, b: string): boolean =>
  isPair(a) || isPair(b) ? keyOf(a) !== keyOf(b) : tellsOutcome(a) && tellsOutcome(b);

/** Groups masked messages. What it does next depends only on its living templates, so those are all that need storing. */
export class Drain<T extends Template> {
  /** Goes up when a message could get another template than it did before. */
  version = 0;
  private root = new Node<T>();
  private living = new Set<T>();

  /** `create` makes a new template. `onRetired` hears of each that leaves the tree. */
  constructor(
    private readonly settings: Pick<Logs, 'similarity' | 'depth'>,
    private readonly create: (tokens: string[], branch: string) => T,
    private readonly onRetired: (template: T) => void,
  ) {}

  /** Puts a template in the tree. They must come in the order of their numbers. */
  plant(template: T): void {
    this.living.add(template);
    this.leafAt(template.branch!).templates.push(template);
  }

  /** The template of a message, which is widened or made for it if need be. */
  match(message: string): T {
    const tokens = tokensOf(message);
    const path = [String(tokens.length), ...tokens.slice(0, this.settings.depth - 3)];
    const template = this.search(path, tokens);
    if (!template) return this.add(path, tokens);
    template.tokens.forEach((word, at) => {
      if (word === tokens[at] || word === WILDCARD) return;
      template.tokens[at] = WILDCARD;
      this.version++;
    });
    return template;
  }

  private search(path: readonly string[], tokens: readonly string[]): T | undefined {
    let node: Node<T> | undefined = this.root;
    for (const word of path) node = node?.children.get(word) ?? node?.children.get(WILDCARD);
    let best: T | undefined;
    let highest = -1;
    for (const template of node?.templates ?? []) {
      const score = similarity(template.tokens, tokens, this.settings.similarity);
      if (score > highest) [best, highest] = [template, score];
    }
    return best;
  }

  private add(path: readonly string[], tokens: string[]): T {
    if (this.living.size >= MAX_TEMPLATES) this.retireOldest([...this.living], MAX_TEMPLATES / 10);
    let node = this.root;
    const words = path.map((word, level) => {
      const step = level === 0 || node.children.has(word) || node.children.size < MAX_CHILDREN ? word : WILDCARD;
      node = node.child(step);
      return step;
    });
    const template = this.create(tokens, words.join(' '));
    if (node.templates.length >= MAX_PER_LEAF) this.retireOldest(node.templates, MAX_PER_LEAF / 10);
    this.plant(template);
    this.version++;
    return template;
  }

  private leafAt(branch: string): Node<T> {
    return tokensOf(branch).reduce((node, word) => node.child(word), this.root);
  }

  /** The tree is grown again, so that it has no empty branches, as after a restart. */
  private retireOldest(among: readonly T[], count: number): void {
    for (const template of among.toSorted((a, b) => a.seen - b.seen).slice(0, count)) {
      template.branch = null;
      this.onRetired(template);
    }
    const survivors = [...this.living].filter(({ branch }) => branch !== null);
    this.root = new Node();
    this.living = new Set();
    for (const template of survivors) this.plant(template);
  }
}
