-- A fasthash index gets the plans that suit it.
\set ECHO none
\i sql/btree_setup.psql
\set ECHO all
SET max_parallel_workers_per_gather = 0;

CREATE FUNCTION estimate(query text) RETURNS float8 LANGUAGE sql AS
    $$ SELECT substring(plan(query) FROM '\.\.([\d.]+)')::float8 $$;

-- The children of one parent lie together by "near", and apart by "far".
CREATE TABLE children WITH (autovacuum_enabled = off) AS
SELECT g / 20 AS near, noise(g % 5000, 1000000) AS far, repeat('x', 80) AS pad
FROM generate_series(1, 100000) g;
CREATE FUNCTION joins(method text, key text) RETURNS text LANGUAGE plpgsql SET random_page_cost = 5 AS $$
DECLARE
    result text;
BEGIN
    EXECUTE format('CREATE INDEX i ON children USING %s (%s); ANALYZE children', method, key);
    result := plan(format('SELECT count(pad) FROM generate_series(1, 500) g JOIN children ON %s = g * 6', key));
    DROP INDEX i;
    RETURN substring(result FROM 'Nested Loop|\w+ Join');
END $$;
SELECT key, joins('btree', key) AS btree, joins('fasthash', key) AS fasthash
FROM unnest(ARRAY['near', '(near + 1)', 'far']) key;

-- A boolean column is given by each way of testing it.
CREATE TABLE flags WITH (autovacuum_enabled = off) AS
SELECT g / 2 AS id, g % 2 = 0 AS flag, nullif(g % 2, 0) AS odd FROM generate_series(1, 10000) g;
CREATE INDEX ON flags USING fasthash (id, flag);
CREATE INDEX ON flags USING fasthash (id, (odd IS NOT NULL));
ANALYZE flags;
SELECT test, substring(plan('SELECT * FROM flags WHERE id = 7 AND ' || test) FROM 'Index Cond: [^\n]*')
FROM unnest(ARRAY['flag', 'NOT flag', 'flag IS TRUE', 'flag IS FALSE', 'flag = true', 'odd IS NOT NULL']) test;
SELECT * FROM flags WHERE id = 7 AND flag;
SELECT * FROM flags WHERE id = 7 AND NOT flag;

-- Without its first column an index is of no use; without another it is read whole.
BEGIN;
SET LOCAL enable_seqscan = off;
SELECT plan('SELECT * FROM flags WHERE flag') ~ 'Index' AS without_first,
       plan('SELECT * FROM flags WHERE id = 7') ~ 'Index' AS without_second;
ROLLBACK;

-- Each combination of two arrays costs a lookup, though few of them find a row.
CREATE TABLE pairs WITH (autovacuum_enabled = off) AS
SELECT g AS a, noise(g, 50000) AS b FROM generate_series(1, 50000) g;
CREATE INDEX ON pairs USING fasthash (a, b);
ANALYZE pairs;
CREATE FUNCTION product(n int) RETURNS text LANGUAGE sql AS $$
    SELECT format('SELECT * FROM pairs WHERE a = ANY (%1$L) AND b = ANY (%1$L)', array_agg(g))
    FROM generate_series(1, n) g $$;
SELECT n, plan(product(n)) ~ 'Index Cond' AS indexed FROM unnest(ARRAY[5, 1025]) n;
SET enable_seqscan = off;
SET random_page_cost = 0;
SELECT estimate(product(200)) / estimate(product(100)) BETWEEN 3.5 AND 4.5 AS grows_with_product;

DROP SCHEMA btree_test CASCADE;
