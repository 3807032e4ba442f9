// Prints a month's invoices: node invoice.mjs usage.db 2025-06
import Database from 'better-sqlite3';

/** Cents for a million tokens. */
const PRICES = {
  small: { input: 100n, output: 400n },
  medium: { input: 300n, output: 1500n },
  large: { input: 1500n, output: 7500n },
};

const [path, month] = process.argv.slice(2);
const file = new Database(path, { fileMustExist: true }).defaultSafeIntegers();

const closed = file.prepare('SELECT closed_through FROM usage_clock').pluck().get();
if (!(month <= closed)) {
  console.error(`${month} is still open, so its totals may change`);
  process.exit(1);
}

const lines = file
  .prepare(
    `SELECT customer, model, n.value AS requests, i.value AS input, o.value AS output
     FROM requests_month n
     JOIN input_month i USING (customer, model, period)
     JOIN output_month o USING (customer, model, period)
     WHERE period = ? ORDER BY customer, model`,
  )
  .all(month);

const dollars = (cents) => `$${cents / 100n}.${String(cents % 100n).padStart(2, '0')}`;
const print = (label, ...cells) => console.log(label.padEnd(14) + cells.map((cell) => `${cell}`.padStart(10)).join(''));

for (const customer of new Set(lines.map((line) => line.customer))) {
  print(`${customer}, ${month}`, 'requests', 'input', 'output', 'amount');
  let total = 0n;
  for (const { model, requests, input, output } of lines.filter((line) => line.customer === customer)) {
    // Whole numbers all the way, rounded once for each line.
    const cents = (input * PRICES[model].input + output * PRICES[model].output + 500_000n) / 1_000_000n;
    print(`  ${model}`, requests, input, output, dollars(cents));
    total += cents;
  }
  print('  total', '', '', '', dollars(total));
}
