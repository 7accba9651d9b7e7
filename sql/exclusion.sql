--
-- Exclusion constraints that use fasthash.
--
\set ECHO none
\i sql/unique_setup.psql
\set ECHO all

CREATE TABLE t (k text, EXCLUDE USING fasthash (k colliding_ops WITH =));
INSERT INTO t VALUES ('a'), ('b'), (NULL), (NULL), (long_key('a')), (long_key('b'));
INSERT INTO t VALUES ('b');
\echo :SQLSTATE
UPDATE t SET k = 'a' WHERE k = 'b';
INSERT INTO t VALUES ('a'), ('c'), ('c'), (long_key('b')) ON CONFLICT DO NOTHING RETURNING *;
INSERT INTO t VALUES ('a'), ('d') ON CONFLICT ON CONSTRAINT t_k_excl DO NOTHING RETURNING *;
DROP TABLE t;

-- A statement that is long enough to batch still meets its own rows.
CREATE TABLE t (k int, EXCLUDE USING fasthash (k WITH =));
INSERT INTO t SELECT least(g, 99) FROM generate_series(1, 100) g;
DROP TABLE t;

-- Added to a table with rows; several columns; a predicate.
CREATE TABLE t (a int, b text, active boolean);
INSERT INTO t VALUES (1, 'x', true), (1, 'X', false), (1, 'y', true), (1, NULL, true), (1, NULL, true);
ALTER TABLE t ADD EXCLUDE USING fasthash (a WITH =, lower(b) WITH =);
ALTER TABLE t ADD EXCLUDE USING fasthash (a WITH =, lower(b) WITH =) WHERE (active);
INSERT INTO t VALUES (2, 'x', true), (1, 'y', false);
INSERT INTO t VALUES (1, 'Y', true);
ALTER TABLE t ADD EXCLUDE USING fasthash (a WITH <>);
DROP TABLE t;

-- Deferrable: checked after the statement, or at commit.
CREATE TABLE t (k int, CONSTRAINT one_each EXCLUDE USING fasthash (k WITH =) DEFERRABLE);
INSERT INTO t SELECT generate_series(1, 100);
UPDATE t SET k = k + 1;
UPDATE t SET k = 2 WHERE k = 3;
BEGIN;
SET CONSTRAINTS one_each DEFERRED;
INSERT INTO t VALUES (50);
DELETE FROM t WHERE ctid = (SELECT min(ctid) FROM t WHERE k = 50);
COMMIT;
BEGIN;
SET CONSTRAINTS one_each DEFERRED;
INSERT INTO t VALUES (60);
COMMIT;
SELECT count(*), count(DISTINCT k), fasthash_verify('one_each', true) FROM t;

DROP SCHEMA unique_test CASCADE;
