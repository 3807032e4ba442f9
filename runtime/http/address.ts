import { lookup } from 'node:dns/promises';
import { BlockList } from 'node:net';
import { UsageError } from '../errors.ts';

const DEFAULT_ADDRESS = '127.0.0.1:8080';

export interface Address {
  readonly host: string;
  readonly port: number;
  readonly isLoopback: boolean;
}

/** Where to listen. A name is resolved here, so that the address which is judged is the one that is used. */
export async function resolveAddress(given: string | undefined, hasTokens: boolean): Promise<Address> {
  const addr = given ?? DEFAULT_ADDRESS;
  const [, bracketed, name, port] = /^(?:\[(.+)\]:|([^:]+):|:)?(\d{1,5})$/.exec(addr) ?? [];
  if (!(Number(port) <= 65535))
    throw new UsageError(`--addr ${addr}: write it as HOST:PORT, such as ${DEFAULT_ADDRESS} or [::1]:8080`);
  const { address, family } = await lookup(bracketed ?? name ?? '127.0.0.1').catch(() => {
    throw new UsageError(`--addr ${addr}: there is no such host`);
  });
  const loopback = new BlockList();
  loopback.addSubnet('127.0.0.0', 8);
  loopback.addAddress('::1', 'ipv6');
  const isLoopback = loopback.check(address, family === 6 ? 'ipv6' : 'ipv4');
  if (isLoopback || hasTokens) return { host: address, port: Number(port), isLoopback };
  throw new UsageError(
    `other machines could reach ${addr}, so it needs --token-file, with lines "read TOKEN" or "write TOKEN"`,
  );
}
