// Logs whose templates are known, the same on every run and machine.
import { uniformFrom } from '../../runtime/demo/trades.ts';

export interface Style {
  /** As after `format` in a policy. */
  readonly format: string;
  /** A line, with {message} among its variables. */
  readonly line: string;
  /** One true template on each line. `{name}` is one of the variables below, and `{a|b}` either word. */
  readonly messages: string;
}

export interface GeneratedLine {
  readonly text: string;
  /** The place of its template among the style's messages. */
  readonly group: number;
}

const START_MS = Date.UTC(2025, 5, 2, 9);
const MS_A_LINE = 25;
const MONTHS = 'Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec'.split(' ');

const WORDS: Readonly<Record<string, string>> = {
  user: 'root admin alice bob carol dave erin frank grace heidi ivan judy oracle test guest ubuntu deploy www-data user1 git',
  service: 'checkout search auth catalog billing shipping gateway mailer',
  host: 'web-1 web-2 db-1 cache-3 edge bastion',
  domain: 'example.com mail.example.org api.example.net cdn.example.com smtp.example.org',
  table: 'orders users sessions invoices order_items products events',
  level: 'INFO INFO INFO INFO DEBUG WARN ERROR',
  method: 'GET GET GET GET POST PUT DELETE',
  status: '200 200 200 200 200 200 201 301 304 404 500',
  route: '/ /cart /search /login /checkout /api/items /api/orders /static/app.js',
  unit: 'B KB MB GB',
};

const AGENTS = [
  'Mozilla/5.0 (X11; Linux x86_64; rv:127.0) Gecko/20100101 Firefox/127.0',
  'Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/126.0.0.0 Safari/537.36',
  'Mozilla/5.0 (iPhone; CPU iPhone OS 17_5 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Mobile/15E148',
  'curl/8.5.0',
];

export function* generateLines({ line, messages }: Style, count: number, seed = 1): Generator<GeneratedLine> {
  const uniform = uniformFrom(seed);
  const below = (limit: number): number => Math.floor(uniform() * limit);
  const oneOf = (choices: readonly string[]): string => choices[below(choices.length)];
  const hex = (length: number): string => Array.from({ length }, () => below(16).toString(16)).join('');
  const templates = messages.trim().split(/\s*\n\s*/);
  // As in real logs, a few templates have most of the lines.
  const draws = templates.flatMap((_, group) => Array<number>(Math.ceil(200 / (group + 2))).fill(group));
  let [iso, group] = ['', 0];
  const month = (): string => MONTHS[Number(iso.slice(5, 7)) - 1];
  const variables: Record<string, () => string | number> = {
    ...Object.fromEntries(
      Object.entries(WORDS)
        .map(([name, words]) => [name, words.split(' ')] as const)
        .map(([name, words]) => [name, () => oneOf(words)]),
    ),
    message: () => fill(templates[group]),
    iso: () => iso,
    date: () => iso.slice(0, 10),
    clock: () => iso.slice(11, 19),
    millis: () => iso.slice(20, 23),
    syslogDate: () => `${month()} ${iso.slice(8, 10).replace(/^0/, ' ')}`,
    accessDate: () => `${iso.slice(8, 10)}/${month()}/${iso.slice(0, 4)}`,
    n: () => below(10 ** (1 + below(5))),
    ms: () => (1 + 40 * Math.exp(uniform() + uniform() + uniform() - 1.5)).toFixed(1),
    size: () => Math.floor(200 * Math.exp(7 * uniform())),
    ip: () => `10.${below(4)}.${below(64)}.${below(256)}`,
    mac: () => Array.from({ length: 6 }, () => hex(2)).join(':'),
    port: () => 1024 + below(60_000),
    hex: () => hex(12),
    sha: () => hex(7),
    uuid: () => [8, 4, 4, 4, 12].map(hex).join('-'),
    path: () => fill('/{var|srv|opt|home}/{service}/{table}{|.log|.db|/current}'),
    url: () => fill('{route}{|||?page={n}}'.replace('{n}', String(below(50)))),
    email: () => fill('{user}@{domain}'),
    agent: () => oneOf(AGENTS),
  };
  const fill = (text: string): string =>
    text.replace(/\{([^{}]*)\}/g, (_, name: string) =>
      String(name.includes('|') ? oneOf(name.split('|')) : variables[name]()),
    );

  for (let index = 0; index < count; index++) {
    iso = new Date(START_MS + index * MS_A_LINE + below(500)).toISOString();
    group = draws[below(draws.length)];
    yield { text: fill(line), group };
  }
}

/** The share of lines whose template has exactly the lines of their true group. */
export function groupingAccuracy(groups: readonly number[], templates: readonly unknown[]): number {
  const sizes = new Map<number, number>();
  const members = new Map<unknown, number[]>();
  groups.forEach((group, index) => {
    sizes.set(group, (sizes.get(group) ?? 0) + 1);
    if (!members.has(templates[index])) members.set(templates[index], []);
    members.get(templates[index])!.push(group);
  });
  const exact = [...members.values()].filter(
    (own) => own.length === sizes.get(own[0]) && own.every((group) => group === own[0]),
  );
  return exact.reduce((sum, own) => sum + own.length, 0) / groups.length;
}
