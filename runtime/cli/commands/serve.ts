import type { CommandModule } from 'yargs';
import { FILE, text } from '../options.ts';

export interface ServeArguments {
  readonly file: string;
  readonly policy?: string;
  readonly addr?: string;
  readonly 'read-only'?: boolean;
  readonly 'token-file'?: string;
  readonly 'tls-cert'?: string;
  readonly 'tls-key'?: string;
}

export const serve: CommandModule<object, ServeArguments> = {
  command: 'serve <file>',
  describe: 'Take events and give answers over HTTP',
  builder: (parser) =>
    parser
      .positional('file', FILE)
      .option('policy', text('The policy of a new file; an existing file brings its own'))
      .option('addr', text('HOST:PORT; the default is 127.0.0.1:8080, and any but loopback needs --token-file'))
      .option('read-only', { type: 'boolean', describe: 'Serve a file that another process writes or replaces' })
      .option('token-file', text('Lines of "read TOKEN" or "write TOKEN"'))
      .option('tls-cert', text('Serve HTTPS with this PEM certificate'))
      .option('tls-key', text('Its PEM key'))
      .example('$0 serve --policy a.precompute a.db', 'Make a file and serve it')
      .example('$0 serve a.db --read-only', 'Serve what "put" writes')
      .epilogue('Prints "listening on URL" when it is ready. Ctrl-C or SIGTERM finishes the requests in flight.'),
  handler: async (given) => (await import('../actions/serve.ts')).run(given),
};
