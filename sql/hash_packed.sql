--
-- Repeated keys in lists.  Temporary tables keep other sessions' snapshots from
-- deciding what is dead.
--
\i sql/hash_helpers.psql
SET temp_buffers = '64MB';

-- However many rows a key has, and however they came, the index is smaller than a new btree.
CREATE FUNCTION pg_temp.beats_btree(key text, OUT built boolean, OUT loaded boolean, OUT row_by_row boolean)
LANGUAGE plpgsql SET fasthash.batch_memory = '32MB' AS $$
DECLARE
    fill text := format('INSERT INTO sized SELECT %s FROM generate_series(0, 24999) g', key);
    bar float8;
BEGIN
    CREATE TEMP TABLE sized (k int8);
    CREATE INDEX ours ON sized USING fasthash (k);
    EXECUTE fill;
    CREATE INDEX theirs ON sized (k);
    bar := 0.9 * pg_relation_size('theirs');
    DROP INDEX theirs;
    loaded := pg_relation_size('ours') < bar;
    REINDEX INDEX ours;
    built := pg_relation_size('ours') < bar;
    TRUNCATE sized;
    SET fasthash.batch_memory = 0;
    EXECUTE fill;
    row_by_row := pg_relation_size('ours') < bar;
    PERFORM fasthash_verify('ours');
    DROP TABLE sized;
END $$;
SELECT key, b.*
FROM unnest('{g / 2, g / 100, g % 5000, g % 1250, g % 55, g % 5}'::text[]) key, pg_temp.beats_btree(key) b;
RESET fasthash.batch_memory;

-- Keys with one row, one list, a row more than that, several lists, and a tree.
CREATE TEMP TABLE t AS
SELECT k, v FROM unnest('{1,2,256,257,1000,20000}'::int[]) k, generate_series(1, k) v ORDER BY v, k;
CREATE INDEX i ON t USING fasthash (k);
CREATE TEMP VIEW shape AS
SELECT entries, buckets, overflow_pages, posting_pages, leaked_pages, fasthash_verify('i', true)::text
FROM fasthash_stats('i');
TABLE shape;
SELECT k, pg_temp.agreed('SELECT * FROM t WHERE k = ' || k) FROM unnest('{1,2,3,256,257,1000,20000}'::int[]) k;

-- A scan reads one list at first, and then the rest of the page.  New rows are in no list yet.
INSERT INTO t VALUES (1000, 1001), (20000, 20001);
SET enable_seqscan = off;
SET enable_bitmapscan = off;
SELECT pg_temp.mark();
SELECT count(*), pg_temp.rise('lookups') FROM t WHERE k = 1000;
BEGIN;
DECLARE c SCROLL CURSOR FOR SELECT v FROM t WHERE k = 1000;
MOVE 255 c;
FETCH 2 c;
FETCH BACKWARD 2 c;
MOVE ALL c;
FETCH BACKWARD 2 c;
MOVE BACKWARD 742 c;
FETCH BACKWARD 3 c;
COMMIT;

-- One scan marks the dead, in whole lists and in parts of them, and the next skips just those.
DELETE FROM t WHERE k + 0 >= 1000 AND (v <= 600 OR v % 7 = 0);
SELECT pg_temp.mark();
SELECT count(*), pg_temp.rise('entries_marked') AS marked FROM t WHERE k IN (1000, 20000);
SELECT pg_temp.mark();
SELECT count(*), pg_temp.rise('entries_marked') AS marked, pg_temp.rise('entries_skipped') AS skipped
FROM t WHERE k IN (1000, 20000);
TABLE shape;

-- They are shed before a page is packed again.
SELECT pg_temp.mark();
INSERT INTO t SELECT k, -v FROM unnest('{1000,20000}'::int[]) k, generate_series(1, 1500) v;
SELECT pg_temp.rise('entries_shed') > 658 AS shed;

-- New rows take the places of vacuumed ones, in the middle of lists, and inherit no marks.
VACUUM (INDEX_CLEANUP ON) t;
INSERT INTO t SELECT 20000, -v FROM generate_series(1, 3000) v;
SET fasthash.batch_memory = 0;
INSERT INTO t SELECT 1000, -v FROM generate_series(1, 1000) v;
RESET fasthash.batch_memory;
SELECT pg_temp.agreed('SELECT * FROM t WHERE k IN (1000, 20000)'), fasthash_verify('i', true);

-- VACUUM joins thinned leaves, and returns the last rows to the bucket.  A list of one stays.
DELETE FROM t WHERE v % 10 <> 1;
VACUUM (INDEX_CLEANUP ON) t;
TABLE shape;
DELETE FROM t WHERE v > 100;
VACUUM (INDEX_CLEANUP ON) t;
TABLE shape;
SELECT pg_temp.agreed('SELECT * FROM t WHERE k IN (1, 2, 256, 257, 1000, 20000)');
DROP TABLE t CASCADE;

-- A cursor resumes in the middle of a list, if the lists have been cut anew meanwhile.
CREATE TEMP TABLE t AS SELECT 1 AS k, generate_series(1, 600) AS v;
CREATE INDEX i ON t USING fasthash (k);
DELETE FROM t WHERE v <= 100;
SELECT count(*) FROM t WHERE k = 1;
BEGIN;
DECLARE c CURSOR FOR SELECT v FROM t WHERE k = 1;
MOVE 10 c;
INSERT INTO t SELECT 1, 0 FROM generate_series(1, 2000);
MOVE ALL c;
SELECT :ROW_COUNT AS rest;
COMMIT;
DROP TABLE t;

-- A unique check finds the one live version among lists of dead ones.
CREATE TEMP TABLE t AS SELECT 1 AS k, 0 AS v;
CREATE UNIQUE INDEX i ON t USING fasthash (k);
CREATE INDEX ON t (v);
DO $$ BEGIN FOR n IN 1 .. 900 LOOP UPDATE t SET v = n WHERE k = 1; END LOOP; END $$;
INSERT INTO t VALUES (1, 0);
DROP TABLE t;

-- With few keys most buckets are empty.  Whichever those are, that does not hide the repeats.
CREATE FUNCTION pg_temp.buckets_under(seed int) RETURNS bigint LANGUAGE plpgsql
SET fasthash.batch_memory = 0 SET fasthash.debug_seed = 1 AS $$
DECLARE
    result bigint;
BEGIN
    PERFORM set_config('fasthash.debug_seed', seed::text, true);
    CREATE TEMP TABLE few (k int);
    CREATE INDEX few_k ON few USING fasthash (k) WITH (fillfactor = 10);
    INSERT INTO few SELECT g % 4 FROM generate_series(1, 6000) g;
    SELECT buckets INTO result FROM fasthash_stats('few_k');
    DROP TABLE few;
    RETURN result;
END $$;
SELECT max(pg_temp.buckets_under(seed)) < 20 AS few FROM generate_series(1, 8) seed;

-- Growth follows the keys: it resumes when distinct ones follow repeated ones.
CREATE TEMP TABLE t AS SELECT g / 100 AS k FROM generate_series(1, 30000) g;
CREATE INDEX i ON t USING fasthash (k);
SELECT buckets FROM fasthash_stats('i');
INSERT INTO t SELECT -g FROM generate_series(1, 15000) g;
SELECT buckets BETWEEN 28 AND 42 AS grown, longest_chain <= 2 AS flat, abs(counted_entries - 45000) < 128 AS counted,
       fasthash_verify('i', true)
FROM fasthash_stats('i');
DROP TABLE t;
