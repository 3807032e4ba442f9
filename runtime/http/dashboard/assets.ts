// The dashboard's page, which holds no data, and the files that it loads.
import { readFile } from 'node:fs/promises';

/** Each path's file in dist/dashboard/, and its type. */
export const ASSETS = {
  '/': ['index.html', 'text/html'],
  '/assets/main.js': ['main.js', 'text/javascript'],
  '/assets/main.css': ['main.css', 'text/css'],
  '/assets/icon.svg': ['icon.svg', 'image/svg+xml'],
} as const;

const CONTENT_SECURITY_POLICY = [
  ...['script', 'style', 'img', 'connect'].map((kind) => `${kind}-src 'self'`),
  ...['default-src', 'base-uri', 'form-action', 'frame-ancestors'].map((name) => `${name} 'none'`),
  "require-trusted-types-for 'script'",
].join('; ');

export async function asset(file: string, type: string): Promise<Response> {
  return new Response(await readFile(new URL(`./dashboard/${file}`, import.meta.url)), {
    headers: {
      'Content-Type': `${type}; charset=utf-8`,
      'Content-Security-Policy': CONTENT_SECURITY_POLICY,
      'Cache-Control': 'no-cache',
      'Referrer-Policy': 'no-referrer',
      'X-Content-Type-Options': 'nosniff',
    },
  });
}
