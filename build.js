// Generates the parser and bundles the commands and the library into dist/.
//   --release  starts from an empty dist/ and adds the library's type declarations
//   --bench    also bundles the benchmarks into bench/dist/
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { build } from 'esbuild';
import peggy from 'peggy';

const { values: flags } = parseArgs({ options: { release: { type: 'boolean' }, bench: { type: 'boolean' } } });
process.chdir(dirname(fileURLToPath(import.meta.url)));

/** Replaces a file in one step, so that a command that starts during a build never reads half of it. */
function publish(path, text) {
  if (existsSync(path) && readFileSync(path, 'utf8') === text) return;
  mkdirSync(dirname(path), { recursive: true });
  const draft = `${path}.${process.pid}.tmp`;
  writeFileSync(draft, text, { mode: text.startsWith('#!') ? 0o755 : 0o644 });
  renameSync(draft, path);
}

function generateParser() {
  const grammars = ['grammar/policy.peggy', 'grammar/expression.peggy', 'grammar/tokens.peggy'];
  const sources = grammars.map((source) => ({ source, text: readFileSync(source, 'utf8') }));
  publish('grammar/parser.generated.js', peggy.generate(sources, { output: 'source', format: 'es' }));
  publish('grammar/parser.generated.d.ts', 'export function parse(text: string, options: object): unknown;\n');
}

function edited(path, from, to) {
  const source = readFileSync(path, 'utf8');
  if (!source.includes(from)) throw new Error(`${path} no longer has ${from}`);
  return { contents: source.replace(from, to) };
}

const bundledYargs = {
  name: 'bundled-yargs',
  setup({ onResolve, onLoad }) {
    // Loading string-width takes 20 ms of every run, and the help that yargs measures with it is plain ASCII.
    onResolve({ filter: /^string-width$/ }, ({ importer }) =>
      /node_modules[\\/](yargs|cliui|wrap-ansi)[\\/]/.test(importer) ? { path: 'width', namespace: 'ascii' } : null,
    );
    onLoad({ filter: /^width$/, namespace: 'ascii' }, () => ({ contents: 'export default (text) => text.length;' }));
    // yargs lays out the help of a running command in case it fails, but a failure here prints no help.
    onLoad({ filter: /yargs[\\/]build[\\/]lib[\\/]command\.js$/ }, ({ path }) =>
      edited(path, '.cacheHelpMessage()', ''),
    );
    // From inside a bundle, yargs' path to its translations would lead out of this package.
    onLoad({ filter: /yargs[\\/]lib[\\/]platform-shims[\\/]esm\.mjs$/ }, ({ path }) =>
      edited(path, "'../../../locales'", "'../locales'"),
    );
  },
};

async function bundle(name, source, options = {}) {
  const { outputFiles } = await build({
    entryPoints: { [name]: source },
    outdir: 'dist',
    bundle: true,
    splitting: true,
    format: 'esm',
    platform: 'node',
    target: 'node20',
    external: ['better-sqlite3'],
    loader: { '.precompute': 'text' },
    write: false,
    ...options,
  });
  // Chunks are named by their content, so an entry that is written last always finds the ones it needs.
  const isEntry = ({ path }) => basename(path) === `${name}.js`;
  for (const { path, text } of outputFiles.toSorted((a, b) => isEntry(a) - isEntry(b))) publish(path, text);
}

function emitDeclarations() {
  const tsc = join('node_modules', 'typescript', 'bin', 'tsc');
  execFileSync(process.execPath, [tsc, '--project', 'tsconfig.types.json'], { stdio: 'inherit' });
}

if (flags.release) rmSync('dist', { recursive: true, force: true });
generateParser();
const bundles = [
  bundle('precomputing', 'runtime/cli/main.ts', { plugins: [bundledYargs] }),
  bundle('input-worker', 'runtime/input/worker.ts'),
  bundle('index', 'runtime/index.ts', { packages: 'external' }),
];
if (flags.bench) {
  for (const name of ['main', 'insert', 'lookup', 'peak-memory']) {
    bundles.push(bundle(name, `bench/${name}.ts`, { outdir: 'bench/dist', packages: 'external', splitting: false }));
  }
}
// esbuild has already printed its errors.
const failed = (await Promise.allSettled(bundles)).filter(({ status }) => status === 'rejected');
for (const { reason } of failed) if (!reason.errors) console.error(reason);
if (failed.length > 0) process.exit(1);
if (flags.release) emitDeclarations();
