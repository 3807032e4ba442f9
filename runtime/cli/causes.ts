import type { Cause, Tally } from '../load/tally.ts';
import { grouped } from './terminal.ts';

function describe({ input, reason, count, lines, example }: Cause): string[] {
  const more = count > lines.length ? ` and ${grouped(count - lines.length)} more` : '';
  return [`  ${input}: ${count === 1 ? 'line' : 'lines'} ${lines.join(', ')}${more}: ${reason}`, `    ${example}`];
}

/** Why lines were rejected, each cause with its first few line numbers and an example. */
export function describeCauses({ rejected, causes }: Tally): string[] {
  const unexplained = rejected - causes.reduce((sum, { count }) => sum + count, 0);
  return [...causes.flatMap(describe), ...(unexplained > 0 ? [`  and ${grouped(unexplained)} more`] : [])];
}
