--
-- Repeated keys, in an index that is not packed.
--
\i sql/hash_helpers.psql
SET fasthash.debug_pack = off;
SET fasthash.batch_memory = 0;

CREATE TABLE t (k int, v int) WITH (autovacuum_enabled = off);
CREATE INDEX i ON t USING fasthash (k);
CREATE TEMP VIEW shape AS
SELECT entries, counted_entries, posting_pages, leaked_pages,
       fasthash_verify('i', true)::text
FROM fasthash_stats('i');

-- The repeated key gets a tree of full pages, and does not make buckets split.
INSERT INTO t SELECT CASE WHEN g % 2 = 0 THEN 0 ELSE g END, g FROM generate_series(1, 40000) g;
SELECT entries, abs(counted_entries - 20001) < 128 AS counted, posting_pages, longest_chain <= 2 AS flat
FROM fasthash_stats('i');
SELECT pg_temp.agreed('SELECT * FROM t WHERE k = 0');

-- A rare key costs one page, and the first of the repeated rows three.
SET enable_seqscan = off;
SET enable_bitmapscan = off;
SELECT pg_temp.mark();
SELECT v FROM t WHERE k = 7;
SELECT pg_temp.rise('lookup_pages');
SELECT pg_temp.mark();
SELECT v FROM t WHERE k = 0 LIMIT 1;
SELECT pg_temp.rise('lookup_pages');

-- VACUUM packs a thinned tree.
DELETE FROM t WHERE k = 0 AND v % 10 <> 0;
VACUUM (INDEX_CLEANUP ON) t;
TABLE shape;

-- Rows that fill the table's gaps go to the middle of the tree.
INSERT INTO t SELECT 0, -g FROM generate_series(1, 16000) g;
SELECT pg_temp.agreed('SELECT * FROM t WHERE k = 0');
SELECT posting_pages BETWEEN 17 AND 33 AS half_full, fasthash_verify('i', true) FROM fasthash_stats('i');

-- A few TIDs go back to the bucket, and a tree can form again.
DELETE FROM t WHERE k = 0 AND v NOT IN (10, 20000, -16000);
SELECT pg_temp.mark();
VACUUM (INDEX_CLEANUP ON) t;
SELECT pg_temp.rise('postings_dissolved');
TABLE shape;
SELECT pg_temp.agreed('SELECT * FROM t WHERE k = 0');
INSERT INTO t SELECT 0, g FROM generate_series(1, 2000) g;
SELECT pg_temp.rise('postings_created');
DELETE FROM t WHERE k = 0;
VACUUM (INDEX_CLEANUP ON) t;
SELECT pg_temp.agreed('SELECT * FROM t WHERE k = 0');
DROP VIEW shape;
DROP TABLE t;

-- A million rows of one key need a third level, whether inserted or built.
RESET fasthash.batch_memory;
CREATE UNLOGGED TABLE t (k int2) WITH (autovacuum_enabled = off);
CREATE INDEX i ON t USING fasthash (k);
INSERT INTO t SELECT 0 FROM generate_series(1, 1000) a, generate_series(1, 1000) b;
CREATE INDEX built ON t USING fasthash (k);
SELECT i, entries, posting_pages, bytes_per_entry < 7 AS small
FROM unnest('{i,built}'::regclass[]) i, fasthash_stats(i);
SELECT pg_temp.mark();
SELECT k FROM t WHERE k = 0 LIMIT 1;
SELECT pg_temp.rise('lookup_pages');

-- One VACUUM takes all of it away again.
DELETE FROM t WHERE ctid NOT IN ('(0,1)', '(2000,1)', '(4400,1)');
VACUUM (INDEX_CLEANUP ON) t;
SELECT i, entries, posting_pages, leaked_pages, fasthash_verify(i, true)
FROM unnest('{i,built}'::regclass[]) i, fasthash_stats(i);

DROP TABLE t;
