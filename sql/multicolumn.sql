--
-- fasthash indexes of several columns.
--
\set ECHO none
\i sql/unique_setup.psql
\set ECHO all

-- Enough rows for many buckets, with nulls and one much repeated key.
CREATE TABLE t (id serial, a int, b text, c int8) WITH (autovacuum_enabled = off);
CREATE INDEX t_abc ON t USING fasthash (a, b, c);
INSERT INTO t (a, b, c)
SELECT nullif(g % 50, 49), nullif(g % 37, 36), nullif(g % 3, 2) FROM generate_series(1, 5000) g;
INSERT INTO t (a, b, c) SELECT 1, '1', 1 FROM generate_series(1, 4200);
ANALYZE t;
SELECT buckets > 4 AS many_buckets, posting_pages > 0 AS posted FROM fasthash_stats('t_abc');

-- Return the rows that a condition selects, by one kind of scan if possible.
CREATE FUNCTION ids(scan text, condition text, OUT ids int[], OUT indexed boolean)
LANGUAGE plpgsql SET enable_seqscan = off SET enable_indexscan = off SET enable_bitmapscan = off AS $$
DECLARE
    query text := 'SELECT array_agg(id ORDER BY id) FROM t WHERE ' || condition;
BEGIN
    PERFORM set_config('enable_' || scan, 'on', true);
    EXECUTE query INTO ids;
    indexed := plan(query)::text LIKE '%t_abc%';
END $$;

-- The planner chooses the index only for whole keys.  If forced to use it for
-- less, it still gets the rows of a sequential scan.
SELECT condition, cardinality(s.ids) AS rows,
       plan('SELECT * FROM t WHERE ' || condition)::text LIKE '%t_abc%' AS chosen,
       i.indexed AND m.indexed AS forced,
       i.ids IS NOT DISTINCT FROM s.ids AND m.ids IS NOT DISTINCT FROM s.ids AS same
FROM unnest(ARRAY[$$a = 3 AND b = '3' AND c = 0$$,
                  $$c = 0::int2 AND b = '3' AND a = 3::int8$$,
                  $$a IN (3, 4, 3) AND b IN ('3', '4', NULL) AND c IN (0, 1)$$,
                  $$a IN (3, 4) AND a IN (4, 5) AND b = '4' AND c = 1$$,
                  $$a = 3 AND b = (SELECT NULL::text) AND c = 0$$,
                  $$a = 1$$,
                  $$a IN (2, 3)$$,
                  $$a = 3 AND b = '3'$$,
                  $$a = 3 AND c = 0$$,
                  $$a = 3 AND b IS NULL AND c IS NULL$$,
                  $$a IS NULL AND b = '3' AND c = 0$$]) condition,
     ids('seqscan', condition) s, ids('indexscan', condition) i, ids('bitmapscan', condition) m;

-- Without its first column, the index cannot be used at all.
SELECT indexed FROM ids('indexscan', $$b = '3' AND c = 0$$);
SELECT plan('SELECT * FROM t WHERE a = 3 LIMIT 1')::text LIKE '%t_abc%' AS chosen_under_limit;

-- Arrays with more combinations than work_mem holds.
SET work_mem = '64kB';
SELECT cardinality(s.ids) AS rows, i.indexed, i.ids = s.ids AS same
FROM (VALUES ('a = ANY (ARRAY(SELECT generate_series(10, 300))) AND '
              'b = ANY (ARRAY(SELECT generate_series(10, 300)::text)) AND c = 0')) v(condition),
     ids('seqscan', condition) s, ids('indexscan', condition) i;
RESET work_mem;

-- A scan for part of the key scrolls both ways, while buckets split under it.
CREATE FUNCTION fetch_ids(rows refcursor, forward boolean, wanted int) RETURNS int[]
LANGUAGE plpgsql AS $$
DECLARE
    id int;
    ids int[] := '{}';
BEGIN
    FOR i IN 1..wanted LOOP
        IF forward THEN
            FETCH NEXT FROM rows INTO id;
        ELSE
            FETCH PRIOR FROM rows INTO id;
        END IF;
        EXIT WHEN NOT FOUND;
        ids := CASE WHEN forward THEN ids || id ELSE id || ids END;
    END LOOP;
    RETURN ids;
END $$;
BEGIN;
SELECT ids AS expected FROM ids('seqscan', 'a = 1') \gset
SET LOCAL enable_seqscan = off;
SET LOCAL enable_bitmapscan = off;
EXPLAIN (COSTS OFF) DECLARE c SCROLL CURSOR FOR SELECT id FROM t WHERE a = 1;
DECLARE c SCROLL CURSOR FOR SELECT id FROM t WHERE a = 1;
SELECT fetch_ids('c', true, 600) AS head \gset
SELECT rise('splits', 'INSERT INTO t (a, b, c) SELECT g % 2, g, g FROM generate_series(1, 5000) g') > 0 AS split;
SELECT :'head' || fetch_ids('c', true, 10000) AS forward \gset
SELECT fetch_ids('c', false, 600) AS tail \gset
SELECT rise('splits', 'INSERT INTO t (a, b, c) SELECT g % 2, g, -g FROM generate_series(1, 5000) g') > 0 AS split;
SELECT ARRAY(SELECT unnest(:'forward'::int[]) ORDER BY 1) = :'expected' AS forward_complete,
       fetch_ids('c', false, 10000) || :'tail' = :'forward' AS backward_same;
COMMIT;
SELECT fasthash_verify('t_abc', true);

DROP SCHEMA unique_test CASCADE;
