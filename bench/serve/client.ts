// Node's own client would take more of the processor than the server does, so requests are written as ready bytes.
import { once } from 'node:events';
import { connect } from 'node:net';

const HOST = '127.0.0.1';

export const request = (start: string, body = ''): Buffer =>
  Buffer.from(`${start} HTTP/1.1\r\nHost: ${HOST}\r\nContent-Length: ${Buffer.byteLength(body)}\r\n\r\n${body}`);

export interface Connection {
  /** Rejects unless the status is 200. */
  send(bytes: Buffer): Promise<void>;
  close(): void;
}

export async function connection(port: number): Promise<Connection> {
  const socket = connect({ host: HOST, port, noDelay: true }).setEncoding('latin1');
  await once(socket, 'connect');
  let reply = '';
  let settle = (_?: Error): void => {};
  socket.on('error', () => {}).on('close', () => settle(new Error('the server closed a connection')));
  socket.on('data', (text: string) => {
    reply += text;
    const head = reply.indexOf('\r\n\r\n');
    if (head < 0 || reply.length < head + 4 + Number(/content-length: (\d+)/i.exec(reply)![1])) return;
    settle(reply.startsWith('HTTP/1.1 200') ? undefined : new Error(reply));
    reply = '';
  });
  return {
    send: (bytes) =>
      new Promise((resolve, reject) => {
        settle = (error) => (error ? reject(error) : resolve());
        socket.write(bytes);
      }),
    close: () => socket.destroy(),
  };
}

/** Each client sends the next request as soon as it has the reply to its last. */
export async function sendAll(port: number, clients: number, requests: Iterable<Buffer>): Promise<void> {
  const queue = requests[Symbol.iterator]();
  const client = async (): Promise<void> => {
    const { send, close } = await connection(port);
    for (let next = queue.next(); !next.done; next = queue.next()) await send(next.value);
    close();
  };
  await Promise.all(Array.from({ length: clients }, client));
}
