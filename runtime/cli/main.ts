// Every command's module is loaded here, so each holds only its flags and help, and imports its work when it runs.
import type { CommandModule } from 'yargs';
import manifest from '../../package.json' with { type: 'json' };
import { advance } from './commands/advance.ts';
import { compile } from './commands/compile.ts';
import { demo } from './commands/demo.ts';
import { diff } from './commands/diff.ts';
import { get } from './commands/get.ts';
import { init } from './commands/init.ts';
import { inspect } from './commands/inspect.ts';
import { migrate } from './commands/migrate.ts';
import { put } from './commands/put.ts';
import { query } from './commands/query.ts';
import { serve } from './commands/serve.ts';
import { stats } from './commands/stats.ts';
import { templates } from './commands/templates.ts';
import { table } from './commands/table.ts';
import { runProgram } from './program.ts';

const commands = [
  init,
  compile,
  put,
  get,
  query,
  table,
  stats,
  inspect,
  templates,
  advance,
  migrate,
  diff,
  serve,
  demo,
] as CommandModule[];
const names = commands.map(({ command }) => String(command).split(' ')[0]);

runProgram('precomputing', names, (parser) =>
  parser
    .usage(`${manifest.description}\n\nUsage: $0 <command> [options]`)
    .command(commands)
    .demandCommand(1, `name a command: ${names.join(', ')}`)
    .example('$0 demo', 'See it work on a generated trading day')
    .example('$0 put app.db --input app.csv', 'Count events in a file that has a policy')
    .example('$0 get app.db requests', 'Read an answer')
    .epilogue(
      'Exit status: 0 done; 1 failed; 2 wrong usage, policy or query; 3 put finished, but some events were ' +
        'unreadable or refused.',
    )
    .strict(),
);
