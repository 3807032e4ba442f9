import { UsageError } from '../../errors.ts';
import { serve } from '../../http/server.ts';
import type { ServeArguments } from '../commands/serve.ts';
import { interruptibly } from '../interruption.ts';
import { readPolicy } from '../policy-file.ts';
import { note, write } from '../terminal.ts';

export async function run(given: ServeArguments): Promise<void> {
  const { file, addr, 'read-only': readOnly, 'tls-cert': cert, 'tls-key': key } = given;
  if (file === '') throw new UsageError("the file's name is empty");
  if ((cert === undefined) !== (key === undefined)) throw new UsageError('--tls-cert and --tls-key go together');
  if (readOnly && given.policy !== undefined)
    throw new UsageError("--read-only serves the file's own policy, so leave out --policy");
  const policy = given.policy === undefined ? undefined : readPolicy(given.policy);
  await interruptibly((signal) =>
    serve({
      file,
      policy,
      addr,
      readOnly,
      tokenFile: given['token-file'],
      tls: cert === undefined ? undefined : { cert, key: key! },
      signal,
      onListening: (url) => void write(`listening on ${url}\n`).catch(() => {}),
      onWarning: (text) => note(`warning: ${text}`),
    }),
  );
  // A signal is how a server ends.
  process.exitCode = 0;
}
