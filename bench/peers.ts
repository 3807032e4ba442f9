import { run } from './measure.ts';

/** The variable that may hold a program's path, and its name on PATH. */
const PEERS = { DUCKDB: 'duckdb', JQ: 'jq', MLR: 'mlr', AGRIND: 'agrind' } as const;

export type Peer = keyof typeof PEERS;

export async function peer(variable: Peer): Promise<string> {
  const program = process.env[variable] || PEERS[variable];
  await run(program, ['--version']).catch(() => {
    throw new Error(`cannot run "${program}"; put ${PEERS[variable]} on PATH, or its path in ${variable}`);
  });
  return program;
}
