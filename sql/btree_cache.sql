-- The insert cache, when its guess is out of date or the key is not for it.
\set ECHO none
\i sql/btree_setup.psql
\set ECHO all

SET enable_seqscan = off;
SET enable_bitmapscan = off;

-- It serves the first page, outlives statements and splits, and takes every
-- persistence.  Core gets only the first entry and one for each split.
CREATE TABLE logged (k int8);
CREATE UNLOGGED TABLE unlogged (k int8);
CREATE TEMP TABLE t (k int8);
CREATE INDEX ON logged USING fastbtree (k);
CREATE INDEX ON unlogged USING fastbtree (k);
CREATE INDEX i ON t USING fastbtree (k);
SELECT * FROM fastbtree_stats('i');
SELECT name, sum(hits(format('INSERT INTO %s VALUES (%s)', name, g))) AS hits
FROM unnest('{logged, unlogged, t}'::text[]) name,
     LATERAL (SELECT generate_series(1, 1000) g) s
GROUP BY name ORDER BY name;
SELECT levels, pages, leaf_pages, internal_pages, free_pages, entries, posting_lists,
       round(leaf_fill::numeric, 1) AS leaf_fill
FROM fastbtree_stats('i');
SELECT sound('logged_k_idx'), sound('unlogged_k_idx'), sound('i');

-- Random keys make it stop guessing, and ascending ones bring it back.
TRUNCATE logged;
SET fasthash.batch_memory = 0;
SELECT hits('INSERT INTO logged SELECT noise(g, 1000000) FROM generate_series(1, 40000) g') < 4000 AS few;
SELECT hits('INSERT INTO logged SELECT generate_series(1000001, 1005000)') > 4700 AS most;

-- A tight limit on memory only makes the batches smaller.
SET fasthash.batch_memory = 1;
SELECT rise('batch_entries', 'INSERT INTO logged SELECT generate_series(2000001, 2005000)');
RESET fasthash.batch_memory;
SELECT sound('logged_k_idx');

-- Just after a split the cached leaf is short, so only its first key can tell
-- that a lower one belongs elsewhere.
CREATE TABLE short (k int8);
CREATE INDEX ON short USING fastbtree (k);
INSERT INTO short SELECT generate_series(1, 410);
INSERT INTO short VALUES (5);
SELECT count(*), sound('short_k_idx') FROM short WHERE k = 5;

-- The cached leaf is the rightmost, and VACUUM empties it.
DELETE FROM t WHERE k > 500;
VACUUM (INDEX_CLEANUP ON) t;
INSERT INTO t VALUES (3), (501), (2000), (2001);
SELECT count(*), max(k), sound('i') FROM t WHERE k > 0;

-- The cached leaf is in the middle, and VACUUM deletes it.
TRUNCATE t;
INSERT INTO t SELECT g * 10 FROM generate_series(1, 2000) g;
SELECT hits('INSERT INTO t SELECT generate_series(10970, 10979)') > 0 AS cached;
DELETE FROM t WHERE k BETWEEN 3000 AND 17000;
VACUUM (INDEX_CLEANUP ON) t;
SELECT free_pages FROM fastbtree_stats('i');
INSERT INTO t VALUES (10980), (10981);
SELECT array_agg(k), sound('i') FROM t WHERE k BETWEEN 3000 AND 17000;

-- The cached block is beyond the end of new contents, even in the same file.
BEGIN;
CREATE TABLE fresh (k int);
CREATE INDEX ON fresh USING fastbtree (k);
INSERT INTO fresh SELECT generate_series(1, 5000);
TRUNCATE fresh;
INSERT INTO fresh VALUES (5001);
COMMIT;
BEGIN;
TRUNCATE fresh;
INSERT INTO fresh SELECT generate_series(1, 5000);
ROLLBACK;
INSERT INTO fresh VALUES (5002);
SELECT array_agg(k), sound('fresh_k_idx') FROM fresh WHERE k > 0;
CREATE TEMP TABLE scratch (k int) ON COMMIT DELETE ROWS;
CREATE INDEX ON scratch USING fastbtree (k);
INSERT INTO scratch SELECT generate_series(1, 5000);
BEGIN;
INSERT INTO scratch VALUES (5001);
SELECT array_agg(k), sound('scratch_k_idx') FROM scratch WHERE k > 0;
COMMIT;

-- Reused TIDs fall inside the posting lists of the cached leaf.
TRUNCATE t;
INSERT INTO t SELECT 1 FROM generate_series(1, 1000);
DELETE FROM t WHERE (ctid::text::point)[1]::int % 3 = 0;
VACUUM (INDEX_CLEANUP ON) t;
INSERT INTO t SELECT 1 FROM generate_series(1, 400);
SELECT count(*), sound('i'), (fastbtree_stats('i')).posting_lists > 0 AS posted
FROM t WHERE k = 1;

-- A duplicate is found at the end of the cached leaf, inside it and at its start.
CREATE TABLE u (k int, v int) WITH (autovacuum_enabled = off);
CREATE UNIQUE INDEX u_k ON u USING fastbtree (k);
SELECT hits('INSERT INTO u SELECT generate_series(1, 500)');
INSERT INTO u VALUES (500);
INSERT INTO u VALUES (490);
INSERT INTO u VALUES (367);
INSERT INTO u VALUES (366);
INSERT INTO u VALUES (501), (501);

-- The live row is the last of many versions, which span several leaves.
ALTER INDEX u_k SET (deduplicate_items = off);
BEGIN;
INSERT INTO u VALUES (600, 0);
DO $$ BEGIN
    FOR g IN 1..1000 LOOP
        DELETE FROM u WHERE k = 600;
        INSERT INTO u VALUES (600, g);
    END LOOP;
END $$;
SELECT leaf_pages > 3 AS spans_leaves FROM fastbtree_stats('u_k');
INSERT INTO u VALUES (601), (602);
SAVEPOINT s;
INSERT INTO u VALUES (600);
ROLLBACK TO s;
DELETE FROM u WHERE k = 600;
INSERT INTO u VALUES (600, -1);
COMMIT;
SELECT v, sound('u_k') FROM u WHERE k = 600;

-- Nulls are distinct unless the index says otherwise.
INSERT INTO u VALUES (NULL), (NULL);
CREATE TABLE n (k int);
CREATE UNIQUE INDEX ON n USING fastbtree (k) NULLS NOT DISTINCT;
INSERT INTO n VALUES (1), (2), (NULL);
INSERT INTO n VALUES (NULL);

-- The order comes from the class, not from the type.
CREATE FUNCTION reverse_cmp(a int, b int) RETURNS int LANGUAGE plpgsql IMMUTABLE AS
    'BEGIN RETURN (SELECT btint4cmp(b, a)); END';
CREATE OPERATOR CLASS reverse_ops FOR TYPE int USING fastbtree AS
    OPERATOR 1 >, OPERATOR 2 >=, OPERATOR 3 =, OPERATOR 4 <=, OPERATOR 5 <,
    FUNCTION 1 reverse_cmp(int, int);
CREATE TABLE r (k int);
CREATE INDEX ON r USING fastbtree (k reverse_ops);
SELECT hits('INSERT INTO r SELECT generate_series(1000, 1, -1)');
-- That function runs a query under a page lock, so its index has no batch.
SELECT rise('batch_entries', 'INSERT INTO r SELECT generate_series(0, -99, -1)');
SELECT array_agg(k), sound('r_k_idx') FROM r WHERE k > 997;

-- Nor is another index's batch written under that lock.
CREATE INDEX r_plain ON r USING fastbtree (k);
SELECT rise('batch_entries', 'INSERT INTO r SELECT generate_series(2001, 2116)'), sound('r_plain');

-- An oversized key fails at its own row, with btree's error.
CREATE TABLE wide (k text);
CREATE INDEX ON wide USING fastbtree (k);
\set VERBOSITY terse
INSERT INTO wide
SELECT CASE g WHEN 50 THEN (SELECT string_agg(md5(j::text), '') FROM generate_series(1, 100) j)
              WHEN 51 THEN (1 / (g - 51))::text
              ELSE g::text END
FROM generate_series(1, 60) g;
\set VERBOSITY default
INSERT INTO wide SELECT string_agg(md5(j::text), '') FROM generate_series(1, 80) j;
SELECT count(*), sound('wide_k_idx') FROM wide WHERE k > '';

-- The inspection functions take only what they can read.
SELECT fastbtree_verify('pg_class_oid_index');
SELECT * FROM fastbtree_stats('u');

DROP TABLE t, scratch;

DROP SCHEMA btree_test CASCADE;
