// The API as OpenAPI 3.1 describes it.
import manifest from '../../package.json' with { type: 'json' };
import { FILLS } from '../read/range/fill.ts';
import { FORMATS } from './parameters.ts';
import { MAX_REASONS } from './write/receipt.ts';

const TEXT = { type: 'string' };
const SWITCH = { type: 'integer', enum: [0, 1] };
const OBJECT = { type: 'object' };

const named = (name: string): object => ({ $ref: `#/components/schemas/${name}` });
const listOf = (items: object): object => ({ type: 'array', items });
const count = (description: string): object => ({ type: 'integer', description });
const json = (description: string, schema = named('Error')): object => ({
  description,
  content: { 'application/json': { schema } },
});
const inQuery = (name: string, description: string, schema: object = TEXT): object => ({
  name,
  in: 'query',
  description,
  schema,
});
const inPath = (name: string): object => ({ name, in: 'path', required: true, schema: TEXT });
const filter = inQuery('filter', 'KEY=VALUE keeps the rows with that value.', {
  type: 'object',
  additionalProperties: TEXT,
});

const REFUSALS = {
  400: json('The request is wrong, and nothing was done.'),
  401: json('The token is missing or not known.'),
  403: json('The token may only read; or there are no tokens, and the origin or host is foreign.'),
  503: {
    ...json('The server is busy or stopping, or the file cannot be used.'),
    headers: { 'Retry-After': { schema: { type: 'integer' } } },
  },
};

const read = (operationId: string, summary: string, parameters: object[], schema: object, more = {}): object => ({
  get: {
    operationId,
    summary,
    parameters,
    responses: {
      200: json(summary, schema),
      ...REFUSALS,
      422: json('The result, or the memory for it, is past its limit.'),
      504: json('The read was stopped at its time limit.'),
      ...more,
    },
  },
});

const postEvents = {
  operationId: 'postEvents',
  summary: 'Count events. The reply comes once they are synced.',
  parameters: [
    inQuery('source', 'The name of the sender.'),
    inQuery('stream', 'Feeds only this stream.'),
    inQuery('seq', 'Each event has its number: first on its line, or "seq" in JSON. It needs a source.', SWITCH),
    inQuery('allow-gaps', 'Goes on where numbers are missing.', SWITCH),
    inQuery('format', 'The default is "lines" for a policy with "logs", and otherwise to recognise it.', {
      ...TEXT,
      enum: FORMATS,
    }),
    inQuery('columns', 'The names of the columns of CSV without a header: a,b,c'),
    inQuery('set', 'KEY=VALUE for a field that the input lacks.', listOf(TEXT)),
    inQuery('time', 'The field with the time, or "arrival" for the wall clock.'),
    inQuery('encoding', 'For text that is neither UTF-8 nor marked UTF-16.'),
  ],
  requestBody: {
    description: 'It may be gzipped, and has up to 64 MiB after decompression.',
    content: {
      'application/json': { schema: { oneOf: [OBJECT, listOf(OBJECT)] } },
      ...Object.fromEntries(['application/x-ndjson', 'text/csv', 'text/plain'].map((type) => [type, { schema: TEXT }])),
    },
  },
  responses: {
    200: json('The usable events are in the file.', named('Receipt')),
    ...REFUSALS,
    405: json('The server only reads.'),
    409: json('Numbers are missing. The events before the gap are in the file.', named('Receipt')),
    413: json('The request is too large, and nothing was applied.'),
    415: json('The Content-Encoding is not gzip, or the body is a multipart form.'),
  },
};

const Receipt = {
  type: 'object',
  required: ['applied', 'skipped', 'refused', 'committed'],
  properties: {
    applied: count('Counted by at least one stream.'),
    skipped: count('Their numbers had been applied before.'),
    refused: count('Unusable, late or for a closed period.'),
    committed: count("The source's last number in the file, or without numbers, how many events it has there."),
    repeats: count('Their ids had been counted before.'),
    not_taken: count('They passed no "where".'),
    too_old: count('Applied, but too old for every rollup.'),
    continued: count('Log lines that came apart from their entry, and are kept with the rejects.'),
    missing: count('Numbers that never came, with allow-gaps.'),
    lacking: listOf({
      ...OBJECT,
      properties: { stream: TEXT, field: TEXT, count: count('Log lines without the field.') },
    }),
    reasons: {
      ...listOf({
        ...OBJECT,
        properties: {
          line: count('Or the place in the array, from 1.'),
          stream: { type: ['string', 'null'] },
          reason: TEXT,
        },
      }),
      maxItems: MAX_REASONS,
    },
    notes: listOf(TEXT),
    error: TEXT,
    expected: count('At a gap, the number to send next.'),
  },
};

export const OPENAPI = {
  openapi: '3.1.0',
  info: { title: manifest.name, version: manifest.version, description: manifest.description },
  security: [{ token: [] }, {}],
  paths: {
    '/v1/events': { post: postEvents },
    '/v1/answers': read('listAnswers', "The policy's answers and views.", [], listOf(OBJECT)),
    '/v1/answers/{name}': read('getAnswer', 'The rows of an answer or view.', [inPath('name'), filter], named('Rows'), {
      404: json('There is none of that name.'),
    }),
    '/v1/range/{stream}': read(
      'getRange',
      'A range of a stream, in steps, from its rollups.',
      [
        inPath('stream'),
        inQuery('from', 'A time, or one such as now-6h, today or latest-1d.'),
        inQuery('to', 'The range ends just before it.'),
        inQuery('step', 'Such as 5m or 1mo, or "all".'),
        inQuery('steps', 'Without a step, about the most steps to give.', { type: 'integer', default: 100 }),
        inQuery('by', 'The keys that get rows of their own: a,b'),
        inQuery('fill', 'Gives steps without events a row too.', { ...TEXT, enum: FILLS }),
        filter,
      ],
      { ...OBJECT, properties: { coverage: OBJECT, rows: named('Rows') } },
    ),
    '/v1/query': read(
      'query',
      'The rows of a SELECT.',
      [{ ...inQuery('sql', 'As SQLite reads it.'), required: true }],
      named('Rows'),
    ),
    '/v1/stats': read(
      'getStats',
      'Clocks, senders and counters.',
      [inQuery('sizes', 'Also counts the rows of every view and table.', SWITCH)],
      OBJECT,
    ),
    '/metrics': {
      get: {
        operationId: 'getMetrics',
        responses: {
          200: { description: 'Prometheus text.', content: { 'text/plain': { schema: TEXT } } },
          ...REFUSALS,
        },
      },
    },
    '/healthz': {
      get: {
        operationId: 'getHealth',
        security: [],
        responses: {
          200: json('The server is alive.', OBJECT),
          503: json('It is stopping, or its latest checkpoint failed.'),
        },
      },
    },
  },
  components: {
    securitySchemes: { token: { type: 'http', scheme: 'bearer' } },
    schemas: { Receipt, Rows: listOf(OBJECT), Error: { ...OBJECT, required: ['error'], properties: { error: TEXT } } },
  },
};
