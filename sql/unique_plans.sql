--
-- What the planner concludes from a unique fasthash index.
--
\set ECHO none
\i sql/unique_setup.psql
\set ECHO all

CREATE TABLE t (k text, a int, b int, p int) WITH (autovacuum_enabled = off);
INSERT INTO t SELECT g, g / 100, g % 100, g % 1000 FROM generate_series(1, 5000) g;
CREATE TABLE other AS SELECT * FROM t LIMIT 100;
CREATE INDEX plain ON t USING fasthash (k);

-- With no statistics, only uniqueness tells that a key has one row.
CREATE VIEW conclusions AS
SELECT plan($$SELECT * FROM t WHERE k = '7'$$) -> 'Plan Rows' = '1' AS one_row,
       plan('SELECT o.* FROM other o LEFT JOIN t USING (k)') ->> 'Node Type' = 'Seq Scan' AS join_removed,
       plan('SELECT * FROM other o LEFT JOIN t USING (k)') -> 'Inner Unique' = 'true' AS inner_unique;
SET enable_hashjoin = off;
SET enable_mergejoin = off;
TABLE conclusions;
DROP INDEX plain;
CREATE UNIQUE INDEX ON t USING fasthash (k);
TABLE conclusions;
RESET enable_hashjoin;
RESET enable_mergejoin;

-- A join is removed only if it names the whole key and implies the predicate.
CREATE UNIQUE INDEX ON t USING fasthash (a, b);
CREATE UNIQUE INDEX ON t USING fasthash (p) WHERE a = 0;
SELECT condition,
       plan('SELECT o.* FROM other o LEFT JOIN t ON ' || condition) ->> 'Node Type' = 'Seq Scan' AS join_removed
FROM unnest(ARRAY['t.a = o.a AND t.b = o.b', 't.a = o.a AND t.b = 1', 't.a = o.a::int8 AND t.b = o.b',
                  't.a = o.a', 't.b = o.b', 't.a = o.a AND t.b < o.b', 't.p = o.p']) condition;

-- The proof borrows btree's operator families, but none of its other powers.
SET enable_seqscan = off;
SELECT query, plan(query)::text LIKE '%Index Name%' AS uses_index
FROM unnest(ARRAY[$$SELECT FROM t, other WHERE t.k = '7'$$,
                  $$SELECT FROM t, other WHERE t.k < '7'$$,
                  $$SELECT FROM t, other WHERE t.k < '1' OR t.k > '9'$$,
                  $$SELECT min(t.k) FROM t, other$$]) query;

DROP SCHEMA unique_test CASCADE;
