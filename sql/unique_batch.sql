--
-- With fasthash.batch_unique, a duplicate fails its statement as it does row by
-- row: the same error, before anybody acts on the row, with nothing left behind.
--
\set ECHO none
\i sql/unique_setup.psql
\set ECHO all

LOAD 'fasthash';
CREATE EXTENSION amcheck SCHEMA unique_test;
\getenv builddir PG_ABS_BUILDDIR
\set file :builddir '/results/unique_batch.data'
\set other_file :builddir '/results/unique_batch.other'
COPY (SELECT generate_series(1001, 1300)) TO :'file';
COPY (SELECT CASE g WHEN 40 THEN 3 ELSE 1000 + g * 7919 % 307 END FROM generate_series(1, 300) g) TO :'other_file';
SELECT format('COPY t (k) FROM %L', :'file') AS copy_distinct,
       format('COPY t (k) FROM %L', :'other_file') AS copy_duplicate \gset

-- Scattered keys from 1000 on, with one of our choice in the place of one.  An
-- SQL function would resume its query for each row, and so force a flush.
CREATE FUNCTION keys(place int, key numeric) RETURNS SETOF numeric LANGUAGE plpgsql AS $$
BEGIN
    RETURN QUERY SELECT CASE g WHEN place THEN key ELSE 1000 + g * 7919 % 307 END FROM generate_series(1, 300) g;
END $$;

/*
 * Run a statement on a table that has the keys 1 to 100, and say what came of it
 * and whether the unique index was batched.  Everything is rolled back.
 */
CREATE FUNCTION attempt(method text, batch boolean, setup text, statement text, options text,
                        OUT outcome text, OUT batched boolean)
LANGUAGE plpgsql AS $$
DECLARE
    before bigint;
    detail text;
    name text;
BEGIN
    PERFORM set_config('fasthash.batch_unique', batch::text, true),
            set_config('fasthash.accelerate_btree', batch::text, true);
    CREATE TABLE t (k numeric, parent numeric);
    EXECUTE format('CREATE UNIQUE INDEX t_k ON t USING %s (k) %s', method, options);
    INSERT INTO t SELECT generate_series(1, 100);
    EXECUTE setup;

    before := (SELECT value FROM fasthash_activity() WHERE counter = 'batch_entries');
    BEGIN
        EXECUTE statement;
        outcome := 'done';
    EXCEPTION WHEN OTHERS THEN
        GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL, name = CONSTRAINT_NAME;
        outcome := concat_ws(' ', SQLSTATE, name, detail, CASE WHEN SQLERRM !~ '^duplicate key' THEN SQLERRM END);
    END;
    RESET ROLE;
    batched := (SELECT value > before + 20 FROM fasthash_activity() WHERE counter = 'batch_entries');

    EXECUTE CASE method WHEN 'btree' THEN $q$SELECT bt_index_parent_check('t_k', true, true)$q$
                        ELSE format($q$SELECT %s_verify('t_k', true, true)$q$, method) END;
    outcome := outcome || ' / ' || (SELECT count(*) FROM t);
    RAISE SQLSTATE 'UNDO1';
EXCEPTION WHEN SQLSTATE 'UNDO1' THEN
END $$;

-- What plain btree does, whether all three kinds of index do the same with the
-- setting on, and how many of them were batched.
CREATE FUNCTION compare(statement text, setup text DEFAULT 'SELECT', options text DEFAULT '',
                        OUT outcome text, OUT same boolean, OUT batched bigint)
LANGUAGE sql AS $$
    SELECT model.outcome, bool_and(ours.outcome = model.outcome), count(*) FILTER (WHERE ours.batched)
    FROM attempt('btree', false, setup, statement, options) model,
         unnest('{btree, fastbtree, fasthash}'::text[]) method,
         attempt(method, true, setup, statement, options) ours
    GROUP BY 1 $$;

-- Where the other key is
SELECT name, c.*
FROM (VALUES ('nowhere', 'keys(0, 0)', 'SELECT'),
             ('in the table', 'keys(200, 7)', 'SELECT'),
             ('in the first rows', 'keys(200, 1000 + 2 * 7919 % 307)', 'SELECT'),
             ('in the batch', 'keys(200, 1000.0 + 100 * 7919 % 307)', 'SELECT'),
             ('later in the batch', 'keys(100, 1000.0 + 200 * 7919 % 307)', 'SELECT'),
             ('in an earlier batch', 'keys(290, 1000.0 + 30 * 7919 % 307)', 'SET LOCAL fasthash.batch_memory = 1'),
             ('deleted', 'keys(200, 7)', 'DELETE FROM t WHERE k = 7'),
             ('deleted and back', 'keys(200, 7)', 'DELETE FROM t WHERE k = 7; INSERT INTO t VALUES (7)'),
             ('ascending, the last', 'generate_series(101, 2000) UNION ALL SELECT 2000', 'SELECT'),
             ('two, the first counts', 'keys(200, 90) UNION ALL SELECT 7', 'SELECT'))
     v(name, source, setup),
     compare('INSERT INTO t SELECT * FROM ' || source, setup) c;

-- A short row goes back to a page that long ones have left, and so gets a lower
-- TID than its twin.  It is still the one to fail.
SELECT * FROM compare($$INSERT INTO t SELECT CASE g WHEN 21 THEN 500.0 WHEN 300 THEN 500.00 ELSE 1000 + g END, NULL,
                                             repeat('x', CASE WHEN g <= 21 THEN 3000 ELSE 0 END)
                        FROM generate_series(1, 300) g$$,
                      'ALTER TABLE t ADD pad text; ALTER TABLE t ALTER pad SET STORAGE PLAIN');

-- Many versions of a key span several leaves, and the live one is on the last.
SELECT * FROM compare('INSERT INTO t SELECT keys(200, 7)',
    $$DO 'BEGIN FOR i IN 1..1500 LOOP DELETE FROM t WHERE k = 7; INSERT INTO t VALUES (7); END LOOP; END'$$);

SELECT options, c.*
FROM unnest('{"", NULLS NOT DISTINCT}'::text[]) options,
     compare('INSERT INTO t SELECT CASE WHEN g NOT IN (1030, 1040) THEN g END FROM generate_series(1001, 1050) g',
             options => options) c;

-- A query that forces the flush neither swallows the error nor makes it go
-- away, and sees neither it nor the key.
CREATE FUNCTION meddle(action text) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    BEGIN
        EXECUTE action;
        EXECUTE action;
    EXCEPTION WHEN OTHERS THEN
        RAISE 'the function caught: %', SQLERRM;
    END;
    RETURN true;
END $$;
CREATE FUNCTION meddle_as_owner(action text) RETURNS boolean LANGUAGE plpgsql SECURITY DEFINER AS
    'BEGIN EXECUTE action; RETURN true; END';
CREATE ROLE regress_blind_loader;
GRANT USAGE ON SCHEMA unique_test TO regress_blind_loader;

SELECT name, c.*
FROM (VALUES ('looks', 7, $$meddle('SELECT FROM t WHERE k = 1')$$, 'SELECT'),
             ('deletes the other row', 7, $$meddle('DELETE FROM t WHERE k = 7')$$, 'SELECT'),
             ('loads as well', 7, $$meddle('INSERT INTO t SELECT max(k) + generate_series(5000, 5050) FROM t')$$, 'SELECT'),
             ('deletes, with no duplicate', 0, $$meddle('DELETE FROM t WHERE k > 1200')$$, 'SELECT'),
             ('has other rights', 7, $$meddle_as_owner('SELECT FROM t')$$,
              'GRANT INSERT ON t TO regress_blind_loader; SET LOCAL ROLE regress_blind_loader'))
     v(name, key, call, setup),
     compare(format('INSERT INTO t SELECT k FROM keys(100, %s) WITH ORDINALITY s(k, n) WHERE n <> 200 OR %s', key, call),
             setup) c;

-- What stays row by row, and what does not
CREATE FUNCTION complain() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF TG_WHEN = 'AFTER' THEN
        RAISE 'the trigger fired';
    END IF;
    RETURN NEW;
END $$;
SET client_min_messages = error;
SELECT name, c.*
FROM (VALUES ('COPY', :'copy_duplicate', 'SELECT'),
             ('COPY, no duplicate', :'copy_distinct', 'SELECT'),
             ('RETURNING', 'INSERT INTO t SELECT keys(200, 7) RETURNING k', 'SELECT'),
             ('UPDATE', 'UPDATE t SET k = CASE k WHEN 90 THEN -1 ELSE -k END', 'SELECT'),
             ('WITH', 'WITH w AS (DELETE FROM t WHERE k = 7) INSERT INTO t SELECT keys(200, 7)', 'SELECT'),
             ('ON CONFLICT', 'INSERT INTO t SELECT keys(200, 7) ON CONFLICT (k) DO NOTHING', 'SELECT'),
             ('BEFORE ROW', 'INSERT INTO t SELECT keys(200, 7)',
              'CREATE TRIGGER c BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION complain()'),
             ('AFTER ROW', 'INSERT INTO t SELECT keys(200, 7)',
              'CREATE TRIGGER c AFTER INSERT ON t FOR EACH ROW EXECUTE FUNCTION complain()'),
             ('COPY, AFTER STATEMENT', :'copy_duplicate',
              'CREATE TRIGGER c AFTER INSERT ON t EXECUTE FUNCTION complain()'),
             ('deferrable', 'INSERT INTO t SELECT keys(200, 7)', 'ALTER TABLE t ADD UNIQUE (parent) DEFERRABLE'),
             ('exclusion', 'INSERT INTO t SELECT keys(200, 7)', 'ALTER TABLE t ADD EXCLUDE (parent WITH =)'),
             ('published', 'INSERT INTO t SELECT keys(200, 7)', 'CREATE PUBLICATION regress_t FOR TABLE t'))
     v(name, statement, setup),
     compare(statement, setup) c;
SET client_min_messages = warning;

-- A fasthash would have to run the predicate again; a btree has the keys.
SELECT * FROM compare('INSERT INTO t SELECT keys(200, 7)', options => 'WHERE k > 0');

SET fasthash.batch_unique = on;
SET fasthash.accelerate_btree = on;

-- Nor may it have to run an expression, or an equality that is not compiled.
CREATE FUNCTION same(a int, b int) RETURNS boolean LANGUAGE plpgsql IMMUTABLE AS 'BEGIN RETURN a = b; END';
CREATE OPERATOR === (FUNCTION = same, LEFTARG = int, RIGHTARG = int);
CREATE OPERATOR CLASS same_ops FOR TYPE int USING fasthash AS OPERATOR 3 ===, FUNCTION 1 hashint4(int);
SELECT key, rise('batch_entries', format($$
    CREATE TABLE t (k int);
    CREATE UNIQUE INDEX ON t USING fasthash (%s);
    INSERT INTO t SELECT generate_series(1, 116);
    DROP TABLE t $$, key))
FROM unnest('{k, (k + 1), k same_ops}'::text[]) key;

-- A foreign key's check finds pending rows, and comes after theirs.  The error
-- names no line of the input, where the last one read would be the wrong one.
CREATE TABLE t (k numeric PRIMARY KEY, parent numeric DEFAULT 1300 REFERENCES t);
SELECT rise('batch_entries', :'copy_distinct');
TRUNCATE t;
INSERT INTO t VALUES (3, NULL);
:copy_duplicate;
SET fasthash.batch_memory = 1;
:copy_duplicate;
RESET fasthash.batch_memory;
INSERT INTO t SELECT k, 99 FROM keys(200, 3) k;
INSERT INTO t SELECT k, 99 FROM keys(0, 0) k;
DROP TABLE t;

-- One partition's trigger must not fire before another's duplicate is found.
CREATE TABLE t (k numeric PRIMARY KEY) PARTITION BY RANGE (k);
CREATE TABLE low PARTITION OF t FOR VALUES FROM (0) TO (1290);
CREATE TABLE high PARTITION OF t DEFAULT;
CREATE TRIGGER c AFTER INSERT ON high FOR EACH ROW EXECUTE FUNCTION complain();
INSERT INTO t VALUES (3);
\set VERBOSITY terse
:copy_duplicate;
\set VERBOSITY default
DROP TABLE t;

-- Old versions of a key have split a leaf between them, and are gone.  The live
-- row is after that split, and then before it, and a new TID on the other side.
CREATE TEMP TABLE t (k int);
INSERT INTO t SELECT generate_series(1, 300);
BEGIN;
DO 'BEGIN FOR i IN 1..300 LOOP DELETE FROM t WHERE k = 500; INSERT INTO t VALUES (500); END LOOP; END';
CREATE UNIQUE INDEX t_k ON t (k) WITH (deduplicate_items = off);
COMMIT;
VACUUM (INDEX_CLEANUP ON) t;
INSERT INTO t SELECT CASE g WHEN 20 THEN 500 ELSE 1000 + g END FROM generate_series(1, 30) g;
DELETE FROM t WHERE k IN (1, 500);
VACUUM (INDEX_CLEANUP ON) t;
INSERT INTO t VALUES (500) RETURNING ctid;
INSERT INTO t SELECT generate_series(2001, 3000);
INSERT INTO t SELECT CASE g WHEN 20 THEN 500 ELSE 1000 + g END FROM generate_series(1, 30) g;
DROP TABLE t;

-- Keys that share their hash are told apart, also when they are stored out of line.
CREATE TABLE t (k text);
CREATE OPERATOR CLASS length_ops FOR TYPE text USING fasthash AS OPERATOR 3 =, FUNCTION 1 length(text);
CREATE UNIQUE INDEX t_k ON t USING fasthash (k length_ops);
CREATE TABLE source AS SELECT g, long_key(g::text) AS k FROM generate_series(1, 100) g;
SELECT rise('batch_clashes', 'INSERT INTO t SELECT k FROM source WHERE g <= 60') AS of_44;
\set VERBOSITY terse
INSERT INTO t SELECT k FROM source WHERE g >= 60 ORDER BY g DESC;
\set VERBOSITY default
SELECT count(*), fasthash_verify('t_k', true, true) FROM t;

DROP SCHEMA unique_test CASCADE;
DROP ROLE regress_blind_loader;
