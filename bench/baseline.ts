// The plain triggers that other speeds are measured against.
import { parse } from 'node:path';
import { checkMinutes } from './checks.ts';
import { node, type Finished } from './measure.ts';
import { built, freshFile, inProject, tradesFile } from './workspace.ts';

export const BASELINE = inProject('bench/plain-triggers.sql');
export const TRANSACTION = 10_000;

export type Written = Finished & { readonly file: string };

export async function insert(schema: string, csv: string, perTransaction: number): Promise<Written> {
  const file = freshFile(`${parse(schema).name}.db`);
  return { file, ...(await node([built('insert'), schema, csv, file, String(perTransaction)])) };
}

/** One side of a race. It does only a part of a day, so its start-up would weigh too much, and is left out. */
export async function baseline(trades: number): Promise<{ time(): Promise<number>; check(): void }> {
  const csv = await tradesFile({ trades });
  let last: Written;
  return {
    time: async () => Number((last = await insert(BASELINE, csv, TRANSACTION)).stdout),
    check: () => checkMinutes(last.file, { trades }, 'baseline'),
  };
}
