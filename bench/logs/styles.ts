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
  database: {
    format: String.raw`"<timestamp> \[<pid>\] <level>: <message>"`,
    line: '{date} {clock}.{millis} UTC [{port}] {LOG|LOG|ERROR|DETAIL}:  {message}',
    messages: `
      duration: {ms} ms  statement: SELECT * FROM {table} WHERE id = {n}
      connection received: host={ip} port={port}
      connection authorized: user={user} database={service}
      disconnection: session time: 0:00:0{ms} user={user} database={service} host={ip}
      duration: {ms} ms  statement: UPDATE {table} SET updated_at = now() WHERE id = {n}
      checkpoint starting: {time|wal|immediate force wait}
      checkpoint complete: wrote {n} buffers ({ms}%); {n} WAL file(s) added, {n} removed, {n} recycled
      automatic vacuum of table "{service}.public.{table}": index scans: {n}
      automatic analyze of table "{service}.public.{table}"
      duplicate key value violates unique constraint "{table}_pkey"
      Key (email)=({email}) already exists.
      password authentication failed for user "{user}"
      process {port} still waiting for ShareLock on transaction {n} after {ms} ms
      process {port} acquired ShareLock on transaction {n} after {ms} ms
      canceling statement due to statement timeout
      canceling statement due to user request
      could not receive data from client: Connection reset by peer
      temporary file: path "base/pgsql_tmp/pgsql_tmp{n}.0", size {size}`,
  },
  mail: {
    format: 'syslog',
    line: '{syslogDate} {clock} mx postfix/{smtpd|qmgr|smtp|cleanup}[{port}]: {message}',
    messages: `
      connect from {domain}[{ip}]
      disconnect from {domain}[{ip}] ehlo=1 mail=1 rcpt=1 data=1 quit=1 commands=5
      {hex}: client={domain}[{ip}]
      {hex}: message-id=<{uuid}@{domain}>
      {hex}: from=<{email}>, size={size}, nrcpt={n} (queue active)
      {hex}: to=<{email}>, relay={domain}[{ip}]:25, delay={ms}, dsn=2.0.0, status=sent (250 2.0.0 Ok: queued as {hex})
      {hex}: removed
      NOQUEUE: reject: RCPT from unknown[{ip}]: 554 5.7.1 <{email}>: Relay access denied; from=<{email}> to=<{email}> proto=ESMTP
      lost connection after {AUTH|RCPT|DATA|EHLO} from {unknown|mail.example.org}[{ip}]
      warning: hostname {domain} does not resolve to address {ip}
      warning: unknown[{ip}]: SASL {LOGIN|PLAIN} authentication failed: authentication failure
      {hex}: to=<{email}>, relay=none, delay={ms}, dsn=4.4.1, status=deferred (connect to {domain}[{ip}]:25: Connection timed out)
      timeout after {AUTH|RCPT|DATA|END-OF-MESSAGE} from {domain}[{ip}]
      statistics: max connection rate {n}/60s for (smtp:{ip}) at {syslogDate} {clock}
      statistics: max connection count {n} for (smtp:{ip}) at {syslogDate} {clock}`,
  },
  system: {
    format: 'syslog',
    line: '{iso} {host} {systemd[1]|kernel|dhcpd[812]|CRON[4410]}: {message}',
    messages: `
      Started Session {n} of user {user}.
      ({user}) CMD ({path})
      DHCPREQUEST for {ip} from {mac} via {eth0|eth1|lan}
      DHCPACK on {ip} to {mac} via {eth0|eth1|lan}
      [UFW BLOCK] IN=eth0 OUT= MAC={mac} SRC={ip} DST={ip} LEN={n} PROTO={TCP|UDP} SPT={port} DPT={n}
      {service}.service: Deactivated successfully.
      Starting {Daily apt upgrade|Rotate log files|Cleanup of Temporary Directories|Message of the Day}...
      {service}.service: Main process exited, code=exited, status={n}/FAILURE
      {user} : TTY=pts/{n} ; PWD={path} ; USER=root ; COMMAND={path}
      Out of memory: Killed process {port} ({java|node|postgres|python3}) total-vm:{size}kB, anon-rss:{size}kB
      usb 1-{n}: new {high|full|low}-speed USB device number {n} using xhci_hcd
      usb 1-{n}: USB disconnect, device number {n}
      EXT4-fs (sda{n}): mounted filesystem with ordered data mode
      Removed session {n}.
      CPU{n}: Core temperature above threshold, cpu clock throttled (total events = {n})
      CPU{n}: Core temperature/speed normal`,
  },
  cluster: {
    format: String.raw`"\[<timestamp>\] <level> <message>"`,
    line: '[{date} {clock},{millis}] {level} {message}',
    messages: `
      Successfully assigned {service}/{service}-{sha} to {host}
      Pulling image "registry.example.com/{service}:{sha}"
      Created container {service}
      Started container {service}
      [Partition {table}-{n} broker={n}] Shrinking ISR from {n},{n},{n} to {n},{n}
      [Partition {table}-{n} broker={n}] Expanding ISR from {n},{n} to {n},{n},{n}
      Readiness probe failed: HTTP probe failed with statuscode: {status}
      Liveness probe failed: dial tcp {ip}:{port}: connect: connection refused
      Member consumer-{n}-{uuid} in group {service} has left, removing it from the group
      Scaled up replica set {service}-{sha} to {n}
      Scaled down replica set {service}-{sha} to {n}
      Rolled new log segment at offset {size} in {n} ms.
      Node {host} status is now: {NodeReady|NodeNotReady|NodeHasDiskPressure}
      Back-off restarting failed container {service} in pod {service}-{sha}
      {host} became leader at term {n}
      {host} became follower at term {n}
      Stopping container {service}`,
  },
  shop: {
    format: String.raw`"<timestamp> \| <level> \| <message>"`,
    line: '{date} {clock} | {level} | {message}',
    messages: `
      {method} {url} -> {status} in {ms}ms
      {user} added {n} x {socks|lamp|kettle|notebook|umbrella} to cart {hex}
      Search for '{red shoes|lamp|usb c cable|tea}' gave {n} results
      Completed {200 OK|302 Found|404 Not Found} in {n}ms (Views: {ms}ms)
      Session {uuid} expired after {n} minutes
      {user} removed {n} x {socks|lamp|kettle|notebook|umbrella} from cart {hex}
      Sending {welcome|receipt|reminder} email to {email}
      Shipment {n} handed to {DHL|UPS|FedEx} in {Berlin|Lyon|Porto|New York}
      Coupon {SPRING|WELCOME|VIP10} applied to order #{n}
      Stock of SKU-{n} is low: {n} left
      Refund of {ms} {EUR|USD} issued for order #{n}
      Webhook to https://{domain}/hook failed with {status}, will retry
      Task {service}.tasks.sync[{uuid}] succeeded in {ms}s
      Task {service}.tasks.sync[{uuid}] received
      Feature flag {dark_mode|new_checkout|fast_search} is {on|off} for {user}`,
  },
};
