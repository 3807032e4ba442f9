// This holds only the flags and the help, so that the parsing thread starts before the rest is loaded.
import type { Argv } from 'yargs';
import { COLUMNS, ENCODING, SET, text, TIME, withFormats, ZONE } from '../cli/options.ts';
import { runProgram } from '../cli/program.ts';
import { startFeed } from '../load/feed.ts';
import { readSettings, type Arguments } from './settings.ts';

const USAGE = `Windowed SQL over JSON lines or CSV, from files or stdin, without a schema

Usage: $0 SQL [FILE...] [options]

SQL is a dialect:
  SELECT items FROM stream [WHERE ...] [GROUP BY ...] [HAVING ...]
  [WINDOW TUMBLING 5m | WINDOW HOPPING 5m EVERY 1m | WINDOW ALL] [ORDER BY ...] [LIMIT n]

A window prints when it closes, and the end of input or Ctrl-C closes the rest. Without WINDOW, the query runs at the \
end, over the newest events.`;

const EXAMPLES = `Examples:
  tail -f app.jsonl | $0 "SELECT host, avg(cpu) FROM stream GROUP BY host WINDOW 5m"
  $0 --csv "SELECT req.path, p99(req.ms) FROM stream GROUP BY 1 WINDOW ALL" logs/*.gz
  $0 --follow --live "SELECT level, count(*) FROM stream GROUP BY level WINDOW 1m" app.jsonl
  $0 --schema app.jsonl

Exit status: 0 done, even if some lines could not be read; 1 failed; 2 wrong usage or query; 130 after Ctrl-C; 143 after \
SIGTERM.`;

const flag = (describe: string) => ({ type: 'boolean', describe }) as const;

const withFlags = (parser: Argv): Argv =>
  withFormats(parser)
    .option('live', flag('Redraw the open window on a terminal'))
    .option('schema', flag("Print each path's mix of types: alone, or on stderr beside a query"))
    .option('spill', text('Also store closed windows in this SQLite file, and resume from it'))
    .option('name', text('The name of the view in that file; the default is "answer"'))
    .option('follow', flag('Keep reading the files as they grow and are rotated'))
    .option('format', { ...text('The default is to recognise it'), choices: ['csv', 'jsonl'] })
    .option('columns', COLUMNS)
    .option('set', SET)
    .option('encoding', ENCODING)
    .option('time', TIME)
    .option('time-format', text('How times are written, such as "dd/MM/yyyy HH:mm"'))
    .option('zone', ZONE)
    .option(
      'lateness',
      text(
        'How long a window stays open after its end; the default is 10s, but on files that are not followed nothing is late',
      ),
    )
    .option(
      'idle',
      text('After this long without events, windows close as time passes; the default is 30s, or give "never"'),
    )
    .option('max-groups', text("A window's further keys fold into __other__; the default is 1000000"))
    .option('top', text('Keep only so many of the most frequent keys of a window'))
    .option('ring', text('What a query without WINDOW sees: 50000 events by default, or a size such as 64MB'))
    .conflicts('top', 'max-groups')
    .group(['csv', 'json', 'live', 'schema', 'spill', 'name'], 'Output:')
    .group(['follow', 'format', 'columns', 'set', 'encoding'], 'Input:')
    .group(['time', 'time-format', 'zone', 'lateness', 'idle'], 'Time:')
    .group(['max-groups', 'top', 'ring'], 'Memory:');

runProgram('tailq', [], (parser, usage) =>
  withFlags(parser)
    .usage(USAGE)
    .epilogue(EXAMPLES)
    .strictOptions()
    .command('$0', false, {}, async (given) => {
      const settings = readSettings(given as unknown as Arguments, usage);
      const feed = startFeed(settings.follow ? [] : settings.paths);
      try {
        await (await import('./run.ts')).run(settings, feed);
      } finally {
        feed.close();
      }
    }),
);
