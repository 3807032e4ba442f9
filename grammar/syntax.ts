/** Offsets into the source text, the end excluded. */
export interface Span {
  readonly start: number;
  readonly end: number;
}

export interface Name {
  readonly text: string;
  readonly span: Span;
}

/** Where a field sits in an input record: object keys and array positions, outermost first. */
export type Path = readonly (string | number)[];

export type Expression = { readonly span: Span } & (
  | { readonly kind: 'number'; readonly digits: string }
  | { readonly kind: 'text'; readonly value: string }
  | { readonly kind: 'boolean'; readonly value: boolean }
  | { readonly kind: 'null' }
  | { readonly kind: 'path'; readonly path: Path }
  | { readonly kind: 'operator'; readonly operator: Operator; readonly operands: readonly Expression[] }
  | {
      readonly kind: 'call';
      readonly name: Name;
      readonly operands: readonly Expression[];
      /** These are for an aggregate in a SELECT. */
      readonly star?: true;
      readonly distinct?: true;
      readonly filter?: Expression;
    }
  | { readonly kind: 'cast'; readonly operand: Expression; readonly type: Name }
  | {
      readonly kind: 'case';
      readonly subject: Expression | null;
      readonly branches: readonly { readonly when: Expression; readonly then: Expression }[];
      readonly otherwise: Expression | null;
    }
);

export type ArithmeticOperator = '+' | '-' | '*' | '/' | '%';
export type ComparisonOperator = '=' | '<>' | '<' | '<=' | '>' | '>=';
export type Operator =
  | ArithmeticOperator
  | ComparisonOperator
  | '||'
  | 'negate'
  | 'and'
  | 'or'
  | 'not'
  | 'is null'
  | 'in'
  | 'between'
  | 'like';

export interface NumberToken {
  readonly value: number;
  readonly span: Span;
}

export interface Duration {
  readonly count: number;
  readonly unit: 's' | 'm' | 'h' | 'd' | 'w' | 'mo' | 'y';
  readonly span: Span;
}

export interface FieldLine {
  readonly kind: 'field';
  readonly role: 'id' | 'key' | 'value' | 'field' | 'derive';
  readonly name: Name;
  readonly type: Name | null;
  readonly optional: boolean;
  readonly from: Path | null;
  readonly expression: Expression | null;
  /** For an id. Null is `forever`. */
  readonly repeats?: Duration | null;
}

export interface RollupLine {
  readonly kind: 'rollup';
  readonly window: Duration;
  /** Null is `forever`. */
  readonly keep: Duration | null;
  readonly quantiles: readonly Name[];
}

/** `N per D`. */
export interface Allowance {
  readonly count: NumberToken;
  readonly window: Duration;
}

export interface AnomaliesLine {
  readonly kind: 'anomalies';
  readonly value: Name;
  readonly log: boolean;
  readonly change: boolean;
  readonly threshold: NumberToken;
  readonly memory?: NumberToken;
  readonly warmup?: NumberToken;
  readonly keep?: Allowance;
}

export type StreamLine = { readonly span: Span } & (
  | FieldLine
  | RollupLine
  | AnomaliesLine
  | { readonly kind: 'time'; readonly from: Path; readonly format: string | null }
  /** Null is `forever`, or no time beyond the closing. */
  | { readonly kind: 'raw'; readonly keep: Duration | null; readonly untilClosed?: true }
  | { readonly kind: 'late'; readonly limit: Duration }
  | { readonly kind: 'period'; readonly unit: Name; readonly close: Duration }
  | { readonly kind: 'quantile'; readonly percent: NumberToken }
  | ({ readonly kind: 'samples' } & Allowance)
  | { readonly kind: 'future'; readonly limit: Duration | null }
  | { readonly kind: 'leap'; readonly limit: Duration | null }
);

export interface StreamDeclaration {
  readonly kind: 'stream';
  readonly name: Name;
  readonly where: Expression | null;
  readonly lines: readonly StreamLine[];
  readonly fromLogs?: true;
  readonly exact?: true;
}

export type LogsLine = { readonly span: Span } & (
  | { readonly kind: 'format'; readonly text: string; readonly quoted: boolean }
  | { readonly kind: 'mask'; readonly text: string }
  | { readonly kind: 'templates'; readonly similarity?: NumberToken; readonly depth?: NumberToken }
);

export interface LogsDeclaration {
  readonly kind: 'logs';
  /** The word itself. */
  readonly name: Name;
  readonly lines: readonly LogsLine[];
}

export interface AnswerDeclaration {
  readonly kind: 'answer';
  readonly name: Name;
  readonly aggregate: Name;
  readonly stream: Name;
  readonly field: Name | null;
  readonly where?: Expression;
  readonly by?: readonly Name[];
  readonly per?: Name;
}

export interface QuotaDeclaration {
  readonly kind: 'quota';
  readonly name: Name;
  readonly answer: Name;
}

export interface SelectItem {
  /** Null is `*`. */
  readonly expression: Expression | null;
  readonly alias: Name | null;
  readonly span: Span;
}

export interface WindowClause {
  /** Null is `ALL`. */
  readonly length: Duration | null;
  readonly step: Duration | null;
  readonly keep: { readonly duration: Duration | null; readonly span: Span } | null;
  readonly span: Span;
}

export interface Select {
  readonly distinct: boolean;
  readonly items: readonly SelectItem[];
  readonly source: { readonly name: Name; readonly alias: Name | null };
  readonly where: Expression | null;
  readonly groupBy: readonly Expression[];
  readonly having: Expression | null;
  readonly window: WindowClause | null;
  readonly orderBy: readonly { readonly expression: Expression; readonly descending: boolean }[];
  readonly limit: NumberToken | null;
  readonly offset: NumberToken | null;
  readonly span: Span;
}

export interface QueryDeclaration {
  readonly kind: 'query';
  readonly name: Name;
  readonly select: Select;
}

export interface ZoneDeclaration {
  readonly kind: 'zone';
  readonly name: Name;
}

export type Declaration =
  ZoneDeclaration | StreamDeclaration | LogsDeclaration | AnswerDeclaration | QueryDeclaration | QuotaDeclaration;
