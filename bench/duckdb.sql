-- What the trades policy keeps, computed once by DuckDB from trades.csv in the working folder.
-- It leaves out the anomalies and takes `seq` for the order of time, both of which save it work.

CREATE TEMP TABLE trades AS
SELECT * FROM read_csv('trades.csv', header = true, auto_detect = false,
  columns = {seq: 'BIGINT', ts: 'BIGINT', symbol: 'VARCHAR', price: 'DOUBLE', size: 'BIGINT'});

SET VARIABLE clock = (SELECT max(ts) FROM trades);

CREATE TEMP MACRO candles(length, since) AS TABLE
SELECT ts // length * length AS w, symbol, count(*) AS n,
  sum(price) AS price_sum, price_sum / n AS price_avg, min(price) AS price_min, max(price) AS price_max,
  arg_min(price, seq) AS price_first, arg_max(price, seq) AS price_last, stddev_samp(price) AS price_stddev,
  sum(size)::BIGINT AS size_sum, size_sum / n AS size_avg, min(size) AS size_min, max(size) AS size_max,
  arg_min(size, seq) AS size_first, arg_max(size, seq) AS size_last, stddev_samp(size) AS size_stddev,
  sum(price * size) AS notional_sum, notional_sum / n AS notional_avg,
  min(price * size) AS notional_min, max(price * size) AS notional_max,
  price_first * size_first AS notional_first, price_last * size_last AS notional_last,
  stddev_samp(price * size) AS notional_stddev
FROM trades WHERE ts >= since GROUP BY w, symbol;

-- The deviation of a whole, from the counts, means and deviations of its parts.
CREATE TEMP MACRO pooled(n, mean, deviation, whole_mean) AS
  sqrt(sum((n - 1) * coalesce(deviation, 0) ** 2 + n * (mean - whole_mean) ** 2) / nullif(sum(n) - 1, 0));

BEGIN;

CREATE TABLE raw AS SELECT ts, symbol, price, size FROM trades WHERE ts >= getvariable('clock') - 300;

CREATE TABLE trades_1s AS FROM candles(1, getvariable('clock') - 3600);

-- Everything coarser comes from the minutes, so the trades are grouped in full only once.
CREATE TEMP TABLE minutes AS FROM candles(60, 0);

CREATE TABLE trades_1m AS FROM minutes WHERE w + 60 > getvariable('clock') - 90 * 86400;

CREATE TABLE trades_1h AS
SELECT hour AS w, symbol, sum(m.n)::BIGINT AS n,
  sum(price_sum) AS price_sum, any_value(price_mean) AS price_avg,
  min(price_min) AS price_min, max(price_max) AS price_max,
  arg_min(price_first, m.w) AS price_first, arg_max(price_last, m.w) AS price_last,
  pooled(m.n, m.price_avg, m.price_stddev, price_mean) AS price_stddev,
  sum(size_sum)::BIGINT AS size_sum, any_value(size_mean) AS size_avg,
  min(size_min) AS size_min, max(size_max) AS size_max,
  arg_min(size_first, m.w) AS size_first, arg_max(size_last, m.w) AS size_last,
  pooled(m.n, m.size_avg, m.size_stddev, size_mean) AS size_stddev,
  sum(notional_sum) AS notional_sum, any_value(notional_mean) AS notional_avg,
  min(notional_min) AS notional_min, max(notional_max) AS notional_max,
  arg_min(notional_first, m.w) AS notional_first, arg_max(notional_last, m.w) AS notional_last,
  pooled(m.n, m.notional_avg, m.notional_stddev, notional_mean) AS notional_stddev
FROM (
  SELECT *, w // 3600 * 3600 AS hour,
    sum(price_sum) OVER whole / sum(n) OVER whole AS price_mean,
    sum(size_sum) OVER whole / sum(n) OVER whole AS size_mean,
    sum(notional_sum) OVER whole / sum(n) OVER whole AS notional_mean
  FROM minutes WINDOW whole AS (PARTITION BY w // 3600, symbol)
) AS m GROUP BY hour, symbol;

CREATE TABLE daily AS
SELECT symbol, DATE '1970-01-01' + (w // 86400)::INTEGER AS period,
  arg_min(price_first, w) AS open, max(price_max) AS high, min(price_min) AS low,
  sum(size_sum)::BIGINT AS volume, sum(notional_sum) AS turnover, sum(n)::BIGINT AS trades
FROM trades_1h GROUP BY symbol, period;

CREATE TABLE last_price AS SELECT symbol, arg_max(price_last, w) AS value FROM trades_1h GROUP BY symbol;

CREATE TABLE trades_total AS SELECT sum(n)::BIGINT AS value FROM trades_1h;

COMMIT;
