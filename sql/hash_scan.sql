--
-- Lookups give what a sequential scan gives.
--
\i sql/hash_helpers.psql

CREATE TABLE t (k int8, v int) WITH (autovacuum_enabled = off);
CREATE INDEX i ON t USING fasthash (k);
SELECT pg_temp.agreed('SELECT * FROM t WHERE k = 1');

-- These keys share one page.  Finding each shows that the search reads every
-- position, and assert builds hold the vector search equal to the plain one.
INSERT INTO t SELECT g, g FROM generate_series(1, 380) g;
SELECT buckets FROM fasthash_stats('i');
SELECT pg_temp.agreed('SELECT * FROM t WHERE k = ANY (ARRAY(SELECT generate_series(-50, 450)))');

INSERT INTO t SELECT g % 5000, g FROM generate_series(381, 20000) g;
INSERT INTO t SELECT -1, g FROM generate_series(1, 3000) g;
INSERT INTO t VALUES (NULL, 1), (NULL, 2);
ANALYZE t;
SELECT pg_temp.agreed('SELECT * FROM t WHERE k = 4321');
SELECT pg_temp.agreed('SELECT * FROM t WHERE k = -1');
SELECT pg_temp.agreed('SELECT * FROM t WHERE k = 999999');

-- Arrays: repeats, nulls, more than one dimension, more than one array.
SELECT pg_temp.agreed($$SELECT * FROM t WHERE k = ANY ('{7,NULL,7,-1,8,999999}')$$);
SELECT pg_temp.agreed($$SELECT * FROM t WHERE k = ANY ('{{1,2},{3,4}}'::int2[])$$);
SELECT pg_temp.agreed($$SELECT * FROM t WHERE k IN (1, 2, 3) AND k IN (2, 3, 4)$$);
SELECT pg_temp.agreed($$SELECT * FROM t WHERE k IN (1, 2, 3) AND k = (SELECT 2)$$);
SELECT pg_temp.agreed($$SELECT * FROM t WHERE k IN (1, 2) AND k = (SELECT 3)$$);

-- Nulls.
SELECT pg_temp.agreed('SELECT * FROM t WHERE k IS NULL');
SELECT pg_temp.agreed('SELECT * FROM t WHERE k IS NOT NULL');
SET enable_seqscan = off;
SET enable_bitmapscan = off;
SELECT count(*) FROM t;
SELECT count(*) FROM t WHERE k = (SELECT NULL::int8);
SELECT count(*) FROM t WHERE k = ANY ((SELECT NULL::int8[])::int8[]);
SELECT count(*) FROM t WHERE k = ANY ((SELECT '{}'::int8[])::int8[]);

-- Rescans, some of them left unfinished.
SELECT p, (SELECT count(*) FROM t WHERE k = p) AS "all",
       (SELECT count(*) FROM (SELECT FROM t WHERE k = p LIMIT 2) s) AS "some"
FROM (VALUES (-1), (NULL), (5), (-1), (999999), (6)) v(p);

-- Keys with one hash are told apart.
CREATE TABLE twins AS
SELECT min(g) AS a, max(g) AS b FROM generate_series(100001, 400000) g
GROUP BY fasthash_int4_extended(g, 1)::bit(32) HAVING count(*) > 1 ORDER BY 1 LIMIT 1;
INSERT INTO t SELECT a, 1 FROM twins UNION ALL SELECT b, 2 FROM twins;
SELECT pg_temp.agreed('SELECT * FROM t WHERE k = (SELECT a FROM twins)');
SELECT a AS twin FROM twins \gset
SELECT pg_temp.figure('Rows Removed by Index Recheck', 'SELECT * FROM t WHERE k = ' || :twin);

-- Backward, a scan retraces its steps: across keys, and across posting leaves.
EXPLAIN (COSTS OFF) DECLARE c SCROLL CURSOR FOR SELECT ctid FROM t WHERE k IN (-1, 1, 2);
DO $$
DECLARE
    c SCROLL CURSOR FOR SELECT ctid FROM t WHERE k IN (-1, 1, 2);
    forward tid[];
    tid tid;
    place int := 0;
    stride int;
BEGIN
    OPEN c;
    LOOP
        FETCH c INTO tid;
        EXIT WHEN NOT FOUND;
        forward := forward || tid;
    END LOOP;
    ASSERT cardinality(forward) = 3008;

    FOR place IN REVERSE 3008 .. 1 LOOP
        FETCH PRIOR FROM c INTO tid;
        ASSERT tid = forward[place];
    END LOOP;
    FETCH PRIOR FROM c INTO tid;
    ASSERT NOT FOUND;

    FOR turn IN 1 .. 4500 LOOP
        stride := CASE WHEN turn % 3 = 0 THEN -2 ELSE 2 END;
        place := place + stride;
        FETCH RELATIVE stride FROM c INTO tid;
        ASSERT tid = forward[place];
    END LOOP;
END $$;

-- Splits, and its key's move to a posting tree, do not disturb a cursor.
CREATE TABLE s AS SELECT 0 AS k, g AS v FROM generate_series(1, 300) g;
CREATE INDEX ON s USING fasthash (k);
BEGIN;
DECLARE c SCROLL CURSOR FOR SELECT v FROM s WHERE k = 0;
MOVE 100 c;
SELECT pg_temp.mark();
INSERT INTO s SELECT g % 2 * g, g FROM generate_series(1, 20000) g;
SELECT pg_temp.rise('splits') > 10 AS split, pg_temp.rise('postings_created') AS posted;
MOVE ALL c;
SELECT :ROW_COUNT AS ahead;
MOVE BACKWARD ALL c;
SELECT :ROW_COUNT AS behind;
COMMIT;

-- Scans show in the statistics.
SELECT pg_stat_force_next_flush();
SELECT idx_scan AS before FROM pg_stat_user_indexes WHERE indexrelid = 'i'::regclass \gset
SELECT count(*) FROM t WHERE k = 5;
SELECT pg_stat_force_next_flush();
SELECT idx_scan - :before AS scans FROM pg_stat_user_indexes WHERE indexrelid = 'i'::regclass;

-- The planner takes it over hash and btree for equality, and for that alone.
RESET enable_seqscan;
RESET enable_bitmapscan;
CREATE TABLE p AS SELECT g AS k, g AS v FROM generate_series(1, 10000) g;
CREATE INDEX older_btree ON p USING btree (k);
CREATE INDEX older_hash ON p USING hash (k);
CREATE INDEX ours ON p USING fasthash (k);
CREATE INDEX newer_btree ON p USING btree (k);
CREATE INDEX newer_hash ON p USING hash (k);
ANALYZE p;
EXPLAIN (COSTS OFF) SELECT * FROM p WHERE k = 5;
DROP INDEX older_btree, newer_btree;
EXPLAIN (COSTS OFF) SELECT * FROM p WHERE k < 5;
EXPLAIN (COSTS OFF) SELECT * FROM p WHERE k IS NOT NULL LIMIT 1;

DROP TABLE t, twins, s, p;
