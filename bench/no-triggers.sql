-- A table that keeps no answer at all. No schema can take an INSERT faster, so it shows what the disk allows.
CREATE TABLE trades (ts INTEGER, symbol TEXT, price REAL, size INTEGER);
