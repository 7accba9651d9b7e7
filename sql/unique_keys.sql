--
-- Which keys a unique fasthash index accepts.
--
\set ECHO none
\i sql/unique_setup.psql
\set ECHO all

CREATE TABLE t (k int8, v int) WITH (autovacuum_enabled = off);
CREATE UNIQUE INDEX CONCURRENTLY t_k ON t USING fasthash (k);
INSERT INTO t VALUES (1), (4294967296), (NULL), (NULL);
INSERT INTO t VALUES (1);
\echo :SQLSTATE
INSERT INTO t VALUES (2), (2);
UPDATE t SET k = 1 WHERE k = 4294967296;

-- A transaction's own deletions and rolled-back rows free the key.
BEGIN;
DELETE FROM t WHERE k = 1;
SAVEPOINT s;
INSERT INTO t VALUES (1);
ROLLBACK TO s;
INSERT INTO t VALUES (1);
INSERT INTO t VALUES (2);
COMMIT;
SELECT k FROM t ORDER BY k;

-- The entry points at the root of a HOT chain, which may have been pruned.
BEGIN;
UPDATE t SET v = 1 WHERE k = 1;
UPDATE t SET v = 2 WHERE k = 1;
SELECT pg_stat_get_xact_tuples_hot_updated('t'::regclass) >= 2 AS hot;
COMMIT;
INSERT INTO t VALUES (1);
VACUUM t;
INSERT INTO t VALUES (1);
REINDEX INDEX t_k;
INSERT INTO t VALUES (1);

-- One live version among enough dead ones to leave the bucket, if it is not packed.
SET fasthash.debug_pack = off;
REINDEX INDEX t_k;
RESET fasthash.debug_pack;
CREATE INDEX t_v ON t (v);
BEGIN;
SELECT rise('postings_created',
            'DO $$ BEGIN FOR i IN 1..1200 LOOP UPDATE t SET v = -i WHERE k = 1; END LOOP; END $$') > 0 AS posted;
SAVEPOINT s;
INSERT INTO t VALUES (1);
ROLLBACK TO s;
REINDEX INDEX t_k;
COMMIT;
INSERT INTO t VALUES (1);
DELETE FROM t WHERE k = 1;
INSERT INTO t VALUES (1);
SELECT count(*), fasthash_verify('t_k', true) FROM t WHERE k = 1;
DROP TABLE t;

-- Different keys with one hash, in the stock classes.
CREATE TABLE t AS
SELECT unnest(array_agg(g::text)) AS k FROM generate_series(1, 250000) g
GROUP BY hashtextextended(g::text, 1)::bit(32) HAVING count(*) > 1;
SELECT count(*) > 0 AS collisions FROM t;
SELECT rise('keys_compared', 'CREATE UNIQUE INDEX t_k ON t USING fasthash (k)') > 0 AS compared;
SELECT rise('keys_compared', 'WITH d AS (DELETE FROM t RETURNING k) INSERT INTO t SELECT k FROM d ORDER BY k') > 0 AS compared;
\set VERBOSITY terse
INSERT INTO t SELECT max(k) FROM t;
INSERT INTO t SELECT min(k) FROM t;
\set VERBOSITY default
DROP TABLE t;

-- Hundreds of them.  Each duplicate is found, wherever it is among them.
CREATE TABLE t (k text);
CREATE UNIQUE INDEX t_k ON t USING fasthash (k colliding_ops);
INSERT INTO t SELECT generate_series(100, 999);
DO $$ BEGIN
    FOR i IN 100..999 BY 29 LOOP
        BEGIN
            INSERT INTO t VALUES (i);
            RAISE 'accepted % twice', i;
        EXCEPTION WHEN unique_violation THEN
        END;
    END LOOP;
END $$;
REINDEX INDEX t_k;
DROP INDEX t_k;
INSERT INTO t VALUES (555);
CREATE UNIQUE INDEX t_k ON t USING fasthash (k colliding_ops);
CREATE UNIQUE INDEX CONCURRENTLY t_k ON t USING fasthash (k colliding_ops);
SELECT indisvalid FROM pg_index WHERE indexrelid = 't_k'::regclass;

-- A build disregards dead rows, even those that it has to index.
BEGIN;
DELETE FROM t WHERE ctid = (SELECT max(ctid) FROM t WHERE k = '555');
REINDEX INDEX t_k;
COMMIT;
SELECT count(*), fasthash_verify('t_k', true) FROM t;
DROP TABLE t;

-- Keys that are too long for btree: compressed, or out of line.
CREATE TABLE t (k text);
CREATE UNIQUE INDEX t_k ON t USING fasthash (k);
CREATE UNIQUE INDEX t_weak ON t USING fasthash (k colliding_ops);
INSERT INTO t VALUES (long_key('a')), (long_key('b')), (repeat('z', 50000));
REINDEX TABLE t;
\set VERBOSITY terse
INSERT INTO t VALUES (long_key('b'));
INSERT INTO t VALUES (repeat('z', 50000));
INSERT INTO t SELECT k FROM t LIMIT 1;
\set VERBOSITY default
DROP TABLE t;

-- Keys are compared with no page locked, so equality may even read the index.
CREATE TABLE t (k text);
CREATE FUNCTION nosy_equal(a text, b text) RETURNS boolean LANGUAGE plpgsql IMMUTABLE AS
    $$ BEGIN PERFORM fasthash_stats('t_k'); RETURN a = b; END $$;
CREATE OPERATOR === (FUNCTION = nosy_equal, LEFTARG = text, RIGHTARG = text);
CREATE OPERATOR CLASS nosy_ops FOR TYPE text USING fasthash AS
    OPERATOR 3 ===, FUNCTION 1 weak_hash(text);
CREATE UNIQUE INDEX t_k ON t USING fasthash (k nosy_ops);
INSERT INTO t VALUES ('a'), ('b'), ('c'), ('b');
DROP TABLE t;

-- Nulls.
CREATE TABLE t (a int, b text);
CREATE UNIQUE INDEX t_ab ON t USING fasthash (a, b);
INSERT INTO t VALUES (1, 'x'), (1, 'y'), (2, 'x'), (1, NULL), (NULL, 'x'), (NULL, NULL);
INSERT INTO t SELECT * FROM t WHERE a IS NULL OR b IS NULL;
INSERT INTO t VALUES (1, 'y');
REINDEX INDEX t_ab;
DELETE FROM t WHERE a IS NULL;
CREATE UNIQUE INDEX t_nulls ON t USING fasthash (a, b) NULLS NOT DISTINCT;
TRUNCATE t;
CREATE UNIQUE INDEX t_nulls ON t USING fasthash (a, b) NULLS NOT DISTINCT;
INSERT INTO t VALUES (1, 'x'), (1, NULL), (NULL, 'x'), (NULL, NULL);
INSERT INTO t VALUES (1, NULL);
INSERT INTO t VALUES (NULL, 'x');
INSERT INTO t VALUES (NULL, NULL);
DROP TABLE t;

-- Expressions and predicates, in a table with a dropped and an added column.
CREATE TABLE t (dropped text, k text);
INSERT INTO t VALUES ('x', 'Ab');
ALTER TABLE t DROP dropped, ADD active boolean DEFAULT true;
CREATE UNIQUE INDEX t_k ON t USING fasthash (lower(k)) WHERE active;
INSERT INTO t VALUES ('AB', false), ('ab', false);
INSERT INTO t VALUES ('aB', true);
UPDATE t SET active = true WHERE k = 'AB';
UPDATE t SET active = false WHERE k = 'Ab';
UPDATE t SET active = true WHERE k = 'AB';
DROP TABLE t;

-- Equality is the type's, not that of the bytes.
CREATE TYPE pair AS (a int, b numeric);
CREATE TABLE t (n numeric, f float8, i interval, c bpchar, a numeric[], j jsonb, p pair, m name);
SELECT format('CREATE UNIQUE INDEX ON t USING fasthash (%I)', attname)
FROM pg_attribute WHERE attrelid = 't'::regclass AND attnum > 0 ORDER BY attnum \gexec
INSERT INTO t VALUES (1.0, 0, '1 day', 'a', '{1.0}', '{"a": 1.0}', (1, 1.0), 'm');
INSERT INTO t (n) VALUES (1.000);
INSERT INTO t (f) VALUES ('-0');
INSERT INTO t (i) VALUES ('24 hours');
INSERT INTO t (c) VALUES ('a  ');
INSERT INTO t (a) VALUES ('{1}');
INSERT INTO t (j) VALUES ('{"a": 1}');
INSERT INTO t (p) VALUES ((1, 1));
INSERT INTO t (m) VALUES ('m');

-- A deferred check skips its own row and adds no entry.  No SQL gives this
-- method a deferrable UNIQUE, so make one of an exclusion constraint.
CREATE TABLE deferred (k text,
    CONSTRAINT deferred_k EXCLUDE USING fasthash (k colliding_ops WITH =) DEFERRABLE);
UPDATE pg_index SET indisunique = true, indisexclusion = false
WHERE indexrelid = 'deferred_k'::regclass;
INSERT INTO deferred VALUES ('a'), ('b');
UPDATE deferred SET k = translate(k, 'ab', 'ba');
SELECT entries, fasthash_verify('deferred_k', true) FROM fasthash_stats('deferred_k');
INSERT INTO deferred VALUES ('a');
DROP TABLE deferred;

-- The key is not shown to a user who may not read it.
CREATE ROLE regress_unique_writer;
GRANT USAGE ON SCHEMA unique_test TO regress_unique_writer;
GRANT INSERT ON t TO regress_unique_writer;
SET ROLE regress_unique_writer;
INSERT INTO t (n) VALUES (1);
RESET ROLE;

DROP SCHEMA unique_test CASCADE;
DROP ROLE regress_unique_writer;
