// Makes each mistake of mutations.js in a copy of the project, and checks that a test fails.
//   npm run mutate -- [WORD...]   only the mistakes whose names have one of the words
import { execFileSync, spawnSync } from 'node:child_process';
import { cpSync, mkdtempSync, readFileSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join, relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import { mutated, MUTATIONS } from './mutations.js';

/** Tried after the likeliest. Snapshots of the SQL are left out, since they fail at any change, right or wrong. */
const OTHER_TESTS = ['test/cases', 'test/sql/', 'test/property/'];
const NOT_COPIED = ['.git', '.tools', 'dist', 'node_modules'];

const project = fileURLToPath(new URL('../..', import.meta.url));
const copy = realpathSync(mkdtempSync(join(tmpdir(), 'precomputing-mutate-')));
process.on('exit', () => rmSync(copy, { recursive: true, force: true }));

const build = () => execFileSync(process.execPath, ['build.js'], { cwd: copy, stdio: 'inherit' });

function jest(...words) {
  const report = join(copy, 'report.json');
  rmSync(report, { force: true });
  const options = {
    cwd: copy,
    env: { ...process.env, SHRINK_MS: '0', BAIL: '1' },
    encoding: 'utf8',
    maxBuffer: 2 ** 28,
  };
  const flags = ['--maxWorkers=1', '--json', `--outputFile=${report}`];
  const { signal } = spawnSync('npm', ['run', 'jest', '--', ...flags, ...words], options);
  if (signal) process.exit(1);
  const { testResults, numRuntimeErrorTestSuites, numPassedTests } = JSON.parse(readFileSync(report, 'utf8'));
  const failed = testResults.flatMap(({ name, assertionResults }) =>
    assertionResults
      .filter(({ status }) => status === 'failed')
      .map(({ fullName }) => ({ file: relative(copy, name), fullName })),
  );
  if (failed.length === 0 && (numRuntimeErrorTestSuites > 0 || numPassedTests === 0))
    throw new Error(`the tests of ${words.join(' ')} do not run`);
  return failed;
}

/** The first test that fails with this mistake. */
function catcherOf(mutation) {
  const path = join(copy, mutation.file);
  const source = readFileSync(path, 'utf8');
  writeFileSync(path, mutated(source, mutation));
  // Most tests import the source, so the commands are built only if those notice nothing.
  let [catcher] = mutation.tests.startsWith('test/cli/') ? [] : jest(mutation.tests);
  const builds = !catcher;
  if (builds) build();
  for (const tests of new Set([mutation.tests, ...OTHER_TESTS])) catcher ??= jest(tests)[0];
  writeFileSync(path, source);
  if (builds) build();
  return catcher;
}

cpSync(project, copy, { recursive: true, filter: (path) => !NOT_COPIED.includes(basename(path)) });
symlinkSync(join(project, 'node_modules'), join(copy, 'node_modules'), 'junction');

const words = process.argv.slice(2);
const chosen = MUTATIONS.filter(({ name }) => words.length === 0 || words.some((word) => name.includes(word)));
if (chosen.length === 0) throw new Error(`no mistake has ${words.join(' or ')} in its name`);
for (const mutation of chosen) mutated(readFileSync(join(copy, mutation.file), 'utf8'), mutation);

build();
const catchers = [];
for (const mutation of chosen) {
  const catcher = catcherOf(mutation);
  if (catcher) catchers.push(catcher);
  console.log(`${catcher ? 'caught  ' : 'SURVIVED'}  ${mutation.where.padEnd(8)}  ${mutation.name}`);
  if (catcher) console.log(`${' '.repeat(22)}${catcher.file}: ${catcher.fullName}`);
}

// A test that fails without a mistake has caught nothing.
const names = catchers.map(({ fullName }) => fullName.replace(/[^\w ]/g, '.')).join('|');
const broken = catchers.length > 0 ? jest('-t', names, ...new Set(catchers.map(({ file }) => file))) : [];
for (const { file, fullName } of broken) console.log(`FAILS ANYWAY  ${file}: ${fullName}`);
console.log(`${catchers.length} of ${chosen.length} caught`);
process.exitCode = Number(broken.length > 0 || catchers.length < chosen.length);
