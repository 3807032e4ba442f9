import type { CommandModule } from 'yargs';
import { UsageError } from '../../errors.ts';
import { startFeed } from '../../load/feed.ts';
import { STDIN } from '../../load/inputs.ts';
import { COLUMNS, ENCODING, SET, text, TIME } from '../options.ts';

export interface PutArguments {
  readonly file?: string;
  readonly policy?: string;
  readonly input?: string[];
  readonly seq?: boolean;
  readonly 'allow-gaps'?: boolean;
  readonly source?: string;
  readonly stream?: string;
  readonly format?: 'csv' | 'jsonl' | 'lines';
  readonly lines?: boolean;
  readonly columns?: string;
  readonly set?: string[];
  readonly time?: string;
  readonly encoding?: string;
  readonly sort?: boolean;
  readonly follow?: boolean;
  readonly every?: string;
  readonly sync?: 'full' | 'normal';
}

export const put: CommandModule<object, PutArguments> = {
  command: 'put [file]',
  describe: 'Count events from CSV, JSON lines or log lines',
  builder: (parser) =>
    parser
      .positional('file', { type: 'string', describe: "The SQLite file; the default is the policy's name with .db" })
      .option('policy', text('The policy of a new file; an existing file brings its own'))
      .option('input', { ...text('Read these files instead of stdin, each from where it was left'), array: true })
      .option('seq', { type: 'boolean', describe: 'Each event has its number: first on its line, or "seq" in JSON' })
      .option('allow-gaps', { type: 'boolean', describe: 'With --seq, go on where numbers are missing' })
      .option('source', text('The name of the sender; the default is "default"'))
      .option('stream', text('Feed only this stream'))
      .option('format', {
        ...text('The default is "lines" for a policy with "logs", and otherwise to recognise it'),
        choices: ['csv', 'jsonl', 'lines'] as const,
      })
      .option('lines', { type: 'boolean', describe: 'Read log lines; short for --format lines', conflicts: 'format' })
      .option('columns', COLUMNS)
      .option('set', SET)
      .option('time', TIME)
      .option('encoding', ENCODING)
      .option('sort', { type: 'boolean', describe: 'Count the events in time order, once all have been read' })
      .option('follow', { type: 'boolean', describe: 'Keep reading the --input files as they grow and are rotated' })
      .option('every', text('Checkpoint after a time (100ms) or a number of events (10000)'))
      .option('sync', {
        ...text('"normal" is faster, but a power cut can undo the last checkpoints; the default is "full"'),
        choices: ['full', 'normal'] as const,
      })
      .example('$0 put --policy a.precompute < a.csv', 'Make a file and count events')
      .example('$0 put a.db --input logs/*.gz', 'Count what is new in these files')
      .example('$0 put a.db --input app.log --follow', 'Keep up with a log')
      .example('sender | $0 put a.db --seq --source eu', 'Count each numbered event once')
      .epilogue('Prints "ready SEQ" at the start, and "ok SEQ" once the events up to SEQ are safely in the file.'),
  async handler(given) {
    const misplaced = given.file === undefined && given.input?.find((path) => /\.(db|sqlite3?)$/i.test(path));
    if (misplaced) throw new UsageError(`${misplaced} would be read as an input; put it before --input`);
    const feed = startFeed(given.follow ? [] : (given.input ?? [STDIN]));
    try {
      await (await import('../actions/put.ts')).run(given, feed);
    } finally {
      feed.close();
    }
  },
};
