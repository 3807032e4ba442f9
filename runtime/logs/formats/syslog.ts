// RFC 3164, as files have it:  [<priority>]time host app[pid]: message
// RFC 5424:                    <priority>1 time host app pid msgid [data] message
import { Byte } from '../../input/bytes.ts';
import { closerAt, digitsEnd, find, isDigit, skipSpace, wordEnd, type Line, type LineFormat } from '../line.ts';

const NAMES = 'timestamp host app pid msgid level facility message body'.split(' ');

// prettier-ignore
const enum Field { Timestamp, Host, App, Pid, Msgid, Level, Facility, Message, Body }

const LEVELS = 'emerg alert crit err warning notice info debug'.split(' ');
const FACILITIES = [
  ...'kern user mail daemon auth syslog lpr news uucp cron authpriv ftp ntp audit alert clock'.split(' '),
  ...LEVELS.map((_, index) => `local${index}`),
];

export class Syslog implements LineFormat {
  readonly names = NAMES;
  readonly pairsIn = Field.Body;
  readonly misfit = 'the line does not fit the syslog format: time host app[pid]: message';

  split(line: Line): boolean {
    const { bytes, to } = line;
    const from = passPriority(line);
    const isVersioned = from > line.from && bytes[from] === Byte.Zero + 1 && bytes[from + 1] === Byte.Space;
    if (isVersioned) return splitVersioned(line, from + 2);
    let timeEnd = wordEnd(bytes, from, to);
    if (!isDigit(bytes[from])) {
      const clock = skipSpace(bytes, wordEnd(bytes, skipSpace(bytes, timeEnd, to), to), to);
      if (timeEnd !== from + 3 || clock + 2 >= to || bytes[clock + 2] !== Byte.Colon) return false;
      timeEnd = wordEnd(bytes, clock, to);
    }
    line.set(Field.Timestamp, from, timeEnd);
    const host = skipSpace(bytes, timeEnd, to);
    let hostEnd = wordEnd(bytes, host, to);
    if (host === hostEnd) return false;
    // A message that has not left its machine names no host.
    if (bytes[hostEnd - 1] === Byte.Colon) hostEnd = host;
    line.set(Field.Host, host, hostEnd);
    const message = skipSpace(bytes, passTag(line, skipSpace(bytes, hostEnd, to)), to);
    line.set(Field.Message, message, to);
    line.set(Field.Body, message, to);
    return true;
  }
}

function passPriority(line: Line): number {
  const { bytes, from, to } = line;
  if (bytes[from] !== Byte.Less) return from;
  const end = digitsEnd(bytes, from + 1, Math.min(to, from + 4));
  if (end === from + 1 || end === to || bytes[end] !== Byte.Greater) return from;
  let priority = 0;
  for (let at = from + 1; at < end; at++) priority = 10 * priority + bytes[at] - Byte.Zero;
  line.setValue(Field.Level, LEVELS[priority & 7]);
  line.setValue(Field.Facility, FACILITIES[priority >> 3] ?? String(priority >> 3));
  return end + 1;
}

/** A message without a tag has a dash for its app, so that it still counts where the app is a key. */
function passTag(line: Line, from: number): number {
  const { bytes } = line;
  const end = wordEnd(bytes, from, line.to);
  const colon = end > from && bytes[end - 1] === Byte.Colon ? end - 1 : end;
  const bracket = bytes[colon - 1] === Byte.CloseArray ? find(bytes, Byte.OpenArray, from, colon) : colon;
  if (bracket === from || bracket === end) {
    line.setValue(Field.App, '-');
    return from;
  }
  line.set(Field.App, from, bracket);
  line.set(Field.Pid, bracket + 1, colon - 1);
  return end;
}

function splitVersioned(line: Line, from: number): boolean {
  const { bytes, to } = line;
  let at = from;
  for (let field = Field.Timestamp; field <= Field.Msgid; field++) {
    const end = wordEnd(bytes, at, to);
    if (end === at) return false;
    line.set(field, at, end);
    if (field >= Field.Pid && line.isDash(field)) line.set(field, at, at);
    at = skipSpace(bytes, end, to);
  }
  line.set(Field.Body, at, to);
  if (bytes[at] === Byte.Minus) at++;
  else while (at < to && bytes[at] === Byte.OpenArray) at = closerAt(bytes, Byte.CloseArray, at, to) + 1;
  at = skipSpace(bytes, at, to);
  const hasByteOrderMark = at + 3 <= to && line.view.getUint32(at) >>> 8 === 0xefbbbf;
  line.set(Field.Message, hasByteOrderMark ? at + 3 : at, to);
  return true;
}
