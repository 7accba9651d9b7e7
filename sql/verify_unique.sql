-- Both verify functions can check uniqueness against the table.
SET client_min_messages = warning;
SET jit = off;

/*
 * Index a table with one more row than it had, as if the index were unique, and
 * return what verification says.
 */
CREATE FUNCTION pg_temp.verdict(method text, definition text, extra text, checkunique boolean)
RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    CREATE TEMP TABLE t AS SELECT g::numeric AS k, g % 2 AS other FROM generate_series(1, 1000) g;
    INSERT INTO t VALUES (NULL, 0);
    EXECUTE extra;
    EXECUTE format('CREATE INDEX i ON t USING %s %s', method, definition);
    UPDATE pg_index SET indisunique = true WHERE indexrelid = 'i'::regclass;
    EXECUTE format('SELECT %s_verify(''i'', true, checkunique => %s)', method, checkunique::text);
    ASSERT pg_stat_get_xact_numscans('i'::regclass) = 0;
    RAISE 'passes';
EXCEPTION WHEN raise_exception OR index_corrupted THEN
    RETURN SQLERRM;
END $$;

SELECT name, pg_temp.verdict('fasthash', definition, extra, checked) AS verdict,
       pg_temp.verdict('fastbtree', definition, extra, checked) =
       pg_temp.verdict('fasthash', definition, extra, checked) AS both_methods
FROM (VALUES ('all different', '(k)', 'SELECT', true),
             ('one key twice', '(k)', 'INSERT INTO t VALUES (7, 0)', true),
             ('not asked', '(k)', 'INSERT INTO t VALUES (7, 0)', false),
             ('equal but not identical', '(k)', 'INSERT INTO t VALUES (7.00, 0)', true),
             ('old version', '(k)', 'UPDATE t SET other = 5 WHERE k = 7', true),
             ('second column differs', '(k, other)', 'INSERT INTO t VALUES (7, 0)', true),
             ('expression', '(abs(k))', 'INSERT INTO t VALUES (-7, 0)', true),
             ('outside the predicate', '(k) WHERE other = 1', 'INSERT INTO t VALUES (7, 0)', true),
             ('within the predicate', '(k) WHERE other = 1', 'INSERT INTO t VALUES (7, 1)', true),
             ('nulls', '(k)', 'INSERT INTO t VALUES (NULL, 0)', true),
             ('nulls not distinct', '(k) NULLS NOT DISTINCT', 'INSERT INTO t VALUES (NULL, 0)', true))
     v(name, definition, extra, checked);

-- The error names the rows, and an index that is not unique has nothing to check.
CREATE TEMP TABLE t AS VALUES (1), (2), (1);
CREATE INDEX i ON t USING fasthash (column1);
SELECT fasthash_verify('i', false, true);
UPDATE pg_index SET indisunique = true WHERE indexrelid = 'i'::regclass;
SELECT fasthash_verify('i', false, true);
DROP TABLE t;

-- Verification works beside a parallel plan, whatever the isolation level.
CREATE TABLE verified AS SELECT generate_series(1, 1000) AS k;
CREATE UNIQUE INDEX verified_hash ON verified USING fasthash (k);
CREATE UNIQUE INDEX verified_tree ON verified USING fastbtree (k);
ALTER TABLE verified SET (parallel_workers = 1);
SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
SET enable_indexscan = off;
PREPARE verify_and_count AS
SELECT fasthash_verify('verified_hash', true, true), fastbtree_verify('verified_tree', true, true), n
FROM (SELECT count(*) AS n FROM verified) q;
EXPLAIN (COSTS OFF) EXECUTE verify_and_count;
EXECUTE verify_and_count;
BEGIN ISOLATION LEVEL REPEATABLE READ;
EXECUTE verify_and_count;
COMMIT;
DROP TABLE verified;
