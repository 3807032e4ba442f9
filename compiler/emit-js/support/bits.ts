// Powers of two, for generated code.
//
// These run for every event. A bundler turns a module's constants into variables, so the arrays are held in closures,
// and V8 boxes a number that may be the global NaN, so NULL is written 0 / 0.

/** For a whole exponent. */
export const powerOfTwo = ((): ((exponent: number) => number) => {
  const smallest = -1074;
  const powers = new Float64Array(2099).fill(Number.MIN_VALUE);
  for (let index = 1; index < powers.length; index++) powers[index] = powers[index - 1] * 2;
  return (exponent) => (exponent === exponent ? powers[(exponent - smallest) | 0] : 0 / 0);
})();

/** Of the power of two that a positive number is within about √2 of, read from its bits. At most 1023. */
export const nearestExponent = ((): ((x: number) => number) => {
  const real = new Float64Array(1);
  const words = new Int32Array(real.buffer);
  // Added to the upper word, this carries into the exponent from a fraction of 181 / 128 on.
  const rounding = 0x96000;
  const exponentOf = (x: number): number => ((real[0] = x), ((words[1] + rounding) >> 20) - 1023);
  return (x) => {
    if (x > 1e-300 && x < 1e300) return exponentOf(x);
    return !(x > 0) ? 0 / 0 : x < 1 ? exponentOf(x * 2 ** 128) - 128 : Math.min(exponentOf(x / 2) + 1, 1023);
  };
})();
