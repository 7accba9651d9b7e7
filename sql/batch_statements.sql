--
-- Which statements batch their index entries, and in how much memory.
--
-- The first 16 rows for an index are written at once, so 116 rows batch 100
-- entries for each of the two indexes.
--
\set ECHO none
\i sql/batch_setup.psql
\set ECHO all

-- Short statements pay nothing.
INSERT INTO t VALUES (0, 0);
INSERT INTO t SELECT g, g FROM generate_series(1, 16) g;
DO $$ BEGIN FOR i IN 1..50 LOOP INSERT INTO t VALUES (i, i); END LOOP; END $$;
SELECT batched();
TRUNCATE t;

-- Each kind of long statement batches.
INSERT INTO t SELECT g, g FROM generate_series(1, 116) g;
SELECT batched();
UPDATE t SET h = h + 1000, b = b + 1000;
SELECT batched();
MERGE INTO t USING generate_series(1059, 1174) g ON h = g
WHEN MATCHED THEN UPDATE SET h = -g, b = -g
WHEN NOT MATCHED THEN INSERT VALUES (g, g);
SELECT batched();
SELECT 'INSERT INTO t VALUES ' || string_agg(format('(%s, %1$s)', g), ', ') AS statement
FROM generate_series(1, 116) g \gset
:statement;
SELECT batched();
PREPARE load(int) AS INSERT INTO t SELECT $1, $1 FROM generate_series(1, 116);
EXECUTE load(7);
SELECT batched();
DO $$ BEGIN INSERT INTO t SELECT 8, 8 FROM generate_series(1, 116); END $$;
SELECT batched();
\getenv builddir PG_ABS_BUILDDIR
\set file :builddir '/results/batch_statements.data'
COPY (SELECT g, g FROM generate_series(1, 116) g) TO :'file';
COPY t FROM :'file';
SELECT batched();
SELECT rows, hash_rows, btree_rows FROM audit;
TRUNCATE t;

-- Upserts batch, in any part of a statement, unless a row can be withdrawn
-- without our seeing it.
INSERT INTO t SELECT g, g FROM generate_series(1, 116) g ON CONFLICT DO NOTHING;
WITH w AS (INSERT INTO t SELECT g, g FROM generate_series(1, 116) g ON CONFLICT DO NOTHING)
INSERT INTO t SELECT g, g FROM generate_series(1, 116) g;
SELECT batched();
ALTER TABLE t ADD COLUMN r int4range, ADD EXCLUDE USING gist (r WITH &&);
INSERT INTO t SELECT g, g FROM generate_series(1, 116) g ON CONFLICT DO NOTHING;
WITH w AS (INSERT INTO t SELECT g, g FROM generate_series(1, 116) g ON CONFLICT DO NOTHING)
SELECT batched();
SELECT batched();

-- A scrollable cursor puts another node on top of the one that writes.  That
-- fails one of core's own assertions, where the server has them.
DO $$ DECLARE
    c refcursor;
    upsert text := 'INSERT INTO t SELECT g, g FROM generate_series(1, 116) g ON CONFLICT DO NOTHING RETURNING h';
BEGIN
    IF current_setting('debug_assertions') = 'on' THEN
        EXECUTE upsert;
    ELSE
        OPEN c SCROLL FOR EXECUTE upsert;
        MOVE LAST IN c;
    END IF;
END $$;
SELECT batched();
ALTER TABLE t DROP COLUMN r;

-- By default, an index in which other sessions look for uncommitted rows does
-- not batch.
CREATE TABLE constrained (a int, b int, c int, d int,
    EXCLUDE USING fasthash (c WITH =), EXCLUDE USING :btree (d WITH =));
CREATE UNIQUE INDEX ON constrained USING fasthash (a);
CREATE UNIQUE INDEX ON constrained USING :btree (b);
INSERT INTO constrained SELECT g, g, g, g FROM generate_series(1, 116) g;
SELECT batched();

SET fasthash.batch_memory = 0;
COPY t FROM :'file';
SELECT batched();
RESET fasthash.batch_memory;
TABLE audit;

-- Rows routed through a parent batch in each partition.
CREATE TABLE parent (h int, b int) PARTITION BY RANGE (h);
CREATE TABLE low PARTITION OF parent FOR VALUES FROM (MINVALUE) TO (59);
CREATE TABLE high PARTITION OF parent FOR VALUES FROM (59) TO (MAXVALUE);
CREATE INDEX ON parent USING fasthash (h);
CREATE INDEX ON parent USING :btree (b);
INSERT INTO parent SELECT g, g FROM generate_series(1, 116) g;
SELECT batched() = 4 * (58 - 16) AS by_insert;
UPDATE parent SET h = 117 - h, b = -b;
SELECT batched() = 4 * (58 - 16) AS by_moving_rows;
COPY parent FROM :'file';
SELECT batched() = 4 * (58 - 16) AS by_copy;
SELECT fasthash_verify('low_h_idx', true), :btree_verify('low_b_idx', true) AS low,
       fasthash_verify('high_h_idx', true), :btree_verify('high_b_idx', true) AS high;

-- One limit holds for all indexes together.  Reading the memory contexts is
-- not a query, so it leaves the batches as they are.
CREATE TABLE wide (k int, memory bigint);
\set ECHO none
SELECT format('CREATE INDEX ON wide USING %s (k)', method)
FROM unnest(ARRAY['fasthash', :'btree']) method, generate_series(1, 4) \gexec
\set ECHO all
CREATE VIEW watched_rows AS
SELECT g, CASE WHEN g % 500 = 0 THEN
           (SELECT (c).used_bytes FROM (SELECT pg_get_backend_memory_contexts() WHERE g > 0) s(c)
            WHERE (c).name = 'fasthash batches') END
FROM generate_series(1, 10000) g;
INSERT INTO wide TABLE watched_rows;
SELECT max(memory) > 400 * 1024 AS large FROM wide;
TRUNCATE wide;
SET fasthash.batch_memory = '64kB';
INSERT INTO wide TABLE watched_rows;
SELECT max(memory) BETWEEN 32 * 1024 AND 128 * 1024 AS bounded FROM wide;

-- An entry that is larger than the limit is written directly.
SET fasthash.batch_memory = '1kB';
CREATE TABLE long_keys (k text);
ALTER TABLE long_keys ALTER k SET STORAGE PLAIN;
CREATE INDEX long_keys_idx ON long_keys USING :btree (k);
SELECT batched() > 0 AS batched;
INSERT INTO long_keys SELECT g || repeat('x', g % 2 * 1500) FROM generate_series(1, 116) g;
SELECT batched(), :btree_verify('long_keys_idx', true) AS verified;
RESET fasthash.batch_memory;

-- An upsert through a partitioned table is batched if its btree is accelerated.
CREATE TABLE routed (k int, h int) PARTITION BY RANGE (k);
CREATE TABLE routed_low PARTITION OF routed FOR VALUES FROM (0) TO (1000);
CREATE TABLE routed_high PARTITION OF routed DEFAULT;
CREATE UNIQUE INDEX ON routed (k);
CREATE INDEX ON routed USING fasthash (h);
INSERT INTO routed SELECT g, 0 FROM generate_series(2, 2000, 2) g;
DO 'BEGIN PERFORM batched(); END';
INSERT INTO routed SELECT g, 1 FROM generate_series(1, 2000) g
ON CONFLICT (k) DO UPDATE SET h = 2;
SELECT (batched() > 0) = (:'btree' = 'btree') AS batched_if_accelerated;
SELECT h, count(*) FROM routed GROUP BY h ORDER BY h;
SELECT fasthash_verify('routed_low_h_idx', true) AS low, fasthash_verify('routed_high_h_idx', true) AS high,
       btree_verify('routed_low_k_idx', true) AS low, btree_verify('routed_high_k_idx', true) AS high;

DROP SCHEMA batch_test CASCADE;
