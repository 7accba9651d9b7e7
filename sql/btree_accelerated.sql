-- fasthash.accelerate_btree: which indexes it takes, and when it lets go of them.
\set ECHO none
\i sql/btree_setup.psql
\set ECHO all

CREATE FUNCTION taken(statement text) RETURNS bigint LANGUAGE sql AS
    $$ SELECT rise('accelerated_entries', statement) $$;
CREATE VIEW load AS SELECT g * 7919 % 1009 AS k FROM generate_series(1, 116) g;
\getenv builddir PG_ABS_BUILDDIR
\set file :builddir '/results/btree_accelerated.data'
COPY (TABLE load) TO :'file';
SELECT format('FROM %L', :'file') AS from_file \gset

-- It is off at first, and not everybody's to turn on.
CREATE TABLE t (k int);
CREATE INDEX i ON t (k);
SELECT taken('INSERT INTO t TABLE load');
CREATE ROLE regress_loader;
SET ROLE regress_loader;
SET fasthash.accelerate_btree = on;
RESET ROLE;
GRANT SET ON PARAMETER fasthash.accelerate_btree TO regress_loader;
SET ROLE regress_loader;
SET fasthash.accelerate_btree = on;
RESET ROLE;
DROP OWNED BY regress_loader;
DROP ROLE regress_loader;

-- Each statement's first 16 rows are core's.
SELECT taken('INSERT INTO t TABLE load') AS insert, taken('COPY t ' || :'from_file') AS copy,
       taken('UPDATE t SET k = -k - 1') AS update,
       taken('MERGE INTO t USING load ON t.k = load.k WHEN NOT MATCHED THEN INSERT VALUES (load.k)') AS merge,
       taken('INSERT INTO t SELECT * FROM load LIMIT 16') AS small;

-- The offer outlasts the setting, to no effect; and the setting can change
-- while entries are pending.
SET fasthash.accelerate_btree = off;
SELECT taken('INSERT INTO t TABLE load');
SET fasthash.accelerate_btree = on;
TRUNCATE t;
SELECT taken($$INSERT INTO t SELECT noise(g, 1000) FROM generate_series(1, 3000) g
               WHERE set_config('fasthash.accelerate_btree', (g / 500 % 2 = 0)::text, false) <> ''$$);
SELECT count(*), bt_index_parent_check('i', true, true) FROM t WHERE k >= 0;

-- A scan by the statement itself cannot see its rows, and so leaves the batch alone.
TRUNCATE t;
SET enable_seqscan = off;
SELECT rise('batch_flushes', 'INSERT INTO t SELECT g FROM generate_series(1, 100) g
                              WHERE g <> 50 OR (SELECT count(*) FROM t WHERE k = g) = 0') AS flushes;
RESET enable_seqscan;

-- The relcache is reset in mid-statement, with entries pending and without.
CREATE FUNCTION reset_caches(g int) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    UPDATE pg_class SET reltuples = g WHERE oid IN ('t'::regclass, 'i'::regclass);
    CREATE PUBLICATION regress_everything FOR ALL TABLES;
    DROP PUBLICATION regress_everything;
    RETURN true;
END $$;
TRUNCATE t;
SET client_min_messages = error;
SELECT taken('INSERT INTO t SELECT noise(g, 1000) FROM generate_series(1, 3000) g WHERE g % 700 <> 9 OR reset_caches(g)');
SET client_min_messages = warning;
SELECT count(*), bt_index_parent_check('i', true, true) FROM t WHERE k >= 0;

-- Only a server built with assertions can discard its caches all the time.
TRUNCATE t;
BEGIN;
SELECT FROM pg_settings, set_config(name, max_val::int::boolean::int::text, true)
WHERE name = 'debug_discard_caches';
INSERT INTO t TABLE load;
COPY t FROM :'file';
COMMIT;
SELECT count(*), bt_index_parent_check('i', true, true) FROM t WHERE k >= 0;

-- A file can be emptied without our being told, so no leaf is remembered.  A
-- unique index shows that, as its rows go through the cache.
BEGIN;
CREATE TABLE fresh (k int PRIMARY KEY);
SELECT hits('INSERT INTO fresh SELECT generate_series(1, 5000)') > 4900 AS cached;
TRUNCATE fresh;
INSERT INTO fresh SELECT generate_series(5001, 5100);
SELECT count(*), bt_index_parent_check('fresh_pkey', true, true) FROM fresh WHERE k > 0;
COMMIT;
CREATE TEMP TABLE scratch (k int PRIMARY KEY) ON COMMIT DELETE ROWS;
INSERT INTO scratch SELECT generate_series(1, 5000);
BEGIN;
INSERT INTO scratch SELECT generate_series(5001, 5100);
SELECT count(*), bt_index_parent_check('scratch_pkey', true, true) FROM scratch WHERE k > 0;
COMMIT;
DROP TABLE scratch;

-- Catalogs and TOAST tables are left alone.
BEGIN;
SELECT taken($$INSERT INTO pg_description SELECT g, 0, 0, '' FROM generate_series(1, 116) g$$);
ROLLBACK;
CREATE TABLE toasted (v text);
ALTER TABLE toasted ALTER v SET STORAGE EXTERNAL;
SELECT taken($$INSERT INTO toasted SELECT repeat('x', 5000) FROM load$$);

-- Partitions are taken at any depth, and only those with rows stay locked.
CREATE TABLE parent (k int) PARTITION BY RANGE (k);
CREATE TABLE middle PARTITION OF parent FOR VALUES FROM (0) TO (5000) PARTITION BY RANGE (k);
CREATE TABLE leaf PARTITION OF middle FOR VALUES FROM (0) TO (2000);
CREATE TABLE idle PARTITION OF middle FOR VALUES FROM (2000) TO (5000);
CREATE INDEX ON parent (k);
BEGIN;
SELECT taken('COPY parent ' || :'from_file') AS copy;
REINDEX TABLE leaf;
SELECT taken('INSERT INTO parent TABLE load') AS insert;
REINDEX TABLE leaf;
SELECT taken('COPY parent ' || :'from_file') AS copy_again;
SELECT count(*) AS idle_locks FROM pg_locks WHERE relation::regclass::text LIKE 'idle%';
COMMIT;

-- A message says why an index is not batched.
CREATE TABLE refused (k int PRIMARY KEY, a int[], e int, EXCLUDE (e WITH =));
CREATE INDEX ON refused (a);
SET client_min_messages = debug1;
INSERT INTO refused SELECT k, ARRAY[k], k FROM load;
SET fasthash.batch_memory = 0;
INSERT INTO leaf SELECT * FROM load LIMIT 20;
SET client_min_messages = warning;

DROP SCHEMA btree_test CASCADE;
