import { findNamed } from '../../compiler/check/names.ts';
import { identifier } from '../../compiler/emit-sql/quote.ts';
import type { Policy } from '../../compiler/policy.ts';
import { toInteger, toReal, toText } from '../../compiler/values/number.ts';
import { suggest } from '../../grammar/diagnostics.ts';
import { UsageError } from '../errors.ts';
import type { SqlValue, Store } from '../store/store.ts';

/** Keys are stored as an event's would be, so the number 200 sets the limit of the text key '200'. */
export function setLimit(
  store: Store,
  { streams }: Policy,
  name: string,
  keys: Readonly<Record<string, SqlValue>>,
  limit: number | bigint | null,
): void {
  const quotas = streams.flatMap((stream) => stream.quotas);
  const quota = findNamed(quotas, String(name));
  if (!quota) {
    const hint = suggest(
      String(name),
      quotas.map((other) => other.name),
    );
    throw new UsageError(`the policy has no quota "${String(name)}"${hint ? `; ${hint}` : ''}`);
  }
  const { by } = quota.answer;
  const values = by.map((key) => (key.type === 'text' ? toText : toInteger)(keys?.[key.name]));
  if (values.includes(undefined) || Object.keys(keys ?? {}).length !== by.length)
    throw new UsageError(`${quota.name}: its keys are { ${by.map((key) => `${key.name}: ${key.type}`).join(', ')} }`);
  const amount = limit === null ? null : (toInteger(limit) ?? toReal(limit));
  if (amount === undefined) throw new UsageError(`${quota.name}: a limit is a number, or null for none`);

  const table = identifier(`${quota.name}_limit`);
  const matches = by.map((key) => `${identifier(key.name)} = ?`).join(' AND ') || '1';
  const given = values as SqlValue[];
  if (amount === null) store.prepare(`DELETE FROM ${table} WHERE ${matches}`).run(given);
  else store.prepare(`REPLACE INTO ${table} VALUES (${'?, '.repeat(by.length)}?)`).run([...given, amount]);
}
