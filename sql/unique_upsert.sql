--
-- INSERT ... ON CONFLICT on tables with unique indexes of both methods.
--
\set ECHO none
\i sql/unique_setup.psql
\set ECHO all

CREATE TABLE t (id int PRIMARY KEY, h text, b int, n int DEFAULT 0);
CREATE UNIQUE INDEX t_hash ON t USING fasthash (h colliding_ops);
CREATE UNIQUE INDEX t_btree ON t USING fastbtree (b);
INSERT INTO t VALUES (1, 'a', 1), (2, 'b', 2);

-- Any index can be the arbiter, and the row with the key is the one updated.
INSERT INTO t VALUES (2, 'x', 9) ON CONFLICT (id) DO UPDATE SET n = t.n + 1 RETURNING *;
INSERT INTO t VALUES (9, 'b', 9) ON CONFLICT (h) DO UPDATE SET n = t.n + 1 RETURNING *;
INSERT INTO t VALUES (9, 'x', 2) ON CONFLICT (b) DO UPDATE SET n = t.n + 1 RETURNING *;
INSERT INTO t VALUES (2, 'x', 9) ON CONFLICT ON CONSTRAINT t_pkey DO NOTHING RETURNING *;
INSERT INTO t VALUES (1, 'x', 9), (9, 'a', 9), (9, 'x', 1), (3, 'c', 3), (4, 'c', 4)
ON CONFLICT DO NOTHING RETURNING *;

-- The others still raise errors.
INSERT INTO t VALUES (9, 'a', 9) ON CONFLICT (id) DO NOTHING;
INSERT INTO t VALUES (9, 'x', 1) ON CONFLICT (h) DO NOTHING;
INSERT INTO t VALUES (9, 'a', 9) ON CONFLICT (h) DO UPDATE SET h = 'b';
INSERT INTO t VALUES (8, 'x', 8), (9, 'x', 9) ON CONFLICT (h) DO UPDATE SET n = 1;
\echo :SQLSTATE

-- In CTEs, read or not, through a view, and in cached plans.
WITH read AS (INSERT INTO t VALUES (9, 'a', 9) ON CONFLICT (h) DO UPDATE SET n = 10 RETURNING *),
     unread AS (INSERT INTO t VALUES (9, 'x', 3) ON CONFLICT (b) DO UPDATE SET n = 30)
TABLE read;
CREATE VIEW v AS TABLE t;
INSERT INTO v VALUES (9, 'c', 9) ON CONFLICT (h) DO UPDATE SET n = v.n + 1 RETURNING *;
SET plan_cache_mode = force_generic_plan;
PREPARE bump(int, text) AS
INSERT INTO t VALUES ($1, $2, $1) ON CONFLICT (h) DO UPDATE SET n = t.n + 1;
EXECUTE bump(4, 'd');
EXECUTE bump(5, 'd');
DO $$ BEGIN
    FOR i IN 1..10 LOOP
        INSERT INTO t VALUES (9, 'x', 4) ON CONFLICT (b) DO UPDATE SET n = t.n + 1;
    END LOOP;
END $$;
RESET plan_cache_mode;
SELECT * FROM t ORDER BY id;
DROP TABLE t CASCADE;

-- Partial, expression and multicolumn arbiters; nulls; long keys.
CREATE TABLE t (a int, b text, active boolean DEFAULT true, n int DEFAULT 1);
CREATE UNIQUE INDEX ON t USING fasthash (a, lower(b)) NULLS NOT DISTINCT WHERE active;
PREPARE count_keys AS
INSERT INTO t (a, b)
VALUES (1, 'x'), (1, NULL), (NULL, 'x'), (NULL, NULL), (1, long_key('a')), (1, long_key('b'))
ON CONFLICT (lower(b), a) WHERE active DO UPDATE SET n = t.n + 1;
EXECUTE count_keys;
UPDATE t SET b = upper(b), active = b IS DISTINCT FROM long_key('b');
EXECUTE count_keys;
SELECT a, right(b, 1), active, n FROM t ORDER BY 1, right(b, 1) COLLATE "C";
DROP TABLE t;

-- Columns whose type is only coercible to, or an instance of, the class's.
CREATE TYPE mood AS ENUM ('calm');
CREATE TABLE t (v varchar, a int[], e mood, r int4range, n int DEFAULT 1);
CREATE UNIQUE INDEX ON t USING fasthash (v, a, e, r);
INSERT INTO t VALUES ('v', '{1}', 'calm', '[1,2]');
INSERT INTO t VALUES ('v', '{1}', 'calm', '[1,3)')
ON CONFLICT (v, a, e, r) DO UPDATE SET n = 2 RETURNING *;

DROP SCHEMA unique_test CASCADE;
