-- Sorted batches put the same entries into a filled btree as core does.
\set ECHO none
\i sql/btree_setup.psql
\set ECHO all

LOAD 'fasthash';
SET enable_seqscan = off;
SET enable_sort = off;

/*
 * Give an ordinary btree, an accelerated one and a fastbtree the same rows, in
 * statements that are dense, sparse and dense again for the index.  The columns
 * are expressions of n, a scattered number around zero, and g, the row's number.
 */
CREATE FUNCTION compare(columns text, keys text, options text DEFAULT '', kind text DEFAULT '',
                        OUT same_order boolean, OUT sound boolean, OUT merged boolean,
                        OUT good_size boolean)
LANGUAGE plpgsql AS $$
DECLARE
    source text := 'SELECT %s FROM generate_series(%s, %s) g, LATERAL (SELECT noise(g, 3000) - 1500::int8 n) s';
    round record;
    part int[];
    hits bigint;
    tids tid[];
    model_tids tid[];
    model_size bigint;
BEGIN
    same_order := true; sound := true; merged := true; good_size := true;
    PERFORM set_config('fasthash.batch_unique', 'on', true);
    FOR round IN VALUES ('btree', 'off'), ('btree', 'on'), ('fastbtree', 'off') LOOP
        PERFORM set_config('fasthash.accelerate_btree', round.column2, true);
        EXECUTE format('CREATE TEMP TABLE t AS ' || source, columns, 1, 0);
        EXECUTE format('CREATE %s INDEX i ON t USING %s (%s) %s', kind, round.column1, keys, options);
        hits := 0;
        FOREACH part SLICE 1 IN ARRAY '{{1, 1500}, {1501, 1540}, {1541, 4000}}'::int[] LOOP
            hits := hits + hits(format('INSERT INTO t ' || source, columns, part[1], part[2]));
        END LOOP;

        -- With sorts disabled, only the index can give this order.
        EXECUTE format('SELECT array(SELECT ctid FROM t ORDER BY %s)', keys) INTO tids;
        ASSERT plan('SELECT ctid FROM t ORDER BY ' || keys) ~ '^Index Scan using i ';
        ASSERT cardinality(tids) = 4000;

        IF model_tids IS NULL THEN
            ASSERT hits = 0;
            model_tids := tids;
            model_size := pg_relation_size('i');
        ELSE
            same_order := same_order AND tids = model_tids;
            merged := merged AND hits > 3900;
            good_size := good_size AND pg_relation_size('i') <= 1.15 * model_size + 16384;
            IF round.column1 = 'btree' THEN
                PERFORM bt_index_parent_check('i', true, true);
            ELSE
                sound := sound AND sound('i');
            END IF;
        END IF;
        DROP TABLE t;
    END LOOP;
END $$;

-- Types, with values on both sides of zero and of each sign bit
SELECT name, c.*
FROM (VALUES ('bool', 'n > 0'),
             ('int2', '(n * 20)::int2'),
             ('int4', '(n * 1400000)::int4'),
             ('int8', 'n * 6000000000000000'),
             ('int8, low half', 'n'),
             ('int8, outliers', 'CASE WHEN g % 500 = 0 THEN n << 50 ELSE n * 3000 + g END'),
             ('oid', '((n + 1500) * 1400000)::oid'),
             ('date', $$date '2000-01-01' + n::int$$),
             ('timestamptz', $$timestamptz '2000-01-01 Z' + n * interval '1 h'$$),
             ('interval', $$CASE g % 2 WHEN 0 THEN n * interval '1 day' ELSE n * interval '24 h' END$$),
             ('uuid', 'md5(g::text)::uuid'),
             ('uuid, last bytes', $$lpad(left(md5(g::text), 10), 32, 'f')::uuid$$),
             ('macaddr', $$lpad(to_hex((n + 1500) * 80000000000), 12, '0')::macaddr$$),
             ('inet', $$inet '128.0.0.0' + n * 1000$$),
             ('float8', $$CASE g % 50 WHEN 0 THEN 'NaN' WHEN 1 THEN '-0' WHEN 2 THEN 0 ELSE n / 3::float8 END$$),
             ('numeric', 'round(n / 4.0, 2 + g % 3)'),
             ('name', 'md5(n::text)::name'),
             ('bytea', $$decode(left(md5(n::text), g % 6 * 2), 'hex')$$),
             ('text', $$(md5(n::text) || repeat('x', noise(g, 200))) COLLATE "C"$$),
             ('text, one prefix', $$('https://example.com/' || n) COLLATE "C"$$),
             ('text, compressed', $$n % 40 || repeat('x', 600 + n::int % 2)$$),
             ('bpchar', $$(n || repeat(' ', abs(n)::int % 3))::bpchar$$)) v(name, k),
     compare(k || ' k', 'k') c;

-- Shapes of index
SELECT name, c.*
FROM (VALUES ('desc', 'n k', 'k DESC', '', ''),
             ('desc text', 'md5(n::text) COLLATE "C" k', 'k DESC', '', ''),
             ('nulls last', 'CASE g % 5 WHEN 0 THEN NULL WHEN 1 THEN 2147483647 ELSE n::int END k', 'k', '', ''),
             ('nulls first', 'CASE g % 5 WHEN 0 THEN NULL WHEN 1 THEN -2147483648 ELSE n::int END k',
              'k NULLS FIRST', '', ''),
             ('desc nulls last', 'nullif(n % 9, 0)::text k', 'k DESC NULLS LAST', '', ''),
             ('two columns', 'g % 3 a, n::int2 b', 'a, b DESC', '', ''),
             ('null beside the highest value', 'CASE g % 2 WHEN 0 THEN 2147483647 END a, n b', 'a, b', '', ''),
             ('more columns than words', 'md5((g % 2)::text)::uuid a, g % 3 b, md5((g % 5)::text)::uuid c, n d',
              'a, b, c, d', '', ''),
             ('number, then text', 'g % 3 a, md5(n::text) COLLATE "C" b, g c', 'a, b, c DESC', '', ''),
             ('include', 'n k, md5(g::text) v', 'k', 'INCLUDE (v)', ''),
             ('expression', 'n k', '(k * 2)', '', ''),
             ('three keys', 'g % 3 k', 'k', '', ''),
             ('three keys, no deduplication', 'g % 3 k', 'k', 'WITH (deduplicate_items = off)', ''),
             ('unique', 'n * 10000 + g k', 'k', '', 'UNIQUE'),
             ('unique with nulls', 'CASE WHEN g % 4 > 0 THEN n * 10000 + g END k', 'k', '', 'UNIQUE'),
             ('unique, nulls not distinct', 'nullif(g % 4, 0) a, g / 4 * 7919 % 10007 b', 'a, b',
              'NULLS NOT DISTINCT', 'UNIQUE'),
             ('four levels', $$(SELECT string_agg(md5(g || '.' || j), '') FROM generate_series(1, 1 + g % 24) j) COLLATE "C" k$$,
              'k', '', '')) v(name, columns, keys, options, kind),
     compare(columns, keys, options, kind) c;

SET fasthash.accelerate_btree = on;

CREATE FUNCTION wal(statement text) RETURNS numeric LANGUAGE plpgsql AS $$
DECLARE
    result json;
BEGIN
    EXECUTE 'EXPLAIN (ANALYZE, WAL, FORMAT JSON) ' || statement INTO result;
    RETURN result -> 0 -> 'Plan' ->> 'WAL Bytes';
END $$;

-- A dense batch logs far less than core, and no batch logs more.  No page needs
-- an image, unless a checkpoint comes in between.
CHECKPOINT;
CREATE TABLE theirs (k int8);
CREATE TABLE ours (k int8);
INSERT INTO theirs SELECT noise(g, 1000000000) FROM generate_series(1, 30000) g;
INSERT INTO ours TABLE theirs;
CREATE INDEX ON theirs (k) WITH (fillfactor = 70);
CREATE INDEX ON ours (k) WITH (fillfactor = 70);
CREATE FUNCTION wal_ratio(first int, count int) RETURNS numeric LANGUAGE plpgsql AS $$
DECLARE
    rows text := format('SELECT noise(g, 1000000000) FROM generate_series(%s, %s) g', first, first + count - 1);
    ours numeric := wal('INSERT INTO ours ' || rows);
BEGIN
    PERFORM set_config('fasthash.accelerate_btree', 'off', true);
    ours := ours / wal('INSERT INTO theirs ' || rows);
    PERFORM set_config('fasthash.accelerate_btree', 'on', true);
    RETURN ours;
END $$;
SELECT wal_ratio(100000, 16) = 1 AS small_is_cores, wal_ratio(200000, 100) <= 1 AS sparse,
       wal_ratio(300000, 2000) <= 1 AS middling, wal_ratio(400000, 30000) < 0.75 AS dense;

-- Keys that grow at one end of their group leave full pages behind, as in core.
CREATE FUNCTION size_ratio(columns text, index text, statements int, rows int) RETURNS numeric
LANGUAGE plpgsql AS $$
DECLARE
    sizes numeric[];
    accelerate text;
BEGIN
    PERFORM set_config('fasthash.batch_unique', 'on', true);
    FOREACH accelerate IN ARRAY '{off, on}'::text[] LOOP
        PERFORM set_config('fasthash.accelerate_btree', accelerate, true);
        EXECUTE format('CREATE TEMP TABLE t AS SELECT %s FROM (SELECT 1 g, 1 s) s WHERE false', columns);
        EXECUTE index;
        FOR s IN 0..statements - 1 LOOP
            EXECUTE format('INSERT INTO t SELECT %s FROM generate_series($1 * $2, $1 * $2 + $2 - 1) g, (SELECT $1 s) s', columns)
                USING s, rows;
        END LOOP;
        PERFORM bt_index_parent_check('i', true);
        sizes := sizes || pg_relation_size('i')::numeric;
        DROP TABLE t;
    END LOOP;
    RETURN sizes[2] / sizes[1];
END $$;
SELECT name, size_ratio(columns, index, statements, rows) < 1.15 AS good_size
FROM (VALUES ('five keys', 'noise(g, 5) k', 'CREATE INDEX i ON t (k)', 100, 500),
             ('five keys, one load', 'noise(g, 5) k', 'CREATE INDEX i ON t (k)', 1, 50000),
             ('a hundred keys', 'noise(g, 100) k', 'CREATE INDEX i ON t (k)', 2, 60000),
             ('a sequence for each tenant', 's % 5 tenant, g', 'CREATE INDEX i ON t (tenant, g)', 300, 100),
             ('unique, mostly null', 'CASE g % 10 WHEN 0 THEN g * 7919 % 50021 END k', 'CREATE UNIQUE INDEX i ON t (k)', 1, 50000),
             ('twenty rows a key', 'noise(g, 2500)::int8 k', 'CREATE INDEX i ON t (k)', 2, 25000))
     v(name, columns, index, statements, rows);

-- Reused TIDs arrive out of order, and fall inside posting lists: core takes those.
CREATE TEMP TABLE reused (k int);
CREATE INDEX reused_k ON reused (k);
INSERT INTO reused SELECT noise(g, 200) FROM generate_series(1, 6000) g;
DELETE FROM reused WHERE (ctid::text::point)[1]::int % 3 = 0;
VACUUM (INDEX_CLEANUP ON) reused;
SELECT clashes BETWEEN 1000 AND 2000 AS those_in_old_pages
FROM rise('batch_clashes', 'INSERT INTO reused SELECT noise(-g, 200) FROM generate_series(1, 4000) g') clashes;
SELECT count(*), bt_index_parent_check('reused_k', true, true) FROM reused WHERE k >= 0;

-- A short row fits on a page that a long one has passed over.
CREATE TEMP TABLE mixed (k int, pad text);
ALTER TABLE mixed ALTER pad SET STORAGE PLAIN;
CREATE INDEX mixed_k ON mixed (k) WITH (deduplicate_items = off);
INSERT INTO mixed SELECT -1, repeat('x', 3000) FROM generate_series(1, 60);
VACUUM mixed;
INSERT INTO mixed SELECT noise(g, 3), repeat('x', 10 + g % 300 / 299 * 3000) FROM generate_series(1, 900) g;
SELECT count(*), bt_index_parent_check('mixed_k', true, true) FROM mixed WHERE k >= 0;

-- A full leaf first loses the entries that scans have found dead.
CREATE TEMP TABLE queue (k int);
CREATE INDEX queue_k ON queue (k);
INSERT INTO queue SELECT g * 2 FROM generate_series(1, 10000) g;
SELECT pg_relation_size('queue_k') AS before \gset
DELETE FROM queue;
SET enable_bitmapscan = off;
SELECT count(*) FROM queue WHERE k > 0;
INSERT INTO queue SELECT g * 7919 % 10000 * 2 + 1 FROM generate_series(1, 10000) g;
SELECT pg_relation_size('queue_k') = :before AS no_growth, bt_index_parent_check('queue_k', true, true);

DROP TABLE reused, mixed, queue;
DROP SCHEMA btree_test CASCADE;
