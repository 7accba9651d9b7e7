--
-- Builds, and each kind of table and index.
--
\i sql/hash_helpers.psql

CREATE TABLE t WITH (autovacuum_enabled = off) AS
SELECT g AS k, '/dir/' || g % 5 AS few, g % 1000 AS mid FROM generate_series(1, 200000) g;

SELECT pg_temp.mark();
CREATE INDEX i ON t USING fasthash (k);
SELECT pg_temp.rise('build_runs') AS runs, entries, counted_entries, buckets,
       bytes_per_entry < 16.5 AS small
FROM fasthash_stats('i');
SELECT reltuples FROM pg_class WHERE oid = 'i'::regclass;

-- Past maintenance_work_mem, the same index comes from merged runs.
CREATE TEMP TABLE in_memory AS SELECT * FROM fasthash_stats('i');
SET maintenance_work_mem = '1MB';
SET max_parallel_maintenance_workers = 0;
REINDEX INDEX i;
SELECT pg_temp.rise('build_runs') AS runs, s = m AS same, fasthash_verify('i', true)
FROM fasthash_stats('i') s, in_memory m;

-- From 17 on the limit can be so low that runs are merged more than once.
SELECT FROM pg_settings, set_config(name, min_val, false) WHERE name = 'maintenance_work_mem';
REINDEX INDEX i;
SELECT s = m AS same FROM fasthash_stats('i') s, in_memory m;

CREATE INDEX few ON t USING fasthash (few);
CREATE INDEX mid ON t USING fasthash (mid);
SELECT i, entries, overflow_pages > 0 AS chained, posting_pages, leaked_pages
FROM unnest('{few,mid}'::regclass[]) i, fasthash_stats(i);
SELECT pg_temp.agreed($$SELECT k FROM t WHERE few = '/dir/3'$$);
SELECT pg_temp.agreed('SELECT k FROM t WHERE mid = ANY (ARRAY(SELECT generate_series(1, 200)))');
RESET maintenance_work_mem;
RESET max_parallel_maintenance_workers;

-- From 17 on, workers share the scan, and the result is the same again.
SET min_parallel_table_scan_size = 0;
SET maintenance_work_mem = '128MB';
SELECT pg_temp.mark();
REINDEX INDEX i;
SELECT (pg_temp.rise('build_workers') > 0) = (current_setting('server_version_num')::int >= 170000) AS shared,
       s = m AS same
FROM fasthash_stats('i') s, in_memory m;
REINDEX INDEX CONCURRENTLY i;
SELECT s = m AS same, fasthash_verify('i', true) FROM fasthash_stats('i') s, in_memory m;
\set VERBOSITY terse
CREATE INDEX ON t USING fasthash ((1 / (k - 150000)));
\set VERBOSITY default

-- Parallel VACUUM.
SET min_parallel_index_scan_size = 0;
DELETE FROM t WHERE k > 20000;
VACUUM (PARALLEL 2, INDEX_CLEANUP ON) t;
SELECT i, entries, (SELECT reltuples FROM pg_class WHERE oid = i), fasthash_verify(i, true)
FROM unnest('{i,few,mid}'::regclass[]) i, fasthash_stats(i);

-- A concurrent build hears of each entry, and so adds none twice.
DROP INDEX i, few, mid;
CREATE INDEX CONCURRENTLY i ON t USING fasthash ((CASE WHEN k % 2 = 0 THEN 0 ELSE k END));
REINDEX INDEX CONCURRENTLY i;
SELECT entries, fasthash_verify('i', true) FROM fasthash_stats('i');

-- Partial and expression indexes, through a rewrite of the table.
CREATE INDEX part ON t USING fasthash (upper(few)) WITH (fillfactor = 50) WHERE mid = 3;
INSERT INTO t VALUES (0, '/Dir/3', 3), (0, '/Dir/3', 4);
VACUUM FULL t;
SELECT entries, fasthash_verify('part', true) FROM fasthash_stats('part');
SELECT pg_temp.agreed($$SELECT k FROM t WHERE upper(few) = '/DIR/3' AND mid = 3$$);
DROP TABLE t;

-- Phases are named.
SELECT phase, pg_indexam_progress_phasename(oid, phase)
FROM pg_am, generate_series(1, 6) phase WHERE amname = 'fasthash';

CREATE UNLOGGED TABLE t AS SELECT generate_series(1, 2000) AS k;
CREATE INDEX i ON t USING fasthash (k);
SELECT pg_relation_size('i', 'init') / 8192 - pages AS init_pages FROM fasthash_buffer_stats('i');
INSERT INTO t SELECT generate_series(1, 2000);
ALTER TABLE t SET LOGGED;
SELECT pg_temp.agreed('SELECT ctid FROM t WHERE k = 2');
DROP TABLE t;

-- These reuse the index's file, so what the backend knew of it must go.
SET fasthash.debug_seed = 0;
CREATE TEMP TABLE emptied (k int) ON COMMIT DELETE ROWS;
CREATE INDEX emptied_k ON emptied USING fasthash (k);
INSERT INTO emptied SELECT generate_series(1, 5000);
BEGIN;
INSERT INTO emptied SELECT generate_series(1, 100);
SELECT entries, buckets, fasthash_verify('emptied_k', true) FROM fasthash_stats('emptied_k');
CREATE TABLE t (k int);
CREATE INDEX i ON t USING fasthash (k);
INSERT INTO t SELECT generate_series(1, 5000);
TRUNCATE t;
INSERT INTO t SELECT generate_series(1, 100);
SELECT pg_temp.agreed('SELECT * FROM t WHERE k = 50');
COMMIT;

-- So must what it knew of storage that is rolled back.
BEGIN;
TRUNCATE t;
INSERT INTO t SELECT generate_series(1, 5000);
ROLLBACK;
SELECT pg_temp.agreed('SELECT * FROM t WHERE k = 50');

-- A dropped index is forgotten.
SELECT pg_temp.mark();
DROP TABLE t;
SELECT pg_temp.rise('index_states');

CREATE TABLE t (k int) PARTITION BY RANGE (k);
CREATE TABLE a PARTITION OF t FOR VALUES FROM (0) TO (10);
CREATE INDEX i ON t USING fasthash (k);
CREATE TABLE b AS SELECT 15 AS k;
ALTER TABLE t ATTACH PARTITION b FOR VALUES FROM (10) TO (20);
INSERT INTO t VALUES (5);
REINDEX INDEX i;
SELECT pg_temp.agreed('SELECT * FROM t WHERE k IN (5, 15)');
SELECT relid, entries FROM pg_partition_tree('i'), fasthash_stats(relid) WHERE isleaf ORDER BY 1;

-- What the method cannot do is refused.
DO $$ BEGIN CREATE INDEX ON a USING fasthash (k DESC); EXCEPTION WHEN feature_not_supported THEN RAISE WARNING '%', SQLERRM; END $$;
CREATE INDEX ON a USING fasthash (k) INCLUDE (k);
CLUSTER a USING a_k_idx;
DROP TABLE t;
