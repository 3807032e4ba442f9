// A bare JSON.parse loop: parse.js FILE
// Prints how many lines have the env "prod", which shows that it read them.
import { openSync, readSync } from 'node:fs';

const file = openSync(process.argv[2], 'r');
const buffer = Buffer.allocUnsafe(64 * 1024);
let count = 0;
for (let position = 0, size; (size = readSync(file, buffer, 0, buffer.length, position)) > 0;) {
  const end = buffer.lastIndexOf('\n', size - 1);
  for (const line of buffer.toString('utf8', 0, end).split('\n')) if (JSON.parse(line).env === 'prod') count++;
  position += end + 1;
}
console.log(count);
