--
-- Splits, the insert counter, and overflow pages.
--
\i sql/hash_helpers.psql
SET fasthash.debug_pack = off;
SET fasthash.batch_memory = 0;

CREATE TABLE t (k int8) WITH (autovacuum_enabled = off);
CREATE INDEX i ON t USING fasthash (k);
INSERT INTO t SELECT generate_series(1, 100);
SELECT pg_relation_size('i') / 8192 AS pages;

-- Row by row, the index stays small and flat, and rarely needs its metapage.
SELECT pg_temp.mark();
INSERT INTO t SELECT generate_series(101, 100000);
SELECT pg_temp.rise('inserts') AS inserts, pg_temp.rise('splits') BETWEEN 185 AND 195 AS splits,
       pg_temp.rise('metapage_locks') < 2 * 1000 AS few_locks;
SELECT format_version, entries, abs(counted_entries - entries) < 128 AS counted,
       bytes_per_entry < 17 AS small, longest_chain <= 2 AS flat, leaked_pages
FROM fasthash_stats('i');
SELECT pg_temp.mark();
SELECT fasthash_verify('i', true);
SELECT pg_temp.rise('lookup_pages') < 1.02 * pg_temp.rise('lookups') AS one_page;

-- An insert logs little more than its entry.
CREATE FUNCTION pg_temp.wal_bytes(statement text) RETURNS numeric LANGUAGE plpgsql AS $$
DECLARE
    plan jsonb;
BEGIN
    EXECUTE 'EXPLAIN (ANALYZE, WAL, TIMING OFF, FORMAT JSON) ' || statement INTO plan;
    RETURN (plan #> '{0,Plan,WAL Bytes}')::numeric;
END $$;
CREATE TABLE bare (k int8);
TRUNCATE t;
SELECT (pg_temp.wal_bytes('INSERT INTO t SELECT generate_series(1, 30000)') -
        pg_temp.wal_bytes('INSERT INTO bare SELECT generate_series(1, 30000)')) / 30000
       <@ numrange(62, 85) AS small_records;

-- A lower fillfactor takes effect at the next inserts.
SELECT buckets BETWEEN 57 AND 58 AS small FROM fasthash_stats('i');
ALTER INDEX i SET (fillfactor = 10);
INSERT INTO t SELECT generate_series(30001, 40000);
SELECT buckets BETWEEN 600 AND 730 AS grown FROM fasthash_stats('i');
ALTER INDEX i SET (fillfactor = 9);
ALTER INDEX i SET (deduplicate_items = on);

-- An index of 2048 pages takes its overflow pages 64 at a time.
TRUNCATE t;
INSERT INTO t SELECT generate_series(1, 115000);
REINDEX INDEX i;
ALTER INDEX i SET (fillfactor = 100);
SELECT buckets, overflow_pages, free_pages FROM fasthash_stats('i');

-- So that those are all it adds, each key here gets a one-page posting tree.
CREATE PROCEDURE pg_temp.repeat_keys(first int, last int) LANGUAGE sql AS $$
    INSERT INTO t SELECT -k FROM generate_series(first, last) k, generate_series(1, 850) ORDER BY k;
$$;
CREATE TEMP VIEW moves AS
SELECT pg_temp.rise('overflow_batches') AS batches, pg_temp.rise('overflow_claims') AS claims,
       pg_temp.rise('overflow_frees') AS frees, free_pages, pg_relation_size('i') / 8192 AS pages
FROM fasthash_stats('i');

SELECT pg_temp.mark();
CALL pg_temp.repeat_keys(1, 1);
TABLE moves;

-- The rest of the batch is used up before the file grows again.
SELECT pg_temp.mark();
CALL pg_temp.repeat_keys(2, 64);
TABLE moves;
SELECT pg_temp.mark();
CALL pg_temp.repeat_keys(65, 65);
TABLE moves;

-- VACUUM frees pages without the metapage, and they are used again.
DELETE FROM t WHERE k < 0;
SELECT pg_temp.mark();
VACUUM (INDEX_CLEANUP ON) t;
SELECT pg_temp.rise('metapage_locks') AS metapage_locks;
TABLE moves;
SELECT pg_temp.mark();
CALL pg_temp.repeat_keys(1, 100);
TABLE moves;
SELECT fasthash_verify('i');

-- With a bitmap page for every 64 blocks, steps and batches cross many.  Keys
-- repeated too little for a tree make long chains.
SET fasthash.debug_group_shift = 6;
TRUNCATE t;
INSERT INTO t SELECT g % 250 FROM generate_series(1, 80000) g;
SELECT pg_relation_size('i') / 8192 > 3 * 64 AS many_groups, overflow_pages > 20 AS chained,
       longest_chain > 2 AS long, posting_pages, leaked_pages
FROM fasthash_stats('i');
SELECT fasthash_verify('i', true);
SELECT pg_temp.agreed('SELECT ctid FROM t WHERE k IN (0, 1, 17, 249)');

-- Pages freed in every group are found again.
SELECT pg_relation_size('i') AS size \gset
DELETE FROM t;
VACUUM (INDEX_CLEANUP ON) t;
SELECT entries, counted_entries, overflow_pages, free_pages > 20 AS freed FROM fasthash_stats('i');
\c
SET fasthash.debug_pack = off;
SET fasthash.batch_memory = 0;
INSERT INTO t SELECT g % 250 FROM generate_series(1, 79500) g;
SELECT pg_relation_size('i') = :size AS reused;

-- A built index, too, steps over its bitmap pages, and grows on from there.
SET fasthash.debug_group_shift = 6;
REINDEX INDEX i;
INSERT INTO t SELECT generate_series(1000, 30000);
SELECT fasthash_verify('i', true);

DROP TABLE t, bare;
