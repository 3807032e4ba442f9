// Who may ask: the holders of tokens, or without tokens, programs and pages of this machine and address.
import { hash, timingSafeEqual } from 'node:crypto';
import type { HonoRequest } from 'hono';
import { UsageError } from '../errors.ts';
import { Refusal } from './refusal.ts';

export type Right = 'read' | 'write';

const digest = (token: string): Buffer => hash('sha256', token, 'buffer');

/** Keeps only digests, which are all of one length, so a comparison shows nothing of a token. */
export class Tokens {
  private readonly known: { readonly right: Right; readonly digest: Buffer }[] = [];

  /** No message quotes a line, since it may hold a token. */
  constructor(text: string, path: string) {
    for (const [index, line] of text.split(/\r\n?|\n/).entries()) {
      if (/^\s*(#|$)/.test(line)) continue;
      const [, right, token] = /^\s*(read|write)\s+([!-~]+)(?:\s+#.*|\s*)$/.exec(line) ?? [];
      if (!token)
        throw new UsageError(
          `${path}:${index + 1}: write "read TOKEN" or "write TOKEN", with a token of ASCII and no spaces`,
        );
      this.known.push({ right: right as Right, digest: digest(token) });
    }
    if (this.known.length === 0)
      throw new UsageError(`${path}: there is no token; add a line "read TOKEN" or "write TOKEN"`);
  }

  /** A write token may also read. */
  check(authorization: string | undefined, needed: Right): void {
    const token = /^Bearer +(\S+)$/i.exec(authorization ?? '')?.[1];
    if (token === undefined) throw new Refusal(401, 'this needs a token, sent as "Authorization: Bearer TOKEN"');
    const given = digest(token);
    const matches = this.known.filter((known) => timingSafeEqual(known.digest, given));
    if (matches.length === 0) throw new Refusal(401, 'the token is not known');
    if (needed === 'write' && matches.every(({ right }) => right === 'read'))
      throw new Refusal(403, 'this is a read token, and posting needs a write token');
  }
}

const LOCAL_HOST = /^https?:\/\/((?:localhost|127(?:\.\d+){3}|\[::1\])(?::\d+)?)\//;

/** Any web page can make a browser send requests to loopback, also under a name of its own that resolves to it. */
export function checkLocal(request: HonoRequest): void {
  const host = LOCAL_HOST.exec(request.url)?.[1];
  if (host === undefined)
    throw new Refusal(
      403,
      'without tokens, only localhost and loopback addresses are served; use --token-file for other names',
    );
  const origin = request.header('origin');
  const site = request.header('sec-fetch-site');
  // Images and scripts are fetched without an Origin. A link may lead to the page itself.
  const isForeign =
    origin === undefined
      ? (site === 'cross-site' || site === 'same-site') && request.path !== '/'
      : !request.url.startsWith(`${origin}/`) || !origin.endsWith(host);
  if (isForeign) throw new Refusal(403, 'without tokens, requests from other web origins are refused');
}
