/** The only place where generated code is run. `source` is a function body that sees each binding as a constant. */
export function evaluate<Result = unknown>(source: string, bindings: Readonly<Record<string, unknown>>): Result {
  // V8 boxes a number that may be the global NaN, but not one that may be a literal, which these become.
  const literals = 'const NaN = 0 / 0, Infinity = 1 / 0;';
  const body = `'use strict';\n${literals}\nconst { ${Object.keys(bindings).join(', ')} } = bindings;\n${source}`;
  return (new Function('bindings', body) as (given: typeof bindings) => Result)(bindings);
}
