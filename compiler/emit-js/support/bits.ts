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

/** `floor(log2(x))`, read from the bits. */
export const binaryExponent = ((): ((x: number) => number) => {
  const real = new Float64Array(1);
  const words = new Int32Array(real.buffer);
  return (x) => {
    real[0] = x;
    const biased = words[1] >> 20;
    if (biased > 0 && biased < 2047) return biased - 1023;
    return x > 0 && x < 1 ? Math.floor(Math.log2(x)) : 0 / 0;
  };
})();
