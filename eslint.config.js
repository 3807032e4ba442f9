import { builtinModules } from 'node:module';
import { defineConfig } from 'eslint/config';
import typescript from 'typescript-eslint';

const layer = (name) => ({
  regex: `^(\\.\\./)+${name}/`,
  message: 'Imports go one way: runtime, then compiler, then grammar.',
});
const NO_IO = 'The grammar and the compiler do no I/O.';
const nodeModules = { regex: `^(node:|(${builtinModules.join('|')})$)`, message: NO_IO };
const driver = { regex: '^better-sqlite3', message: 'Only runtime/store/ knows the SQLite driver.' };

/** The import rule sees only static imports, so `import()` and `require()` are matched by their syntax. */
function forbid(files, patterns, ignores = []) {
  const calls = patterns.map(({ regex, message }) => ({
    selector: `:matches(ImportExpression, CallExpression[callee.name='require'], CallExpression[callee.callee.name='createRequire']) > Literal[value=/${regex.replaceAll('/', '\\u002F')}/]`,
    message,
  }));
  const rules = { 'no-restricted-imports': ['error', { patterns }], 'no-restricted-syntax': ['error', ...calls] };
  return { files, ignores, rules };
}

export default defineConfig(
  { ignores: ['**/dist/', '.tools/', 'grammar/parser.generated.*'] },
  typescript.configs.recommended,
  {
    rules: {
      eqeqeq: ['error', 'smart'],
      'prefer-const': ['error', { destructuring: 'all' }],
      '@typescript-eslint/no-unused-vars': ['error', { argsIgnorePattern: '^_', ignoreRestSiblings: true }],
    },
  },
  {
    files: ['**/*.ts'],
    ignores: ['test/**'],
    rules: { '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }] },
  },
  { files: ['test/**'], rules: { '@typescript-eslint/no-explicit-any': 'off' } },
  forbid(['grammar/**'], [layer('compiler'), layer('runtime'), nodeModules, driver]),
  forbid(['compiler/**'], [layer('runtime'), nodeModules, driver]),
  forbid(['runtime/**'], [driver], ['runtime/store/**']),
  forbid(
    ['test/reference/**'],
    [{ regex: '^(\\.\\./)+(compiler|runtime)/', message: 'The reference must not share their mistakes.' }],
    ['**/*.test.ts'],
  ),
  {
    files: ['grammar/**', 'compiler/**'],
    rules: {
      'no-restricted-globals': ['error', ...['process', 'console', 'fetch'].map((name) => ({ name, message: NO_IO }))],
    },
  },
);
