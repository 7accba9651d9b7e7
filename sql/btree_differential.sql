-- The same rows give the same entries as in btree, however they get there.
\set ECHO none
\i sql/btree_setup.psql
\set ECHO all

SET enable_seqscan = off;
SET enable_sort = off;

/*
 * Load a btree, and a fastbtree both row by row and in batches.  The columns
 * are expressions of n, which in turn is one of g, the row's number.  Key and
 * TID together decide an entry's place, so the TIDs in index order must agree.
 * Row by row the size is btree's, and in batches it is at most a little more.
 */
CREATE FUNCTION compare(n text, columns text, keys text, options text DEFAULT '',
                        kind text DEFAULT '', nrows int DEFAULT 3000,
                        OUT same_order boolean, OUT good_size boolean,
                        OUT sound boolean, OUT row_hits text, OUT batch_hits text)
LANGUAGE plpgsql AS $$
DECLARE
    source text := format('SELECT %s FROM generate_series(1, %s) g, LATERAL (SELECT (%s)::int8 n) s',
                          columns, nrows, n);
    round record;
    tids tid[];
    model_tids tid[];
    model_size bigint;
    share text;
BEGIN
    same_order := true; good_size := true; sound := true;
    FOR round IN VALUES ('btree', '0'), ('fastbtree', '0'), ('fastbtree', '1MB') LOOP
        PERFORM set_config('fasthash.batch_memory', round.column2, true);
        EXECUTE format('CREATE TABLE t AS %s WITH NO DATA', source);
        EXECUTE format('CREATE %s INDEX i ON t USING %s (%s) %s',
                       kind, round.column1, keys, options);
        share := (ARRAY['few', 'some', 'most'])
            [1 + width_bucket(hits('INSERT INTO t ' || source)::float8 / nrows, '{0.15, 0.85}'::float8[])];

        -- With sorts disabled, only the index can give this order.
        EXECUTE format('SELECT array(SELECT ctid FROM t ORDER BY %s)', keys) INTO tids;
        ASSERT plan('SELECT ctid FROM t ORDER BY ' || keys) ~ '^Index Scan using i ';
        ASSERT cardinality(tids) = nrows;

        IF round.column1 = 'btree' THEN
            model_tids := tids;
            model_size := pg_relation_size('i');
        ELSE
            same_order := same_order AND tids = model_tids;
            good_size := good_size AND
                CASE round.column2 WHEN '0' THEN pg_relation_size('i') = model_size
                                   ELSE pg_relation_size('i') <= 1.1 * model_size + 16384 END;
            sound := sound AND sound('i');
            IF round.column2 = '0' THEN row_hits := share; ELSE batch_hits := share; END IF;
        END IF;
        DROP TABLE t;
    END LOOP;
END $$;

-- Orders of arrival
SELECT name, c.*
FROM (VALUES ('ascending', 'g'),
             ('nearly sorted', 'g + noise(g, 20)'),
             ('stragglers', 'CASE WHEN g % 50 = 0 THEN noise(g, g) ELSE g END'),
             ('each key often', 'g / 100'),
             ('one key', '7'),
             ('mid-tree run', 'CASE WHEN g <= 10 THEN 1e9 + g ELSE g END'),
             ('run before a long tail', 'CASE WHEN g <= 500 THEN 1e9 + g ELSE g END'),
             ('descending', '-g'),
             ('random', 'noise(g, 1000000)')) v(name, n),
     compare(n, 'n k', 'k', nrows => 10000) c;

-- Types, with values on both sides of zero and of each sign bit
SELECT name, c.*
FROM (VALUES ('int2', '(n * 20)::int2'),
             ('int4', '(n * 1400000)::int4'),
             ('int8', 'n * 6000000000000000'),
             ('oid', '((n + 1500) * 1400000)::oid'),
             ('date', $$date '2000-01-01' + n::int$$),
             ('time', $$time '12:00' + n * interval '20 s'$$),
             ('timestamp', $$timestamp '2000-01-01' + n * interval '1 h'$$),
             ('timestamptz', $$timestamptz '2000-01-01 Z' + n * interval '1 h'$$),
             ('uuid', $$(lpad(to_hex((n + 1500) * 21), 4, '0') || left(md5(g::text), 28))::uuid$$),
             ('macaddr', $$lpad(to_hex(n + 1500), 12, '0')::macaddr$$),
             ('float8', 'n / 3::float8'),
             ('numeric', 'n / 3.0'),
             ('name', $$to_char(n + 1500, '0000')::name$$),
             ('text', $$(to_char(n + 1500, '0000') || repeat('x', noise(g, 200))) COLLATE "C"$$),
             ('array', 'ARRAY[n / 10, n]')) v(name, k),
     compare('g - 1500 + noise(g, 10)', k || ' k', 'k') c;

-- Shapes of index
SELECT name, c.*
FROM (VALUES ('desc', '-n k', 'k DESC', '', ''),
             ('nulls last', 'CASE WHEN g < 2000 THEN n END k', 'k', '', ''),
             ('nulls first', 'CASE WHEN g > 1000 THEN n END k', 'k NULLS FIRST', '', ''),
             ('desc nulls last', 'CASE WHEN g < 2000 THEN -n END k', 'k DESC NULLS LAST', '', ''),
             ('two columns', 'n / 700 a, n::int4 b', 'a, b', '', ''),
             ('mixed columns', $$(n / 700)::text a, nullif(n / 9 % 3, 0)::int2 b, -n c$$,
              'a, c DESC, b', '', ''),
             ('include', 'n k, md5(g::text) v', 'k', 'INCLUDE (v)', ''),
             ('expression', 'n k', '(k * 2)', '', ''),
             ('no deduplication', 'n / 500 k', 'k', 'WITH (deduplicate_items = off)', ''),
             ('fillfactor', 'n k', 'k', 'WITH (fillfactor = 30)', ''),
             ('unique', 'n * 10000 + g k', 'k', '', 'UNIQUE'),
             ('unique with nulls', 'CASE WHEN g % 100 > 0 THEN g END k', 'k NULLS FIRST', '', 'UNIQUE'),
             ('three levels', $$to_char(g, '0000') || (SELECT string_agg(md5(g || '.' || j), '') FROM generate_series(1, 12) j) k$$,
              'k', '', '')) v(name, columns, keys, options, kind),
     compare('g + noise(g, 10)', columns, keys, options, kind) c;

-- Updates that leave the key alone bloat the index no more than a btree.
CREATE TEMP TABLE churn (k int, other int);
CREATE INDEX churn_btree ON churn (k);
CREATE INDEX churn_fast ON churn USING fastbtree (k);
CREATE INDEX ON churn (other);
SET fasthash.batch_memory = 0;
INSERT INTO churn SELECT g, 0 FROM generate_series(1, 3000) g;
RESET fasthash.batch_memory;
\set ECHO none
SELECT 'UPDATE churn SET other = other + 1' FROM generate_series(1, 8) \gexec
\set ECHO all
SELECT pg_relation_size('churn_fast') <= 1.15 * pg_relation_size('churn_btree') AS same_size,
       entries < 9 * 3000 AS old_versions_deleted, sound('churn_fast')
FROM fastbtree_stats('churn_fast');

DROP SCHEMA btree_test CASCADE;
