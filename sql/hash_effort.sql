--
-- Work stays in proportion to what a statement asks for.
--
\i sql/hash_helpers.psql
SET enable_seqscan = off;
SET enable_bitmapscan = off;

-- A lookup behind many dead entries passes over whole leaves under one lock.
-- Rows of a temporary table are dead whatever other sessions do.
CREATE TEMP TABLE queue AS SELECT 0 AS state, g AS id FROM generate_series(1, 100010) g;
CREATE INDEX queue_state ON queue USING fasthash (state);
DELETE FROM queue WHERE state = 0 AND id <= 100000 AND id <> 70000;
SELECT count(*) FROM queue WHERE state = 0;
SELECT posting_pages FROM fasthash_stats('queue_state');
SELECT pg_temp.mark();
SELECT count(*), pg_temp.rise('lookups') AS lookups,
       pg_temp.rise('lookup_pages') - pg_temp.rise('lookups') * pg_temp.has_buffer('queue_state')::int AS pages,
       pg_temp.rise('entries_skipped') AS skipped
FROM queue WHERE state = 0;
BEGIN;
DECLARE c SCROLL CURSOR FOR SELECT id FROM queue WHERE state = 0;
MOVE ALL c;
FETCH BACKWARD ALL c;
COMMIT;

-- After a change of fillfactor, the index catches up as rows arrive.
CREATE TABLE t AS SELECT generate_series(1, 100000) AS k;
CREATE INDEX i ON t USING fasthash (k);
ALTER INDEX i SET (fillfactor = 50);
SELECT pg_temp.mark();
INSERT INTO t SELECT generate_series(1, 200);
SELECT pg_temp.rise('batch_flushes') AS flushes, pg_temp.rise('splits') BETWEEN 1 AND 18 AS few_splits;
INSERT INTO t SELECT generate_series(100001, 150000);
SELECT buckets >= counted_entries / (ln(2) * 400) AS caught_up FROM fasthash_stats('i');
DROP TABLE t;

-- A rebuild at commit, which has no snapshot, runs none of an index's expressions.
CREATE FUNCTION pg_temp.one() RETURNS int LANGUAGE plpgsql IMMUTABLE AS 'BEGIN RETURN (SELECT count(*)); END';
CREATE TEMP TABLE t (k text, n int) ON COMMIT DELETE ROWS;
CREATE UNIQUE INDEX i ON t USING fasthash (k) WHERE n > bit_length('a');
CREATE UNIQUE INDEX ON t USING fasthash ((n + pg_temp.one()));
CREATE UNIQUE INDEX ON t USING fastbtree (k) WHERE n > bit_length('a');
CREATE UNIQUE INDEX ON t USING fastbtree ((n + pg_temp.one()));
BEGIN;
INSERT INTO t SELECT g, g FROM generate_series(1, 1000) g;
ANALYZE t;
COMMIT;
SELECT entries FROM fasthash_stats('i');
INSERT INTO t VALUES ('a', 10), ('a', 11);

-- A page with lists takes single rows as any other does, and is packed again only now and then.
CREATE TABLE repeats (k int);
CREATE INDEX ON repeats USING fasthash (k);
SET fasthash.batch_memory = 0;
DO $$
DECLARE
    plan json;
BEGIN
    EXECUTE 'EXPLAIN (ANALYZE, WAL, FORMAT JSON) INSERT INTO repeats SELECT g % 50 FROM generate_series(1, 5000) g' INTO plan;
    ASSERT (plan #>> '{0, Plan, WAL Records}')::int BETWEEN 10000 AND 10500, 'not two records a row';
END $$;
DROP TABLE repeats;
