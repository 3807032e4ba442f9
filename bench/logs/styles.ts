// The styles that the default masks and grouping were tuned on. A model wrote the templates.
import type { Style } from './generate.ts';

export const ACCESS: Style = {
  format: 'combined',
  line: '{ip} - - [{accessDate}:{clock} +0000] "{message}" {status} {size} "https://www.example.com{route}" "{agent}"',
  messages: `
    GET {url} HTTP/1.1
    POST {url} HTTP/1.1
    HEAD {url} HTTP/1.1`,
};

export const TUNED: Readonly<Record<string, Style>> = {
  application: {
    format: '"<timestamp> <level> <service> <message>"',
    line: '{iso} {level} {service} {message}',
    messages: `
      request done route={route} status={status} ms={ms}
      cache hit for key {table}:{hex}
      cache miss for key {table}:{hex}
      user {user} logged in from {ip}
      user {user} logged out
      query on {table} took {ms} ms and returned {n} rows
      connection to {ip}:{port} opened
      connection to {ip}:{port} closed
      order {uuid} placed by {email} for {ms} {EUR|USD|GBP}
      payment {hex} declined by {visa|amex|paypal}
      retrying call to {service} in {n}ms (attempt {n} of 5)
      could not open {path}: permission denied
      could not open {path}: no such file or directory
      job {reindex|cleanup|digest|backup} started
      job {reindex|cleanup|digest|backup} finished in {n}s
      rate limit reached for {ip}
      health check passed
      health check failed: {service} is unreachable`,
  },
  sshd: {
    format: 'syslog',
    line: '{syslogDate} {clock} {host} sshd[{port}]: {message}',
    messages: `
      Failed password for {user} from {ip} port {port} ssh2
      pam_unix(sshd:auth): authentication failure; logname= uid=0 euid=0 tty=ssh ruser= rhost={ip}  user={user}
      Received disconnect from {ip} port {port}:11: Bye Bye [preauth]
      Invalid user {user} from {ip} port {port}
      Failed password for invalid user {user} from {ip} port {port} ssh2
      Accepted publickey for {user} from {ip} port {port} ssh2: RSA SHA256:{hex}
      pam_unix(sshd:session): session opened for user {user} by (uid={n})
      pam_unix(sshd:session): session closed for user {user}
      Connection closed by {ip} port {port} [preauth]
      Connection reset by {ip} port {port} [preauth]
      Disconnected from authenticating user {user} {ip} port {port} [preauth]
      Disconnected from invalid user {user} {ip} port {port} [preauth]
      reverse mapping checking getaddrinfo for {domain} [{ip}] failed - POSSIBLE BREAK-IN ATTEMPT!
      error: maximum authentication attempts exceeded for {user} from {ip} port {port} ssh2 [preauth]
      Did not receive identification string from {ip}
      Server listening on {0.0.0.0|::} port 22.`,
  },
  logfmt: {
    format: 'logfmt',
    line: 'ts={iso} level={info|info|warn|error} service={service} {message} trace={hex}',
    messages: `
      msg="request completed" method={method} route={route} status={status} ms={ms}
      msg="request started" method={method} route={route}
      msg="compacted {n} blocks of {table}" ms={ms}
      msg="failed to reach {ip}:{port}" err="connection refused"
      msg="loading configuration from {path}"
      msg="lease renewed" holder={host}
      msg="lease lost" holder={host}
      msg="flushing queue {table}" size={n}
      msg="user \\"{user}\\" changed their password"
      msg=heartbeat
      msg="scrape of {domain} timed out after {n}s"
      msg="shutting down"`,
  },
  storage: {
    format: String.raw`"<date> <time> <level> \[<thread>\] <component>: <message>"`,
    line: '{date} {clock},{millis} {level} [worker {n}] store.{DataNode|NameSystem|Scanner}: {message}',
    messages: `
      Receiving block blk_{n}{n} src: /{ip}:{port} dest: /{ip}:{port}
      Received block blk_{n}{n} of size {size} from /{ip}
      PacketResponder {n} for block blk_{n}{n} terminating
      BLOCK* addStoredBlock: blockMap updated: {ip}:{port} is added to blk_{n} size {size}
      BLOCK* allocateBlock: {path}. blk_-{n}
      Verification succeeded for blk_{n}
      Verification failed for blk_{n}
      Deleting block blk_{n} file {path}
      {ip}:{port} Served block blk_{n} to /{ip}
      {ip}:{port}:Got exception while serving blk_{n} to /{ip}:
      Block rdd_{n}_{n} stored as values in memory (estimated size {ms} {unit}, free {ms} {unit})
      Block rdd_{n}_{n} stored as bytes in memory (estimated size {ms} {unit}, free {ms} {unit})
      Running task {ms} in stage {ms} (TID {n})
      Finished task {ms} in stage {ms} (TID {n}). {size} bytes result sent to driver
      Changing view acls to: {user}
      Changing modify acls to: {user}`,
  },
};
