-- What fastbtree does on each server version, as docs/fastbtree.md says.
\set ECHO none
\i sql/btree_setup.psql
\set ECHO all

SET enable_seqscan = off;
SET enable_bitmapscan = off;
SELECT current_setting('server_version_num')::int >= 180000 AS v18 \gset

-- Run statements and undo them, and return the SQLSTATE that they ended with.
CREATE FUNCTION outcome(statements text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE statements;
    RAISE SQLSTATE 'UNDO1';
EXCEPTION WHEN OTHERS THEN
    RETURN replace(SQLSTATE, 'UNDO1', 'works');
END $$;

CREATE TABLE t (id int PRIMARY KEY, k int NOT NULL, v text);
CREATE UNIQUE INDEX i ON t USING fastbtree (k);

-- ON CONFLICT works everywhere, whichever index is the arbiter.
INSERT INTO t VALUES (1, 10), (1, 11) ON CONFLICT (id) DO NOTHING;
INSERT INTO t VALUES (2, 10), (3, 30) ON CONFLICT DO NOTHING;
INSERT INTO t VALUES (4, 10) ON CONFLICT (id) DO NOTHING;
WITH w AS (INSERT INTO t VALUES (2, 10) ON CONFLICT (k) DO UPDATE SET id = 2 RETURNING id)
SELECT id FROM w;
PREPARE upsert(int) AS
    INSERT INTO t VALUES ($1, 30) ON CONFLICT (k) DO UPDATE SET v = concat(t.v, $1);
SET plan_cache_mode = force_generic_plan;
EXECUTE upsert(7);
EXECUTE upsert(8);
SELECT * FROM t ORDER BY k;
SELECT hits('INSERT INTO t SELECT g, g FROM generate_series(20, 1000) g ON CONFLICT (k) DO NOTHING') > 900 AS cached;
SELECT count(*), sound('i') FROM t WHERE k > 0;

CREATE TABLE parent (k int) PARTITION BY RANGE (k);
CREATE TABLE child PARTITION OF parent DEFAULT;
CREATE MATERIALIZED VIEW m AS SELECT k FROM t;
CREATE UNIQUE INDEX ON m USING fastbtree (k);

SELECT feature, outcome(statements) = CASE WHEN :'v18' THEN since_18 ELSE before_18 END AS as_documented
FROM (VALUES
    ('foreign key', 'CREATE TABLE c (k int REFERENCES t (k))', 'XX000', 'works'),
    ('unique on a partitioned table', 'CREATE UNIQUE INDEX ON parent USING fastbtree (k)', '0A000', 'works'),
    ('upsert through a parent',
     'CREATE UNIQUE INDEX ON child USING fastbtree (k);
      INSERT INTO parent VALUES (1), (1) ON CONFLICT DO NOTHING', 'XX000', 'works'),
    ('upsert into a partition',
     'CREATE UNIQUE INDEX ON child USING fastbtree (k);
      INSERT INTO child VALUES (1), (1) ON CONFLICT DO NOTHING', 'works', 'works'),
    ('refresh concurrently', 'REFRESH MATERIALIZED VIEW CONCURRENTLY m', '55000', 'works'),
    ('constraint using the index', 'ALTER TABLE t ADD UNIQUE USING INDEX i', '42809', '42809'),
    ('arbiter named by its class',
     'INSERT INTO t VALUES (0, 0) ON CONFLICT (k int4_ops) DO NOTHING', '42P10', '42P10'),
    ('replica identity', 'ALTER TABLE t REPLICA IDENTITY USING INDEX i', 'works', 'works'),
    ('cluster', 'CLUSTER t USING i', 'works', 'works')
) v(feature, statements, before_18, since_18);

-- A row comparison is always answered, but narrows the scan only on 18.
CREATE TABLE pairs AS SELECT g / 10 AS a, g % 10 AS b FROM generate_series(0, 999) g;
CREATE INDEX ON pairs USING fastbtree (a, b);
SELECT * FROM pairs WHERE (a, b) > (50, 8) ORDER BY a, b LIMIT 2;
SELECT (plan('SELECT * FROM pairs WHERE (a, b) > (50, 8)') ~ 'Index Cond') = :'v18' AS as_documented,
       plan('SELECT * FROM pairs WHERE (a, b) > (50, 8) AND a >= 50') ~ 'Index Cond' AS way_round;

-- Exclusion constraints, deferred too
CREATE TABLE x (k text, EXCLUDE USING fastbtree (k WITH =));
INSERT INTO x VALUES ('a'), ('a') ON CONFLICT DO NOTHING;
SELECT count(*) FROM x;
CREATE TABLE later (k int, EXCLUDE USING fastbtree (k WITH =) INITIALLY DEFERRED);
INSERT INTO later SELECT generate_series(1, 100);
UPDATE later SET k = k + 1;
INSERT INTO later VALUES (101);

-- Concurrent builds, with no entry doubled
CREATE TABLE b WITH (parallel_workers = 2) AS SELECT g % 10 k, g v FROM generate_series(1, 5000) g;
CREATE INDEX CONCURRENTLY b_k ON b USING fastbtree (k);
REINDEX INDEX CONCURRENTLY b_k;
SELECT count(*), sound('b_k') FROM b WHERE k = 3;

-- Parallel builds where the server has them, and parallel VACUUM
SET min_parallel_index_scan_size = 0;
SET maintenance_work_mem = '128MB';
CREATE UNIQUE INDEX b_v ON b USING fastbtree (v DESC) WITH (fillfactor = 50);
CREATE UNIQUE INDEX ON b USING fastbtree ((v / 5000 + v % 5000));
DELETE FROM b WHERE k = 1;
VACUUM (PARALLEL 2) b;
SELECT count(*), sound('b_k'), sound('b_v') FROM b WHERE k IN (1, 2);
CLUSTER b USING b_v;
SELECT v FROM b WHERE ctid = '(0,1)';

-- Scans are counted, so that the index does not look unused.
SELECT pg_stat_force_next_flush();
SELECT idx_scan > 0 AS counted FROM pg_stat_user_indexes WHERE indexrelid = 'b_k'::regclass;

-- Splits under a scrolling cursor
TRUNCATE b;
INSERT INTO b SELECT 0, g FROM generate_series(1, 1000) g;
BEGIN;
DECLARE c SCROLL CURSOR FOR SELECT v FROM b WHERE k = 0;
MOVE 400 c;
INSERT INTO b SELECT g % 2 * g, g FROM generate_series(1001, 10000) g;
MOVE ALL c;
\echo :ROW_COUNT
MOVE BACKWARD ALL c;
\echo :ROW_COUNT
COMMIT;

-- Null probes
CREATE TABLE n (k text);
CREATE INDEX ON n USING fastbtree (k);
INSERT INTO n VALUES ('a'), (NULL), ('b');
SELECT (SELECT count(*) FROM n WHERE k = ANY (ARRAY['a', NULL, 'a'])) AS listed,
       (SELECT count(*) FROM n WHERE k IS NULL) AS is_null,
       (SELECT count(*) FROM n) AS no_key;

-- Partitions
DROP TABLE child;
CREATE TABLE low PARTITION OF parent FOR VALUES FROM (0) TO (1000);
CREATE INDEX parent_k ON parent USING fastbtree (k);
CREATE TABLE high AS SELECT 1000 k;
ALTER TABLE parent ATTACH PARTITION high FOR VALUES FROM (1000) TO (2000);
SELECT rise('batch_entries', 'INSERT INTO parent SELECT generate_series(1, 1999)') > 1900 AS batched;
SELECT count(*), sound('low_k_idx'), sound('high_k_idx') FROM parent WHERE k > 0;
REINDEX INDEX parent_k;
SELECT count(*) FROM parent WHERE k IN (5, 1000);
SELECT fastbtree_verify('parent_k');

-- Cancellation
CREATE TABLE endless (k int8);
CREATE INDEX ON endless USING fastbtree (k);
SET statement_timeout = '50ms';
INSERT INTO endless SELECT generate_series(1, 10000000000);
RESET statement_timeout;
INSERT INTO endless VALUES (1);
SELECT count(*), sound('endless_k_idx') FROM endless WHERE k = 1;

DROP SCHEMA btree_test CASCADE;
