import { UsageError } from '../errors.ts';

export function splitPair(flag: string, typed: string): [string, string] {
  const equals = typed.indexOf('=');
  if (equals < 1) throw new UsageError(`${flag} ${typed}: write it as KEY=VALUE`);
  return [typed.slice(0, equals), typed.slice(equals + 1)];
}
