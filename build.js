// Generates the parser and bundles the commands and the library into dist/.
//   --release  starts from an empty dist/ and adds the library's type declarations
//   --bench    also bundles the benchmarks into bench/dist/
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { setFlagsFromString } from 'node:v8';
import { Script } from 'node:vm';
import { build } from 'esbuild';
import peggy from 'peggy';

const { values: flags } = parseArgs({ options: { release: { type: 'boolean' }, bench: { type: 'boolean' } } });
process.chdir(dirname(fileURLToPath(import.meta.url)));

const BENCH_PROGRAMS = ['main', 'insert', 'lookup', 'peak-memory', 'parse', 'write', 'serve-inserts'];

/** These are large, so they stay out of the programs and load when they are needed. */
const SELDOM_USED = [
  '@exodus/bytes',
  'hyparquet-compressors',
  'lossless-json',
  'luxon',
  're2js',
  'string-width',
  '@hono/node-server',
  'hono',
  'prom-client',
];

/** Replaces a file in one step, so that a command that starts during a build never reads half of it. */
function publish(path, content) {
  const bytes = Buffer.from(content);
  if (existsSync(path) && readFileSync(path).equals(bytes)) return;
  mkdirSync(dirname(path), { recursive: true });
  const draft = `${path}.${process.pid}.tmp`;
  writeFileSync(draft, bytes, { mode: path.endsWith('.cjs') ? 0o755 : 0o644 });
  renameSync(draft, path);
}

function generateParser() {
  const grammars = ['policy', 'logs', 'select', 'expression', 'tokens'].map((name) => `grammar/${name}.peggy`);
  const sources = grammars.map((source) => ({ source, text: readFileSync(source, 'utf8') }));
  publish(
    'grammar/parser.generated.js',
    peggy.generate(sources, { output: 'source', format: 'es', allowedStartRules: ['Policy', 'Query'] }),
  );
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

// `require` gives an ES module's whole namespace, which esbuild would take for its default export.
const requiredDefault = {
  name: 'required-default',
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /^string-width$/ }, ({ path, kind }) =>
      kind === 'dynamic-import' ? { path, namespace: 'default' } : null,
    );
    onLoad({ filter: /./, namespace: 'default' }, ({ path }) => ({
      contents: `module.exports = require('${path}').default;`,
    }));
  },
};

async function bundle(source, options) {
  const common = { bundle: true, platform: 'node', target: 'node20', loader: { '.precompute': 'text' }, write: false };
  return (await build({ entryPoints: [source], ...common, ...options })).outputFiles[0].text;
}

const library = async (path, source) => publish(path, await bundle(source, { format: 'esm', packages: 'external' }));

/** ASCII is read without decoding. esbuild leaves other characters in comments and regular expressions. */
const asAscii = (code) =>
  code.replace(/[^\0-~]/g, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`);

/**
 * Parsing and compiling would be a third of a short command's time, so a program is a script with V8's bytecode for it.
 * Another version of Node ignores the bytecode. Both are named by their content, so they cannot be mismatched.
 */
async function program(name, source) {
  const body = await bundle(source, {
    format: 'cjs',
    external: ['better-sqlite3', ...SELDOM_USED],
    plugins: [bundledYargs, requiredDefault],
    supported: { 'dynamic-import': false },
    define: { 'import.meta.url': 'moduleUrl' },
  });
  const script = `(function (require, moduleUrl) {${asAscii(body)}\n})`;
  const stem = `${name}-${createHash('sha256').update(script).digest('hex').slice(0, 12)}`;
  setFlagsFromString('--no-lazy');
  const compiled = new Script(script, { filename: `${stem}.js` });
  setFlagsFromString('--lazy');
  publish(`dist/${stem}.js`, script);
  publish(`dist/${stem}.bytecode`, compiled.createCachedData());
  publish(
    `dist/${name}.cjs`,
    `#!/usr/bin/env node
const { readFileSync } = require('node:fs');
const stem = require('node:path').join(__dirname, '${stem}');
const options = { filename: stem + '.js', cachedData: readFileSync(stem + '.bytecode') };
const script = new (require('node:vm').Script)(readFileSync(options.filename, 'latin1'), options);
script.runInThisContext()(require, require('node:url').pathToFileURL(__filename).href);
`,
  );
}

async function dashboard() {
  const { outputFiles } = await build({
    entryPoints: ['main.ts', 'index.html', 'icon.svg'].map((name) => `runtime/web/dashboard/${name}`),
    loader: { '.html': 'copy', '.svg': 'copy' },
    outdir: 'dist/dashboard',
    format: 'esm',
    target: 'es2023',
    bundle: true,
    minify: true,
    banner: { js: `/* Includes uPlot.\n${readFileSync('node_modules/uplot/LICENSE', 'utf8')}\n*/` },
    write: false,
  });
  for (const { path, contents } of outputFiles) publish(path, contents);
}

const SQLITE = 'node_modules/@sqlite.org/sqlite-wasm/sqlite-wasm/jswasm/sqlite3';

const forBrowsers = {
  name: 'for-browsers',
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /\/node-host\.ts$/ }, () => ({ path: resolve('runtime/browser/host.ts') }));
    onResolve({ filter: /^@sqlite\.org\/sqlite-wasm$/ }, () => ({ path: resolve(`${SQLITE}.mjs`) }));
    onLoad({ filter: /sqlite3\.mjs$/ }, ({ path }) => {
      // Of its optional parts only the C API and the means to add a VFS are used.
      const part = /^ {4}globalThis\.sqlite3ApiBootstrap\.initializers\.push\([^]*?^ {4}\}\);/gm;
      const isUsed = (code) => /WhWasmUtilInstaller\(wasm\)|vfs\.installVfs =/.test(code);
      // Emscripten's own loader rejects when the download fails, where this one hangs, and bundlers can follow its URL.
      const { contents } = edited(path, "Module['instantiateWasm'] =", 'void');
      return {
        contents: contents
          .replace("Module['locateFile'] =", 'void')
          .replace(part, (code) => (isUsed(code) ? code : '')),
      };
    });
  },
};

async function browserLibrary() {
  const common = { outdir: 'dist/site', format: 'esm', target: 'es2023', bundle: true, minify: true, write: false };
  const [library, disk] = await Promise.all([
    build({
      ...common,
      entryPoints: { precomputing: 'runtime/index.ts' },
      chunkNames: 'precomputing-[name]-[hash]',
      splitting: true,
      plugins: [forBrowsers],
    }),
    build({ ...common, entryPoints: { 'precomputing-disk': 'runtime/browser/mirror-worker.ts' } }),
  ]);
  for (const { path, contents } of [...library.outputFiles, ...disk.outputFiles]) publish(path, contents);
  publish('dist/site/sqlite3.wasm', readFileSync(`${SQLITE}.wasm`));
  const licenses = ['fastest-levenshtein/LICENSE.md', 'lossless-json/LICENSE.md', 'luxon/LICENSE.md', 're2js/LICENSE'];
  const notices = licenses.map((path) => `${dirname(path)}\n\n${readFileSync(`node_modules/${path}`, 'utf8')}`);
  const [sqliteNotice] = readFileSync(`${SQLITE}.mjs`, 'utf8').match(/^\/\*[^]*?\*\//);
  publish(
    'dist/site/precomputing-licenses.txt',
    [readFileSync('LICENSE', 'utf8'), ...notices, sqliteNotice].join('\n\n'),
  );
}

function emitDeclarations() {
  const tsc = join('node_modules', 'typescript', 'bin', 'tsc');
  execFileSync(process.execPath, [tsc, '--project', 'tsconfig.types.json'], { stdio: 'inherit' });
}

if (flags.release) rmSync('dist', { recursive: true, force: true });
generateParser();
const bundles = [
  program('precomputing', 'runtime/cli/main.ts'),
  program('tailq', 'runtime/tailq/main.ts'),
  program('input-worker', 'runtime/input/worker.ts'),
  program('table-worker', 'runtime/query/sources/text/worker.ts'),
  program('serve-writer', 'runtime/http/write/worker.ts'),
  program('serve-reader', 'runtime/http/read/child.ts'),
  dashboard(),
  browserLibrary(),
  library('dist/index.js', 'runtime/index.ts'),
  ...(flags.bench ? BENCH_PROGRAMS.map((name) => library(`bench/dist/${name}.js`, `bench/${name}.ts`)) : []),
];
// esbuild has already printed its errors.
const failed = (await Promise.allSettled(bundles)).filter(({ status }) => status === 'rejected');
for (const { reason } of failed) if (!reason.errors) console.error(reason);
if (failed.length > 0) process.exit(1);
if (flags.release) emitDeclarations();
