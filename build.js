import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { build } from 'esbuild';
import peggy from 'peggy';

const grammars = ['grammar/policy.peggy', 'grammar/expression.peggy', 'grammar/tokens.peggy'];
const sources = grammars.map((source) => ({ source, text: readFileSync(source, 'utf8') }));
writeFileSync('grammar/parser.generated.js', peggy.generate(sources, { output: 'source', format: 'es' }));
writeFileSync('grammar/parser.generated.d.ts', 'export function parse(text: string, options: object): unknown;\n');

rmSync('dist', { recursive: true, force: true });
await build({
  entryPoints: { precomputing: 'runtime/cli/main.ts', index: 'runtime/index.ts' },
  outdir: 'dist',
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20',
  external: ['better-sqlite3'],
});
