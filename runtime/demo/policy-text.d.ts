declare module '*.precompute' {
  const text: string;
  export default text;
}
