// Styles that were written after the default masks and grouping had been settled, and that must not be tuned to.
// The same model wrote the templates.
import type { Style } from './generate.ts';

export const HELD_OUT: Readonly<Record<string, Style>> = {
  proxy: {
    format: String.raw`"<timestamp> \[<level>\] <worker>: <message>"`,
    line: '{date} {clock} [{error|warn|notice|info}] {port}#0: {message}',
    messages: `
      *{n} open() "{path}" failed (2: No such file or directory), client: {ip}, server: {domain}
      *{n} upstream timed out (110: Connection timed out) while reading response header from upstream, client: {ip}
      *{n} client {ip} closed keepalive connection
      *{n} connect() failed (111: Connection refused) while connecting to upstream, client: {ip}
      *{n} limiting requests, excess: {ms} by zone "{service}", client: {ip}
      *{n} an upstream response is buffered to a temporary file {path} while reading upstream
      *{n} a client request body is buffered to a temporary file {path}, client: {ip}
      Server {service}/{host} is DOWN, reason: Layer4 timeout, check duration: {n}ms
      Server {service}/{host} is UP, reason: Layer7 check passed, code: 200, check duration: {n}ms
      backend {service} has no server available!
      start worker process {port}
      worker process {port} exited with code {n}
      signal {n} ({SIGHUP|SIGCHLD|SIGUSR1}) received from {port}
      gracefully shutting down`,
  },
  phone: {
    format: '"<date> <time> <pid> <level> <tag>: <message>"',
    line: '{date} {clock}.{millis} {port} {D|I|W|E} {ActivityManager|PowerManager|WifiService}: {message}',
    messages: `
      acquire lock={n}, flags=0x{sha}, tag="{service}", uid={n}, pid={port}
      release lock={n}, flags=0x{sha}, tag="{service}", uid={n}, pid={port}
      Start proc {port}:com.example.{service}/u0a{n} for {service|activity|broadcast}
      Skipped {n} frames! The application may be doing too much work on its main thread.
      Displayed com.example.{service}/.MainActivity: +{n}ms
      onSensorChanged lux = {ms}
      setBrightness {n} -> {n}
      Background concurrent copying GC freed {n}({n}KB) AllocSpace objects, paused {n}us total {ms}ms
      Killing {port}:com.example.{service}/u0a{n} (adj {n}): empty #{n}
      network {home|office|cafe} connected, rssi -{n}
      network {home|office|cafe} disconnected, reason {n}
      screen is {on|off}
      battery level {n}, temperature {ms}, charging {true|false}
      Slow operation: {n}ms so far, now at {startProcess|attachApplication|updateOomAdj}`,
  },
  builds: {
    format: 'logfmt',
    line: 'time="{iso}" level={info|info|warning|error} msg="{message}" runner={sha}',
    messages: `
      Checking for jobs... nothing
      Job {n} picked up by {host}
      Cloning {service} at {sha}
      Step {n}/{n} finished in {ms}s
      Restored cache {service}-{hex} ({n} {unit})
      Saved cache {service}-{hex} ({n} {unit})
      {n} tests passed, {n} failed, {n} skipped
      Uploading artifact {path} to bucket {table}
      Job {n} succeeded
      Job {n} failed: exit code {n}
      Pipeline for branch {main|develop|release|fix-login} triggered by {user}
      Deployed {service} version {n}.{n}.{n} to {staging|production}
      Waiting for approval from {user}
      Job {n} canceled by {user}
      No space left on device {path}`,
  },
  network: {
    format: 'syslog',
    line: '<189>{syslogDate} {clock} {host} {named[77]|fw|openvpn[903]}: {message}',
    messages: `
      client @0x{hex} {ip}#{port} ({domain}): query: {domain} IN {A|AAAA|MX|TXT} + ({ip})
      Built {inbound|outbound} TCP connection {n} for outside:{ip}/{port} to inside:{ip}/{port}
      Teardown TCP connection {n} for outside:{ip}/{port} to inside:{ip}/{port} duration 0:00:{n} bytes {size}
      Deny {tcp|udp|icmp} src outside:{ip} dst inside:{ip} by access-group "{service}"
      Interface GigabitEthernet0/{n}, changed state to {up|down}
      {user}/{ip}:{port} MULTI: primary virtual IP for {user}/{ip}:{port}: {ip}
      {ip}:{port} [{user}] Peer Connection Initiated with [AF_INET]{ip}:{port}
      {ip}:{port} TLS Error: TLS handshake failed
      zone {domain}/IN: loaded serial {n}
      zone {domain}/IN: sending notifies (serial {n})
      Configured from console by {user} on vty{n} ({ip})
      neighbor {ip} Up
      neighbor {ip} Down BGP Notification sent
      validating {domain}/{A|AAAA|DS}: no valid signature found`,
  },
  game: {
    format: String.raw`"<timestamp> \[<thread>/<level>\]: <message>"`,
    line: '{iso} [Server thread/{level}]: {message}',
    messages: `
      {user} joined the game
      {user} left the game
      Saving chunks for level {overworld|nether|caves}
      UUID of player {user} is {uuid}
      {user} was slain by {Zombie|Skeleton|Spider}
      Can't keep up! Is the server overloaded? Running {n}ms or {n} ticks behind
      Match {hex} started on map {harbor|desert|castle} with {n} players
      Match {hex} ended, winner team {red|blue}
      {user} moved too quickly! {ms},{ms},{ms}
      {user} lost connection: {Disconnected|Timed out}
      Preparing spawn area: {n}%
      Kicked {user} for {spamming|cheating|idling}
      Backup written to {path} in {n} ms`,
  },
};
