-- One row with a random key.
\set k random(1, 4000000000000000000)
INSERT INTO :table VALUES (:k);
