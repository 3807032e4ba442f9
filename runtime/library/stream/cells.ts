import { stringify as stringifyKeepingDigits } from 'lossless-json';
import { pathText } from '../../../compiler/check/names.ts';
import { jsonCell, stringCell } from '../../../compiler/emit-js/contract.ts';
import type { InputField } from '../../../compiler/policy.ts';
import type { Path } from '../../../grammar/syntax.ts';
import { evaluate } from '../../engine/evaluate.ts';
import { encodeAny, type Events } from '../../engine/events.ts';
import { getter } from '../../input/paths.ts';
import { MAX_CHARACTERS, MAX_TEXTS } from '../../input/texts.ts';

type Encode = (event: object, at: number) => void;

/** Names that a value may have without holding them. */
const isInherited = (step: string | number): boolean => step in Array.prototype;

/** Sets `value` to what `getter(path)` gives, in a form that V8 can fit to the events' shapes. */
function readJs(path: Path, index: number): string {
  if (path.length === 0) return 'value = event;';
  const flat = `event[${JSON.stringify(pathText(path))}]`;
  if (path.length === 1) return `value = ${path[0] in Object.prototype ? `getters[${index}](event)` : flat};`;
  if (path.some(isInherited)) return `value = getters[${index}](event);`;
  const steps = path.map(
    (step) => `value = typeof value === 'object' && value !== null ? value[${JSON.stringify(step)}] : undefined;`,
  );
  return ['value = event;', ...steps, `value ??= ${flat};`].join('\n');
}

const inputJs = ({ path }: InputField, index: number): string => `${readJs(path, index)}
if (typeof value === 'number' && Math.abs(value) <= Number.MAX_SAFE_INTEGER) cells[at + ${index + 1}] = value + 0;
else owner.set(at + ${index + 1}, value);`;

/** Turns event objects into a run of cells for some untyped inputs. The caller sets the times. */
export class ObjectCells {
  events: Events;
  readonly width: number;
  /** Fills the event whose time is in the cell `at`. */
  readonly encode: Encode;
  private readonly strings = new Map<string, number>();
  private characters = 0;

  constructor(inputs: readonly InputField[], capacity: number) {
    this.width = 1 + inputs.length;
    const cells = new Float64Array(capacity * this.width);
    this.events = { cells, texts: [], wide: new Map() };
    const getters = inputs.map(({ path }) => path.length > 0 && getter(path));
    const source = `return (event, at) => {\nlet value;\n${inputs.map(inputJs).join('\n')}\n};`;
    this.encode = evaluate<Encode>(source, { cells, getters, owner: this });
  }

  /** Whether the run should end, as its texts take much memory. */
  get isFull(): boolean {
    return this.characters >= MAX_CHARACTERS || this.events.texts.length >= MAX_TEXTS;
  }

  /** Call it between runs. */
  tidy(): void {
    if (this.events.wide.size > 0) this.events.wide.clear();
    if (!this.isFull) return;
    this.events = { ...this.events, texts: [] };
    this.strings.clear();
    this.characters = 0;
  }

  set(cell: number, value: unknown): void {
    // No trigger reads this text, so it may hold a NUL.
    if (typeof value === 'string')
      this.events.cells[cell] = stringCell(this.strings.get(value) ?? this.positionOf(value.toWellFormed()));
    else if (typeof value === 'object' && value !== null && !('toJSON' in value))
      this.events.cells[cell] = jsonCell(this.positionOf(stringifyKeepingDigits(value)!));
    else encodeAny(this.events, cell, value, this.positionOf);
  }

  private readonly positionOf = (text: string): number => {
    let position = this.strings.get(text);
    if (position === undefined) {
      this.strings.set(text, (position = this.events.texts.push(text) - 1));
      this.characters += text.length;
    }
    return position;
  };
}
