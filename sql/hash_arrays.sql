--
-- "= ANY" takes time in proportion to its arrays, and finds the right rows.
--
\i sql/hash_helpers.psql
SET jit = off;
SET enable_seqscan = off;

-- An equality that counts its calls, whoever makes them.
CREATE TEMP SEQUENCE calls;
CREATE FUNCTION counted_equal(a int, b int) RETURNS boolean LANGUAGE plpgsql IMMUTABLE STRICT
    AS 'BEGIN RETURN nextval(''calls'') > 0 AND a = b; END';
CREATE OPERATOR === (FUNCTION = counted_equal, LEFTARG = int, RIGHTARG = int);
CREATE OPERATOR CLASS counted_ops FOR TYPE int USING fasthash AS
    OPERATOR 3 ===, FUNCTION 1 fasthash_int4(int);
CREATE FUNCTION pg_temp.effort(query text, OUT rows bigint, OUT comparisons bigint)
LANGUAGE plpgsql AS $$
BEGIN
    comparisons := -nextval('calls') - 1;
    rows := pg_temp.figure('Actual Rows', query);
    comparisons := comparisons + nextval('calls');
END $$;

CREATE TABLE t (k int, v int, pad char(400) DEFAULT '') WITH (fillfactor = 10, autovacuum_enabled = off);
INSERT INTO t SELECT g, g FROM generate_series(1, 3000) g;
CREATE INDEX ON t USING fasthash (k counted_ops);
CREATE INDEX ON t (v);
SELECT ARRAY(SELECT generate_series(2, 3000, 2)) AS even \gset
SET plan_cache_mode = force_generic_plan;
PREPARE by_parameter(int[]) AS SELECT * FROM t WHERE k === ANY ($1);
CREATE TEMP VIEW efforts AS
SELECT way, rows, comparisons BETWEEN rows AND 7 * rows AS linear
FROM (VALUES ('constant', format('SELECT * FROM t WHERE k === ANY (%L)', :'even')),
             ('parameter', format('EXECUTE by_parameter(%L)', :'even')),
             ('subquery', 'SELECT * FROM t WHERE k === ANY (ARRAY(SELECT generate_series(2, 3000, 2)))'))
     v(way, query), pg_temp.effort(query);

SET enable_bitmapscan = off;
TABLE efforts;
RESET enable_bitmapscan;
SET enable_indexscan = off;
DISCARD PLANS;
TABLE efforts;

-- A bitmap that is lossy, and one that is shared with another index.
SET work_mem = '64kB';
SELECT pg_temp.figure('Lossy Heap Blocks', format('EXECUTE by_parameter(%L)', :'even')) > 0 AS lossy;
TABLE efforts;
SELECT rows, comparisons < 7 * rows AS linear
FROM pg_temp.effort('SELECT * FROM t WHERE k === ANY (ARRAY(SELECT generate_series(2, 3000, 2))) OR v < 100');
SELECT rows
FROM pg_temp.effort('SELECT * FROM t WHERE k === ANY ((SELECT NULL::int[])::int[]) OR v < 2900
                     OR k === ANY (ARRAY(SELECT generate_series(2991, 3010)))');
RESET work_mem;
RESET enable_indexscan;
DEALLOCATE by_parameter;
DROP TABLE t;
DROP OPERATOR FAMILY counted_ops USING fasthash;
DROP FUNCTION counted_equal CASCADE;

-- All keys of this class have one of 50 hashes, so every row must be told apart.
CREATE FUNCTION weak_hash(int8) RETURNS int LANGUAGE sql IMMUTABLE STRICT RETURN $1 % 50;
CREATE FUNCTION weak_hash(int4) RETURNS int LANGUAGE sql IMMUTABLE STRICT RETURN $1 % 50;
CREATE OPERATOR CLASS weak_ops FOR TYPE int8 USING fasthash AS
    OPERATOR 3 =, OPERATOR 3 = (int8, int4), FUNCTION 1 weak_hash(int8), FUNCTION 1 (int4, int4) weak_hash(int4);
CREATE TABLE t (k int8, s text, v int) WITH (fillfactor = 50, autovacuum_enabled = off);
INSERT INTO t SELECT nullif(g % 500, 0), 'Key' || g % 300, 0 FROM generate_series(1, 1500) g;
CREATE INDEX weak ON t USING fasthash (k weak_ops);
CREATE INDEX computed ON t USING fasthash (lower(s), (k % 2)) WHERE k > 10;
UPDATE t SET v = 1 WHERE k % 3 = 0;
DELETE FROM t WHERE k % 7 = 0;

-- Elements of another type, repeats and nulls; a second array; an expression.
SELECT pg_temp.mark();
SELECT pg_temp.agreed('SELECT * FROM t WHERE k = ANY (ARRAY(SELECT nullif(g / 2, 9) FROM generate_series(1, 140) g))');
SELECT pg_temp.rise('entries_marked') > 0 AS marked;
SELECT pg_temp.agreed('SELECT * FROM t WHERE k = ANY (ARRAY(SELECT generate_series(1, 70)))
                       AND k = ANY (ARRAY(SELECT generate_series(60, 400)::int8))');
SELECT pg_temp.agreed('SELECT * FROM t WHERE k = ANY (ARRAY(SELECT generate_series(1, 70))) AND k = (SELECT 101)');
SELECT pg_temp.agreed($$SELECT * FROM t WHERE lower(s) = ANY (ARRAY(SELECT 'key' || generate_series(1, 40)))
                        AND k % 2 = 1 AND k > 10$$);

-- Null tests beside a long array.
CREATE TABLE pairs AS SELECT g % 200 AS k, nullif(g % 3, 0) AS n FROM generate_series(1, 1200) g;
CREATE INDEX ON pairs USING fasthash ((k::int8) weak_ops, n);
SELECT test, pg_temp.agreed('SELECT * FROM pairs WHERE k::int8 = ANY (ARRAY(SELECT generate_series(1, 70)))
                             AND n ' || test)
FROM unnest('{IS NULL, = 1}'::text[]) test;
SELECT pg_temp.agreed('SELECT * FROM pairs WHERE k::int8 = ANY (ARRAY(SELECT generate_series(1, 70)))
                       AND n = ANY (''{1,2}'') AND k::int8 IS NOT NULL');
DROP TABLE pairs;

-- Each rescan has another array.
SELECT pg_temp.agreed('SELECT n, (SELECT sum(k) FROM t WHERE k = ANY (ARRAY(SELECT generate_series(n, 2 * n))))
                       FROM unnest(''{40,3,90,NULL,20}''::int[]) n');

-- A cursor keeps the rows of its snapshot.
SET enable_bitmapscan = off;
BEGIN;
DECLARE c CURSOR FOR SELECT k, v FROM t WHERE k = ANY (ARRAY(SELECT generate_series(1, 70)));
MOVE 10 c;
UPDATE t SET v = 2;
UPDATE t SET k = k + 50;
MOVE ALL c;
SELECT 10 + :ROW_COUNT AS rows;
ROLLBACK;
DROP TABLE t;
DROP OPERATOR FAMILY weak_ops USING fasthash;
DROP FUNCTION weak_hash(int8), weak_hash(int4);

-- A product takes several passes, and fetches only the rows that it returns.
CREATE TABLE t AS SELECT g % 1000 AS a, g / 20 AS b FROM generate_series(1, 20000) g;
CREATE INDEX ON t USING fasthash (a, b);
SET work_mem = '64kB';
\set product 'SELECT * FROM t WHERE a = ANY (ARRAY(SELECT generate_series(1, 200))) AND b = ANY (ARRAY(SELECT generate_series(1, 200)))'
SELECT pg_temp.agreed(:'product');
SELECT pg_temp.mark();
SELECT pg_temp.figure('Shared Hit Blocks', :'product') - pg_temp.rise('lookup_pages') <= 800 AS few_fetches,
       pg_temp.rise('lookups') BETWEEN 39990 AND 40000 AS one_lookup_each;
DROP TABLE t;

-- Here many combinations, in all passes, have one hash: mix(mix(seed ^ a) ^ b)
-- is the same wherever b is mix(seed ^ a).
CREATE FUNCTION pg_temp.stir(h bigint, shift int, factor bigint) RETURNS bigint
RETURN (h # (h >> shift))::numeric * factor % 4294967296;
CREATE OPERATOR CLASS own_ops FOR TYPE int USING fasthash AS OPERATOR 3 =, FUNCTION 1 int4up(int);
CREATE TABLE t AS
SELECT a, pg_temp.stir(pg_temp.stir(pg_temp.stir(a # 1, 16, 2246822507), 13, 3266489909), 16, 1)::bit(32)::int AS b
FROM generate_series(1, 200) a;
CREATE INDEX ON t USING fasthash (a own_ops, b own_ops);
SELECT b FROM t WHERE a = 2 \gset
SELECT pg_temp.figure('Rows Removed by Index Recheck', 'SELECT * FROM t WHERE a = 2 AND b = ' || :b) AS collisions;
SELECT format('SELECT a FROM t WHERE a = ANY (%L) AND b = ANY (%L)', array_agg(a), array_agg(b)) AS product
FROM t \gset
SELECT pg_temp.agreed(:'product');
BEGIN;
DECLARE c SCROLL CURSOR FOR :product;
MOVE ALL c;
SELECT :ROW_COUNT AS forward;
MOVE BACKWARD ALL c;
SELECT :ROW_COUNT AS backward;
COMMIT;

-- Ten billion combinations are not looked up to find 200 rows.
SELECT pg_temp.mark();
SELECT count(*), pg_temp.rise('lookups') AS lookups FROM t
WHERE a = ANY (ARRAY(SELECT generate_series(1, 100000))) AND b = ANY (ARRAY(SELECT generate_series(0, 99999)));
DROP TABLE t;
DROP OPERATOR FAMILY own_ops USING fasthash;
