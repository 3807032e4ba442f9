// The columns of a Delta Lake table, and their values where the log holds them.
import { parseNumber, toInteger } from '../../../../compiler/values/number.ts';
import type { Path } from '../../../../grammar/syntax.ts';
import { Failure } from '../../../errors.ts';
import { isObject, parsed, type Action } from '../../../tables/log.ts';
import type { ColumnType } from '../../table.ts';
import { decimalType, type TimeSettings } from '../parquet/meaning.ts';
import type { Field } from '../parquet/table.ts';
import { Timestamps } from '../parquet/times.ts';

interface Member {
  readonly name: string;
  readonly type: DeltaType;
  readonly metadata?: Readonly<Record<string, string | undefined>>;
}

interface Struct {
  readonly type: 'struct';
  readonly fields: readonly Member[];
}

type DeltaType =
  | string
  | Struct
  | { readonly type: 'array'; readonly elementType: DeltaType }
  | { readonly type: 'map'; readonly valueType: DeltaType };

// prettier-ignore
const PRIMITIVES = new Map<string, ColumnType>(Object.entries({
  byte: 'integer', short: 'integer', integer: 'integer', long: 'integer', float: 'real', double: 'real', void: 'any',
  boolean: 'boolean', string: 'text', binary: 'text', date: 'text', timestamp: 'text', timestamp_ntz: 'text',
} as const));

const TIMES: Readonly<Record<string, Field['time']>> = {
  date: 'date',
  timestamp_ntz: 'local',
  timestamp: 'instant',
};

const isStruct = (type: unknown): type is Struct => isObject(type) && Array.isArray(type.fields);

export class DeltaSchema {
  readonly names: readonly string[];
  private readonly root: Struct;
  private readonly place: string;

  constructor(
    { body, place }: Action,
    private readonly mapsColumns: boolean,
  ) {
    const root = parsed(String(body.schemaString));
    if (!isStruct(root) || !root.fields.every((member) => typeof member?.name === 'string' && member.type))
      throw new Failure(`${place}: the log is damaged: "metaData" has no schema`);
    [this.root, this.place, this.names] = [root, place, root.fields.map(({ name }) => name)];
  }

  field(path: Path): Field | undefined {
    const members: Member[] = [];
    let type: DeltaType = this.root;
    while (members.length < path.length && isStruct(type)) {
      const member: Member | undefined = type.fields.find(({ name }) => name === path[members.length]);
      if (!member) return undefined;
      members.push(member);
      type = member.type;
    }
    const stored = members.map((member) => this.storedName(member));
    if (typeof type !== 'string')
      return { path, stored, type: 'any', reshape: (value) => this.reshape(value, members[0].type) };
    return members.length < path.length ? undefined : { path, stored, type: this.columnType(type), time: TIMES[type] };
  }

  private columnType(name: string): ColumnType {
    const [, precision, scale] = /^decimal\((\d+), ?(\d+)\)$/.exec(name) ?? [];
    const type = precision ? decimalType(Number(precision), Number(scale)) : PRIMITIVES.get(name);
    if (type) return type;
    throw new Failure(`${this.place}: the column type "${name}" is not supported`);
  }

  private storedName({ name, metadata }: Member): string {
    return (this.mapsColumns && metadata?.['delta.columnMapping.physicalName']) || name;
  }

  /** A struct may have gained, lost or renamed members since a file was written. */
  private reshape(value: unknown, type: DeltaType): unknown {
    if (typeof type === 'string' || typeof value !== 'object' || value === null) return value ?? null;
    if (type.type === 'array') return (value as unknown[]).map((item) => this.reshape(item, type.elementType));
    const members = new Map(Object.entries(value));
    return Object.fromEntries(
      type.type === 'map'
        ? [...members].map(([key, item]) => [key, this.reshape(item, type.valueType)])
        : type.fields.map((member) => [member.name, this.reshape(members.get(this.storedName(member)), member.type)]),
    );
  }
}

const TIMESTAMP = /^(\d{4}-\d\d-\d\d)[ T](\d\d:\d\d:\d\d)(?:\.(\d{1,6})\d*)?Z?$/;

/** Undefined where the text is not of the column's type. */
export function partitionValue(text: unknown, { type, time }: Field, { instants }: TimeSettings): unknown {
  if (text === null || text === undefined || text === '') return null;
  if (typeof text !== 'string') return undefined;
  if (type === 'integer') return toInteger(text);
  if (type === 'real') return /^(NaN|-?Inf(inity)?)$/i.test(text) ? null : parseNumber(text);
  if (type === 'boolean') return /^(true|false)$/.test(text) ? text === 'true' : undefined;
  if (type === 'any') return toInteger(text) ?? text;
  if (!time || /^\d{4}-\d\d-\d\d$/.test(text)) return text;
  const [, date, clock, fraction = ''] = TIMESTAMP.exec(text) ?? [];
  const millis = Date.parse(`${date}T${clock}Z`);
  if (Number.isNaN(millis)) return undefined;
  const micros = BigInt(millis) * 1000n + BigInt(fraction.padEnd(6, '0'));
  return new Timestamps(6, time === 'instant' ? instants : 'local').text(micros);
}
