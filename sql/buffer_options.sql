-- The option write_buffer, and the builds that apply it.
\i sql/hash_helpers.psql
RESET client_min_messages;

CREATE TABLE t AS SELECT g AS k FROM generate_series(1, 1000) g;
CREATE INDEX i ON t USING fasthash (k) WITH (write_buffer = maybe);
CREATE INDEX i ON t USING fasthash (k);
SELECT * FROM fasthash_buffer_stats('i');
SELECT * FROM fasthash_buffer_stats('t');

-- Only a change of this option is remarked on, and it waits for a build.
ALTER INDEX i SET (write_buffer = on);
ALTER INDEX i SET (write_buffer = on, fillfactor = 90);
INSERT INTO t VALUES (1001);
SELECT * FROM fasthash_buffer_stats('i');
REINDEX INDEX i;
INSERT INTO t VALUES (1002);
SELECT b.*, s.buckets, s.entries, s.leaked_pages FROM fasthash_buffer_stats('i') b, fasthash_stats('i') s;

-- A buffer serves until the index is built without one.
ALTER INDEX i RESET (write_buffer);
INSERT INTO t VALUES (1003);
SELECT * FROM fasthash_buffer_stats('i');
SELECT pg_temp.agreed('SELECT * FROM t WHERE k IN (7, 1002, 1003)');
REINDEX INDEX i;
SELECT * FROM fasthash_buffer_stats('i');
DROP INDEX i;

-- A large index starts with a page for 32 buckets.
SET client_min_messages = warning;
INSERT INTO t SELECT generate_series(1004, 40000);
CREATE UNIQUE INDEX CONCURRENTLY i ON t USING fasthash (k) WITH (write_buffer, fillfactor = 10);
SELECT pages, buckets FROM fasthash_buffer_stats('i'), fasthash_stats('i');
SELECT fasthash_verify('i', true);
TRUNCATE t;
SELECT pages, buckets FROM fasthash_buffer_stats('i'), fasthash_stats('i');

-- Copies and partitions have the option too.
CREATE TEMP TABLE twin (LIKE t INCLUDING INDEXES);
CREATE TABLE parted (k int) PARTITION BY LIST (k);
CREATE INDEX ON parted USING fasthash (k) WITH (write_buffer);
CREATE UNLOGGED TABLE part PARTITION OF parted DEFAULT;
INSERT INTO twin VALUES (1);
INSERT INTO parted VALUES (1), (2);
SELECT * FROM fasthash_buffer_stats('twin_k_idx');
SELECT * FROM fasthash_buffer_stats('part_k_idx');

DROP TABLE t, parted;
