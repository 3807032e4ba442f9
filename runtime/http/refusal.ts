import type { ContentfulStatusCode } from 'hono/utils/http-status';
import { PolicyError } from '../../grammar/diagnostics.ts';
import { Failure, StoreFailure } from '../errors.ts';

/** A reply, as plain data that can cross threads and processes. The body is JSON. */
export interface Reply {
  readonly status: ContentfulStatusCode;
  readonly body: string;
}

/** A request that is not served, with the status that says why. */
export class Refusal extends Failure {
  constructor(
    readonly status: ContentfulStatusCode,
    message: string,
  ) {
    super(message);
  }
}

const FLAGS =
  /(?<![\w"-])--(seq|source|stream|time|columns|encoding|set|format|allow-gaps)\b(?!-)(?: (arrival|utf-16le|windows-1252))?/g;

/** The readers' messages name flags of `put`, which here are parameters. */
export const asParameters = (message: string): string =>
  message.replace(
    FLAGS,
    (_, name: string, value = '') => `?${name}=${name === 'seq' || name === 'allow-gaps' ? 1 : value}`,
  );

export const errorReply = (status: ContentfulStatusCode, error: string): Reply => ({
  status,
  body: JSON.stringify({ error }),
});

/** What a client is told of an error. Only a bug is also printed. */
export function replyTo(error: unknown, reword = (message: string) => message): Reply {
  if (error instanceof Refusal) return errorReply(error.status, error.message);
  if (error instanceof StoreFailure) return errorReply(503, error.message);
  if (error instanceof Failure || error instanceof PolicyError) return errorReply(400, reword(error.message));
  console.error(error);
  return errorReply(500, "internal error; the server's log has the details");
}
