-- A fastbtree index gets the plans and the costs of a btree.
\set ECHO none
\i sql/btree_setup.psql
\set ECHO all

CREATE TABLE t WITH (autovacuum_enabled = off, parallel_workers = 2) AS
SELECT g AS id, g % 4 AS a, g / 4 AS b, md5(g::text) AS name, g % 500 = 0 AS flag,
       inet '10.0.0.0' + g AS address
FROM generate_series(1, 10000) g;
CREATE TABLE other WITH (autovacuum_enabled = off) AS SELECT generate_series(1, 5000, 2) AS id;
VACUUM ANALYZE t, other;
-- These lie beyond the histogram.
INSERT INTO t (id, b) SELECT g, g % 100 FROM generate_series(10001, 11000) g;
VACUUM t;

CREATE TABLE queries (name text, query text, settings text, shows text);
INSERT INTO queries VALUES
    ('equality', 'SELECT * FROM t WHERE id = 5', '', 'Index Scan using t_id'),
    ('other type', 'SELECT * FROM t WHERE id = 5::int8', '', 'Index Scan using t_id'),
    ('array', 'SELECT id FROM t WHERE id IN (1, 500, 9000)', '', 'Index Only Scan'),
    ('range', 'SELECT * FROM t WHERE id BETWEEN 10 AND 50', '', 'Index Cond'),
    ('newest rows', 'SELECT id FROM t WHERE id > 10500', '', 'rows=\d\d '),
    ('backward', 'SELECT * FROM t ORDER BY id DESC LIMIT 3', '', 'Backward'),
    ('min and max', 'SELECT min(id), max(id) FROM t', '', 'InitPlan'),
    ('is null', 'SELECT id FROM t WHERE a IS NULL AND b = 1', '', 'Index Cond: \(\(a IS NULL'),
    ('second column', 'SELECT a FROM t WHERE b = 7', 'SET LOCAL enable_seqscan = off', 'Index Cond'),
    ('bitmap', 'SELECT * FROM t WHERE id < 5 OR name = md5(''9'')', '', 'BitmapOr'),
    ('like', 'SELECT * FROM t WHERE name LIKE ''abc%''', '', '~>=~'),
    ('boolean', 'SELECT * FROM t WHERE flag', '', 'flag = true'),
    ('subnet', 'SELECT * FROM t WHERE address << ''10.0.1.0/28''', '', 'Index Cond'),
    ('join removal', 'SELECT o.* FROM other o LEFT JOIN t USING (id)', '', '^Seq Scan on other'),
    ('inner unique', '(VERBOSE) SELECT t.a FROM other o LEFT JOIN t USING (id)',
     'SET LOCAL enable_hashjoin = off; SET LOCAL enable_mergejoin = off', 'Inner Unique: true'),
    ('merge join', 'SELECT id FROM other JOIN t USING (id) ORDER BY id',
     'SET LOCAL enable_hashjoin = off', 'Merge Join'),
    ('parallel', 'SELECT sum(id) FROM t WHERE id < 9000',
     'SET LOCAL enable_seqscan = off; SET LOCAL parallel_setup_cost = 0; SET LOCAL min_parallel_index_scan_size = 0',
     'Parallel Index Only Scan');

CREATE FUNCTION observe(method text, OUT name text, OUT plan text, OUT answer text)
RETURNS SETOF record LANGUAGE plpgsql AS $$
DECLARE
    q queries;
BEGIN
    EXECUTE format('CREATE UNIQUE INDEX t_id ON t USING %1$s (id);
                    CREATE INDEX t_ab ON t USING %1$s (a, b);
                    CREATE INDEX t_name ON t USING %1$s (name text_pattern_ops);
                    CREATE INDEX t_flag ON t USING %1$s (flag);
                    CREATE INDEX t_address ON t USING %1$s (address)', method);
    FOREACH q IN ARRAY array(SELECT queries FROM queries) LOOP
        BEGIN
            EXECUTE q.settings;
            name := q.name;
            plan := plan(q.query);
            EXECUTE format('SELECT md5(array_agg(s ORDER BY s)::text) FROM (%s) s',
                           replace(q.query, '(VERBOSE)', '')) INTO answer;
            RAISE SQLSTATE 'UNDO1';
        EXCEPTION WHEN SQLSTATE 'UNDO1' THEN
            RETURN NEXT;
        END;
    END LOOP;
    DROP INDEX t_id, t_ab, t_name, t_flag, t_address;
END $$;

CREATE TABLE theirs (name text, plan text, answer text);
CREATE TABLE ours (LIKE theirs);
INSERT INTO theirs SELECT * FROM observe('btree');
INSERT INTO ours SELECT * FROM observe('fastbtree');
SELECT name, o.plan = t.plan AS same_plan, o.plan ~ shows AS as_intended,
       o.answer = t.answer AS same_answer
FROM queries JOIN ours o USING (name) JOIN theirs t USING (name)
ORDER BY name COLLATE "C";

-- The planner must not borrow an operator that only btree's family has.
CREATE INDEX t_id ON t USING fastbtree (id);
BEGIN;
SET LOCAL enable_seqscan = off;
SELECT count(*) FROM t WHERE id < 5::int8;
ALTER OPERATOR FAMILY public.integer_ops USING fastbtree DROP OPERATOR 1 (int4, int8);
SELECT count(*) FROM t WHERE id < 5::int8;
SELECT plan('SELECT * FROM t WHERE id < 5::int8') ~ 'Index Cond' AS uses_dropped,
       plan('SELECT * FROM t WHERE id > 5::int8') ~ 'Index Cond' AS uses_other;
ROLLBACK;

DROP INDEX t_id;

-- Core cannot tell this order from the operator ">", which it knows as another.
BEGIN;
CREATE FUNCTION back(a int, b int) RETURNS int LANGUAGE sql IMMUTABLE AS 'SELECT btint4cmp(b, a)';
CREATE OPERATOR CLASS back_ops FOR TYPE int USING btree AS
    OPERATOR 1 >, OPERATOR 2 >=, OPERATOR 3 =, OPERATOR 4 <=, OPERATOR 5 <, FUNCTION 1 back(int, int);
CREATE INDEX t_back ON t USING btree (id DESC, b back_ops);
SELECT plan('SELECT b FROM t WHERE id < 9 ORDER BY id') AS theirs \gset
DROP INDEX t_back;
CREATE INDEX t_back ON t USING fastbtree (id DESC, b back_ops);
SELECT plan('SELECT b FROM t WHERE id < 9 ORDER BY id') = :'theirs' AS same_plan, :'theirs' !~ 'Sort' AS ordered;
SELECT id, b FROM t WHERE id < 6 ORDER BY id;

-- The same where no family of btree can stand in for ours.
ALTER OPERATOR FAMILY back_ops USING btree ADD OPERATOR 3 = (int4, int8);
SELECT plan('SELECT b FROM t WHERE id = 5') ~ 'Scan using t_back' AS indexed;
SELECT b FROM t WHERE id = 5;
ROLLBACK;

DROP SCHEMA btree_test CASCADE;
