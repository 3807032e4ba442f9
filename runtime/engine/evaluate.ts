/** The only place where generated code is run. `source` is a function body that sees each binding as a constant. */
export function evaluate<Result = unknown>(source: string, bindings: Readonly<Record<string, unknown>>): Result {
  const body = `'use strict';\nconst { ${Object.keys(bindings).join(', ')} } = bindings;\n${source}`;
  return (new Function('bindings', body) as (given: typeof bindings) => Result)(bindings);
}
