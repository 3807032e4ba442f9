import { Mistake, suggest } from '../../grammar/diagnostics.ts';
import type * as Syntax from '../../grammar/syntax.ts';
import { type FormatPiece, LINE, type Logs, PRESETS, TEMPLATE } from '../logs.ts';
import type { Stream } from '../policy.ts';
import { folded, pathText } from './names.ts';

type Line<Kind> = Syntax.LogsLine & { kind: Kind };

const DEFAULTS = { similarity: 0.5, depth: 4 };
const DEPTHS = { least: 3, most: 12 };
const MAX_MASKS = 64;
const MAX_PATTERN_LENGTH = 2000;
const MAX_REPEAT = 1000;

const FORMAT_EXAMPLE = 'for example: format "<timestamp> <level> <message>", or format syslog';

const CLASS = String.raw`\[\^?(?:\\.|\[:\w+:\]|[^\]\\])*\]`;
const PATTERN_TOKEN = new RegExp(String.raw`\\.|${CLASS}|\(\?<?[=!]|\{\d+(?:,\d*)?\}|.`, 'gsu');
const FORMAT_TOKEN = new RegExp(
  String.raw`\(\?P?<(?<group>\w+)>|<(?<field>[\p{L}_@][\p{L}\p{N}_.@-]*)>|(?<space> +|\\s\+)|\\[pPx]\{\w+\}|\\x\w\w|\\(?<escaped>[^\p{L}\p{N}])|(?<pattern>\\.|${CLASS}|\(\?[\w:<=!-]+|\{\d+(?:,\d*)?\}|[.*+?^$|()[\\])|(?<literal>.)`,
  'gsu',
);

/**
 * Patterns are matched by RE2, which takes a while to load. So they are checked here against what it shares with
 * JavaScript.
 */
function checkPattern(source: string, span: Syntax.Span): void {
  const refuse = (cause: string, hint: string): never => {
    throw new Mistake(`this regular expression ${cause}`, span, hint);
  };
  if (source.length > MAX_PATTERN_LENGTH) refuse(`is longer than ${MAX_PATTERN_LENGTH} characters`, 'shorten it');
  for (const [token] of source.matchAll(PATTERN_TOKEN)) {
    if (/^(\(\?|\\[1-9k])/.test(token))
      refuse(`has ${token}, which can take very long to match`, 'write it without lookaround and backreferences');
    if (token.startsWith('{') && token.match(/\d+/g)?.some((count) => Number(count) > MAX_REPEAT))
      refuse(`repeats more than ${MAX_REPEAT} times`, 'use + or *');
    for (const [escape] of token.matchAll(/\\./gs)) {
      if (/[a-z]/i.test(escape) && !/[bBdDsSwWpPfnrtvx]/.test(escape))
        refuse(`has the unknown escape ${escape}`, 'for a backslash, write two');
    }
  }
  try {
    new RegExp(source.replace(/\(\?P</g, '(?<').replace(/^\(\?i\)/, ''));
  } catch (error) {
    const cause = (error as Error).message.split(': ').at(-1)!.toLowerCase();
    refuse(`is not valid: ${cause}`, 'put a backslash before a character that stands for itself: \\[ \\( \\*');
  }
}

function piecesOf(format: string): FormatPiece[] {
  return Array.from(format.matchAll(FORMAT_TOKEN), ({ 0: source, groups }): FormatPiece => {
    const { group, field, space, escaped, literal } = groups as Partial<Record<string, string>>;
    if (field) return { kind: 'field', name: folded(field) };
    if (group) return { kind: 'group', name: folded(group) };
    if (space) return { kind: 'space' };
    const text = source === '\\t' ? '\t' : (escaped ?? literal);
    return text === undefined ? { kind: 'pattern', source } : { kind: 'literal', text };
  });
}

function checkFormat({ text, quoted, span }: Line<'format'>): Logs['format'] {
  const preset = PRESETS.find((name) => name === text.toLowerCase());
  if (preset) return preset;
  if (!quoted) throw new Mistake(`unknown format "${text}"`, span, suggest(text, PRESETS));
  const pieces = piecesOf(text.trim().replace(/^\^|(?<!\\)\$$/g, ''));
  const names = new Set<string>();
  let nesting = 0;
  for (const piece of pieces) {
    const source = piece.kind === 'pattern' ? piece.source : piece.kind === 'group' ? '(' : '';
    nesting += source.startsWith('(') ? 1 : source === ')' ? -1 : 0;
    const special = source === '|' && nesting === 0 ? '\\|' : /^\[.*<\w+>/.test(source) ? '\\[ and \\]' : undefined;
    if (special)
      throw new Mistake("the text between a format's fields is a regular expression", span, `write ${special}`);
    if (!('name' in piece)) continue;
    if (names.has(piece.name)) throw new Mistake(`the format has <${piece.name}> twice`, span, 'rename one of them');
    if (piece.name === LINE || piece.name === TEMPLATE)
      throw new Mistake(`every log line has "${piece.name}" already`, span, `choose another name for <${piece.name}>`);
    names.add(piece.name);
  }
  if (names.size === 0) throw new Mistake('this format has no fields', span, FORMAT_EXAMPLE);
  checkPattern(text, span);
  return pieces;
}

function checkTemplates(line?: Line<'templates'>): Pick<Logs, 'similarity' | 'depth'> {
  const { similarity, depth } = line ?? {};
  if (similarity && !(similarity.value > 0 && similarity.value <= 1))
    throw new Mistake('the similarity must be above 0 and at most 1', similarity.span, 'for example: similarity 0.5');
  if (depth && !(Number.isInteger(depth.value) && depth.value >= DEPTHS.least && depth.value <= DEPTHS.most))
    throw new Mistake(
      `the depth must be a whole number from ${DEPTHS.least} to ${DEPTHS.most}`,
      depth.span,
      'for example: depth 4',
    );
  return { similarity: similarity?.value ?? DEFAULTS.similarity, depth: depth?.value ?? DEFAULTS.depth };
}

/** Null for a policy that reads no log lines. */
export function checkLogs(declarations: readonly Syntax.Declaration[]): Logs | null {
  const [block, second] = declarations.filter((declaration) => declaration.kind === 'logs');
  const reader = declarations.find((declaration) => declaration.kind === 'stream' && declaration.fromLogs);
  if (second) throw new Mistake('a policy takes one "logs" block', second.name.span, 'use a file for each format');
  if (!block && !reader) return null;
  if (!block)
    throw new Mistake('a stream "from logs" needs a "logs" block', reader!.name.span, 'add: logs { format syslog }');
  if (!reader)
    throw new Mistake(
      'no stream takes these lines',
      block.name.span,
      'for example: stream lines from logs { key template  rollup 1m keep 30d }',
    );
  const linesOf = <Kind extends Syntax.LogsLine['kind']>(kind: Kind, most: number): Line<Kind>[] => {
    const found = block.lines.filter((line): line is Line<Kind> => line.kind === kind);
    if (found.length <= most) return found;
    const allowed = most === 1 ? `one "${kind}" line` : `${most} "${kind}" lines at most`;
    throw new Mistake(`"logs" takes ${allowed}`, found[most].span, 'remove this one');
  };
  const [format] = linesOf('format', 1);
  if (!format) throw new Mistake('"logs" needs a format', block.name.span, FORMAT_EXAMPLE);
  const masks = linesOf('mask', MAX_MASKS);
  for (const { text, span } of masks) checkPattern(text, span);
  return {
    format: checkFormat(format),
    masks: masks.map(({ text }) => text),
    ...checkTemplates(linesOf('templates', 1)[0]),
  };
}

const readsTemplate = ({ name, from, expression }: Syntax.FieldLine): boolean =>
  !expression && folded(from ? pathText(from) : name.text) === TEMPLATE;

/** A log stream's lines with what goes without saying: `template` is an integer, and whole events have their `line`. */
export function withLogFields(declaration: Syntax.StreamDeclaration): Syntax.StreamDeclaration {
  if (!declaration.fromLogs) return declaration;
  const lines = declaration.lines.map((line) =>
    line.kind === 'field' && !line.type && readsTemplate(line)
      ? { ...line, type: { text: 'integer', span: line.span } }
      : line,
  );
  const keepsEvents = lines.some(({ kind }) => kind === 'raw' || kind === 'samples' || kind === 'anomalies');
  if (keepsEvents && !lines.some((line) => line.kind === 'field' && folded(line.name.text) === LINE)) {
    const span = lines.at(-1)!.span;
    const name = { text: LINE, span };
    lines.push({ kind: 'field', role: 'field', name, type: null, optional: false, from: null, expression: null, span });
  }
  return { ...declaration, lines };
}

export function checkLogFields({ inputs }: Pick<Stream, 'inputs'>): void {
  for (const { path, role, type, span } of inputs) {
    const name = folded(pathText(path));
    if (name === TEMPLATE && type === 'text')
      throw new Mistake(`"${TEMPLATE}" is the number of a line's template`, span, 'declare it integer');
    if (name === LINE && (type !== 'text' || role !== 'field'))
      throw new Mistake(`"${LINE}" is the text of the whole log line`, span, `write: field ${LINE}`);
  }
}
