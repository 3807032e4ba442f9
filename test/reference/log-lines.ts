// What the fields of a log line are, by plain regular expressions. A field that is left out is absent.

export type LineFields = Record<string, string | undefined>;

const filled = (fields: LineFields): LineFields =>
  Object.fromEntries(Object.entries(fields).filter(([, value]) => value));

const QUOTED = String.raw`(?:\\.|[^"\\])*`;

function unescape(text: string): string {
  return text.replace(/\\(u[\da-f]{4}|[nrt\\"])/gi, (escape) => JSON.parse(`"${escape}"`));
}

/** In prose a pair may follow a bracket or a comma, and a bare value leaves those to the sentence. */
export function pairsOf(text: string, isProse: boolean): LineFields {
  const key = String.raw`[\w.@\u0080-\uffff-]+`;
  const bare = isProse ? String.raw`(?:\([^\s()]*\)|(?![,;|](?:\s|$|${key}=))[^\s)\]}])*` : String.raw`\S*`;
  const pair = new RegExp(String.raw`(?<=^|[\s([{,;|])(${key})=(?:"(${QUOTED})(?:"|$)|(${bare}))`, 'g');
  const pairs = [...text.matchAll(pair)].map(([, name, quoted, value]) => [
    name.toLowerCase(),
    value ?? unescape(quoted),
  ]);
  return Object.fromEntries(pairs.filter(([, value]) => value).reverse());
}

export function combined(line: string): LineFields | undefined {
  const pattern = String.raw`^(?<ip>\S+) \S+ (?<user>.*?) \[(?<timestamp>.*?)\] "(?<request>${QUOTED})" (?<status>\d{3})(?: (?<bytes>\S+)(?: "(?<referrer>${QUOTED})(?:"(?: "(?<agent>${QUOTED})"?)?)?)?(?<extra>.*))?$`;
  const found = new RegExp(pattern).exec(line.trim());
  if (!found) return undefined;
  const { request, extra = '', bytes, ...rest } = found.groups!;
  const [method, ...words] = request.split(' ');
  const protocol = words.length > 1 ? words.pop() : '';
  const parts = { method: method || '-', path: words.join(' ') || '-', protocol: protocol || '-', message: request };
  return { ...pairsOf(extra, true), ...filled({ ...rest, ...parts, bytes: bytes === '-' ? '0' : bytes }) };
}

export function syslog(line: string): LineFields | undefined {
  const found =
    /^(?:<(?<priority>\d{1,3})>)?(?<timestamp>\w{3} +\d+ \d\d:\S+|\d\S+) +(?<host>\S+)(?: +(?<app>[^\s[]+)(?:\[(?<pid>\d+)\]:?|:)(?= |$))? *(?<message>.*)$/.exec(
      line.trim(),
    );
  if (!found) return undefined;
  const { priority, app = '-', ...rest } = found.groups!;
  const level = ['emerg', 'alert', 'crit', 'err', 'warning', 'notice', 'info', 'debug'][Number(priority) % 8];
  return { ...pairsOf(rest.message, true), ...filled({ ...rest, app, level }) };
}

export const logfmt = (line: string): LineFields => pairsOf(line.trim(), false);

/** For a format whose time has no space in it. Each field takes as little as it can, and a space takes a whole run. */
export function custom(format: string, line: string): LineFields | undefined {
  const pattern = format
    .replace(/ (?=<\w+>$)/, '(?:\\s+|$$)')
    .replaceAll(' ', '\\s+(?!\\s)')
    .replace(/<(\w+)>/g, '(?<$1>.*?)');
  const fields = new RegExp(`^${pattern}$`).exec(line.trim())?.groups;
  return fields && { ...pairsOf(fields.message ?? '', true), ...filled(fields) };
}
