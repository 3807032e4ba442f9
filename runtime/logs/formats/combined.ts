// The access log of Apache and nginx: ip ident user [time] "request" status bytes "referrer" "agent"
import { Byte } from '../../input/bytes.ts';
import { closerAt, digitsEnd, find, skipSpace, wordEnd, type Line, type LineFormat } from '../line.ts';

const NAMES = 'ip user timestamp message method path protocol status bytes referrer agent extra'.split(' ');

// prettier-ignore
const enum Field { Ip, User, Timestamp, Message, Method, Path, Protocol, Status, Bytes, Referrer, Agent, Extra }

export class Combined implements LineFormat {
  readonly names = NAMES;
  readonly pairsIn = Field.Extra;
  readonly misfit = 'the line does not fit the combined format: ip - user [time] "request" status bytes ...';
  /** Most of a line comes after its size, and is often of no interest. */
  private readonly readsTail: boolean;

  constructor(wanted: readonly string[]) {
    this.readsTail = wanted.some((name) => !NAMES.slice(0, Field.Referrer).includes(name));
  }

  split(line: Line): boolean {
    const { bytes, from, to } = line;
    const opening = find(bytes, Byte.OpenArray, wordEnd(bytes, from, to), to);
    const closing = find(bytes, Byte.CloseArray, opening, to);
    const quote = skipSpace(bytes, closing + 1, to);
    if (quote >= to || bytes[quote] !== Byte.Quote) return false;
    const requestEnd = closerAt(bytes, Byte.Quote, quote + 1, to);
    const status = skipSpace(bytes, requestEnd + 1, to);
    const statusEnd = digitsEnd(bytes, status, to);
    if (statusEnd !== status + 3 || (statusEnd < to && bytes[statusEnd] > Byte.Space)) return false;
    const size = skipSpace(bytes, statusEnd, to);
    const sizeEnd = wordEnd(bytes, size, to);

    splitClient(line, opening - 1);
    line.set(Field.Timestamp, opening + 1, closing);
    splitRequest(line, quote + 1, requestEnd);
    line.set(Field.Status, status, statusEnd);
    line.set(Field.Bytes, size, sizeEnd);
    if (line.isDash(Field.Bytes)) line.setValue(Field.Bytes, '0');
    if (this.readsTail) splitTail(line, sizeEnd);
    return true;
  }
}

/** The address may follow a virtual host, or lead a list of proxies. Then the dash of the ident comes later. */
function splitClient(line: Line, to: number): void {
  const { bytes, from } = line;
  let [ip, ipEnd] = [from, wordEnd(bytes, from, to)];
  const second = skipSpace(bytes, ipEnd, to);
  let identEnd = wordEnd(bytes, second, to);
  let dash = second;
  while (dash < to && !(bytes[dash] === Byte.Minus && bytes[dash + 1] === Byte.Space))
    dash = skipSpace(bytes, wordEnd(bytes, dash, to), to);
  if (dash > second && dash + 1 < to) {
    if (bytes[ipEnd - 1] !== Byte.Comma) [ip, ipEnd] = [second, identEnd];
    identEnd = dash + 1;
  }
  line.set(Field.Ip, ip, bytes[ipEnd - 1] === Byte.Comma ? ipEnd - 1 : ipEnd);
  line.set(Field.User, skipSpace(bytes, identEnd, to), to);
}

/** Servers log whatever a client sent. Such a request still counts, with a dash for what it lacks. */
function splitRequest(line: Line, from: number, to: number): void {
  const { bytes } = line;
  const methodEnd = find(bytes, Byte.Space, from, to);
  let lastSpace = to - 1;
  while (lastSpace > methodEnd && bytes[lastSpace] !== Byte.Space) lastSpace--;
  const pathEnd = lastSpace > methodEnd ? lastSpace : to;
  line.set(Field.Message, from, to);
  line.set(Field.Method, from, methodEnd);
  line.set(Field.Path, methodEnd + 1, pathEnd);
  line.set(Field.Protocol, pathEnd + 1, to);
  for (let field = Field.Method; field <= Field.Protocol; field++) if (!line.has(field)) line.setValue(field, '-');
}

function splitTail(line: Line, from: number): void {
  const { bytes, to } = line;
  let at = skipSpace(bytes, from, to);
  for (let field = Field.Referrer; field <= Field.Agent && at < to && bytes[at] === Byte.Quote; field++) {
    const end = closerAt(bytes, Byte.Quote, at + 1, to);
    line.set(field, at + 1, end);
    at = skipSpace(bytes, end + 1, to);
  }
  line.set(Field.Extra, at, to);
}
