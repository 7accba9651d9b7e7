--
-- Which entries of an UPDATE, a MERGE or an upsert are batched, and why the others
-- are not.  Either way, the rows and the errors are those of plain btree.
--
\set ECHO none
\i sql/unique_setup.psql
\set ECHO all

LOAD 'fasthash';
CREATE EXTENSION amcheck SCHEMA unique_test;

-- A MERGE then takes its rows in the order of its source.
SET enable_hashjoin = off;
SET enable_mergejoin = off;

-- An UPDATE that sets wish has this trigger change a column behind its back.
CREATE FUNCTION obey() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    CASE TG_ARGV[0]
        WHEN 'k' THEN NEW.k := coalesce(NEW.wish, NEW.k);
        WHEN 'live' THEN NEW.live := NEW.live OR NEW.wish IS NOT NULL;
        WHEN 'part' THEN NEW.part := coalesce(NEW.wish, NEW.part);
    END CASE;
    RETURN NEW;
END $$;
CREATE FUNCTION trigger_on(col text, tab text DEFAULT 't') RETURNS text LANGUAGE sql
    RETURN format('CREATE TRIGGER obey BEFORE UPDATE ON %s FOR EACH ROW EXECUTE FUNCTION obey(%s);', tab, col);

-- As an index expression, this forces a flush when a row is in the table but not yet in t_k.
CREATE FUNCTION flush_if_negative(v int) RETURNS int LANGUAGE plpgsql IMMUTABLE AS
    'BEGIN IF v < 0 THEN PERFORM FROM pg_am; END IF; RETURN v; END';

/*
 * Run a statement on a table whose rows have 1 to 100 for both id and k.  Say what
 * came of it, and whether it batched.  Everything is rolled back.
 */
CREATE FUNCTION attempt(method text, accelerate boolean, batch_unique boolean, explain boolean,
                        statement text, setup text, index text,
                        OUT outcome text, OUT contents text, OUT batched boolean)
LANGUAGE plpgsql AS $$
DECLARE
    before bigint;
    detail text;
BEGIN
    PERFORM set_config('fasthash.batch_unique', batch_unique::text, true),
            set_config('fasthash.accelerate_btree', accelerate::text, true);
    CREATE TABLE t (id int, k numeric, v int DEFAULT 0, live boolean DEFAULT true, part int DEFAULT 0, wish int);
    EXECUTE replace(setup, 'METHOD', method);

    -- This comes before t_k, and keeps an update of v from being HOT.
    CREATE INDEX ON t USING hash (flush_if_negative(v));
    EXECUTE replace(CASE WHEN index ~ '^CREATE' THEN index
                         ELSE 'CREATE UNIQUE INDEX t_k ON t USING METHOD ' || index END, 'METHOD', method);
    INSERT INTO t (id, k) SELECT g, g FROM generate_series(1, 100) g;

    -- Fill the server's caches, which would tell of their growth at debug1.
    UPDATE t SET v = v WHERE false;

    before := (SELECT value FROM fasthash_activity() WHERE counter = 'batch_entries');
    BEGIN
        PERFORM set_config('client_min_messages', 'debug1', true) WHERE explain;
        EXECUTE statement;
        SET LOCAL client_min_messages = warning;
        outcome := 'done';
    EXCEPTION WHEN OTHERS THEN
        GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL;
        outcome := concat_ws(' ', SQLSTATE, detail);
    END;
    batched := (SELECT value > before FROM fasthash_activity() WHERE counter = 'batch_entries');
    contents := (SELECT string_agg(t::text, '' ORDER BY t::text) FROM t);

    EXECUTE format($q$SELECT %s(c.oid, true) FROM pg_class c JOIN pg_am a ON a.oid = relam
                      WHERE relnamespace = 'unique_test'::regnamespace AND relkind = 'i' AND amname = %L$q$,
                   CASE method WHEN 'btree' THEN 'bt_index_parent_check' ELSE method || '_verify' END, method);
    RAISE SQLSTATE 'UNDO1';
EXCEPTION WHEN SQLSTATE 'UNDO1' THEN
END $$;

/*
 * Say what plain btree does, and which kinds of index batch: first without
 * fasthash.batch_unique, and then with it.  The last of the fastbtrees gives its reasons.
 */
CREATE FUNCTION compare(statement text, setup text DEFAULT 'SELECT', index text DEFAULT '(k)') RETURNS text
LANGUAGE sql AS $$
    SELECT format('%s / batched: %s / with batch_unique: %s%s', model.outcome,
                  coalesce(string_agg(method, ' ' ORDER BY method) FILTER (WHERE ours.batched AND NOT setting), 'none'),
                  coalesce(string_agg(method, ' ' ORDER BY method) FILTER (WHERE ours.batched AND setting), 'none'),
                  string_agg(format(' / %s DIFFERS: %s', method, ours.outcome), '')
                      FILTER (WHERE (ours.outcome, ours.contents) <> (model.outcome, model.contents)))
    FROM attempt('btree', false, false, false, statement, setup, index) model,
         unnest('{btree, fastbtree, fasthash}'::text[]) method, unnest('{f, t}'::boolean[]) setting,
         attempt(method, true, setting, setting AND method = 'fastbtree', statement, setup, index) ours
    GROUP BY model.outcome $$;

\pset format unaligned
\pset tuples_only on

--
-- A key that is sure to be the same needs no setting.
--
SELECT compare('UPDATE t SET v = 1');
SELECT compare('UPDATE t SET v = 1', index => '((k + 1)) WHERE live');
SELECT compare('UPDATE t SET v = 1', 'ALTER TABLE t ADD g numeric GENERATED ALWAYS AS (k + 1) STORED', '(g)');
SELECT compare('UPDATE t SET v = 1', 'SET LOCAL client_min_messages = error; CREATE PUBLICATION regress_t FOR TABLE t;
                                      ALTER TABLE t REPLICA IDENTITY FULL');
SELECT compare('MERGE INTO t USING generate_series(1, 100) g ON id = g
                WHEN MATCHED AND g % 9 = 0 THEN DELETE WHEN MATCHED THEN UPDATE SET v = 1');

-- While its entry is pending, the key is still taken for the statement itself.
SELECT compare('WITH u AS (UPDATE t SET v = 1 RETURNING k) INSERT INTO t (k) SELECT k FROM u WHERE k = 50');
SELECT compare('MERGE INTO t USING generate_series(1, 101) g ON id = g
                WHEN MATCHED THEN UPDATE SET v = 1 WHEN NOT MATCHED THEN INSERT (k) VALUES (50)');
SELECT compare('WITH u AS (UPDATE t SET v = 1 RETURNING k)
                INSERT INTO t (k) SELECT k FROM u WHERE k = 50 ON CONFLICT (k) DO NOTHING');

-- An index that is not unique batches whatever happens to its key.
SELECT compare('UPDATE t SET v = 1, wish = 7', trigger_on('k'), 'CREATE INDEX ON t USING METHOD (k)');

--
-- A key that the statement may change goes row by row.
--
SELECT compare('UPDATE t SET k = CASE k WHEN 50 THEN 60 ELSE -k END');
SELECT compare('UPDATE t SET v = (id = 50)::int * 10', 'ALTER TABLE t ADD g numeric GENERATED ALWAYS AS (k + v) STORED', '(g)');
SELECT compare('UPDATE t SET v = (id = 50)::int * 10', index => '((k + v))');
SELECT compare('UPDATE t SET v = 1', index => '((k % 60)) WHERE k <= 60 OR v = 1');

-- The server's hint overlooks an expression of the whole row.
SELECT compare('UPDATE t SET v = (id = 50)::int * 10',
               $$CREATE FUNCTION total(t) RETURNS numeric LANGUAGE plpgsql IMMUTABLE AS 'BEGIN RETURN $1.k + $1.v; END'$$,
               '(total(t))');

-- A deferred check skips rows that are gone, so their new versions must ask for their own.
SELECT compare('INSERT INTO t VALUES (101, 50); UPDATE t SET v = 1; SET CONSTRAINTS ALL IMMEDIATE',
               'ALTER TABLE t ADD UNIQUE (k) INITIALLY DEFERRED', 'CREATE INDEX ON t USING hash (k)');

--
-- Under a BEFORE trigger, keys are checked at the flush, and those that it changes at once.
--
SELECT compare('UPDATE t SET v = 1', trigger_on('k'));
SELECT compare('UPDATE t SET v = 1, wish = CASE id WHEN 50 THEN 40 END', trigger_on('k'));
SELECT compare('UPDATE t SET v = 1, wish = CASE id WHEN 50 THEN 60 WHEN 60 THEN 200 END', trigger_on('k'));
SELECT compare('UPDATE t SET v = 1, wish = CASE id WHEN 50 THEN 200 WHEN 60 THEN 50 END', trigger_on('k'));
SELECT compare('UPDATE t SET v = 1, wish = CASE id WHEN 90 THEN 1 END', trigger_on('live') || 'ALTER TABLE t ALTER live SET DEFAULT false',
               '((k % 60)) WHERE k <= 60 OR live');
SELECT compare('UPDATE t SET v = 1', trigger_on('k') || 'ALTER TABLE t ADD UNIQUE (id) DEFERRABLE');

--
-- Inserts and updates in one statement.  The 30th new row takes the key of row 50,
-- which the statement goes on to update.
--
\set source '(SELECT g AS id, CASE g WHEN 130 THEN 50 ELSE g END AS k FROM generate_series(101, 140) g UNION ALL SELECT 50, 0)'
\set merge 'MERGE INTO t USING ' :source ' s ON t.id = s.id WHEN NOT MATCHED THEN INSERT VALUES (s.id, s.k) WHEN MATCHED THEN '
\set upsert 'INSERT INTO t ' :source ' ON CONFLICT (id) DO UPDATE '
\set arbiter 'CREATE UNIQUE INDEX t_id ON t USING METHOD (id);'
SELECT compare(:'merge' || 'UPDATE SET v = 1');
SELECT compare(:'upsert' || 'SET v = 1', :'arbiter');

-- The new row is checked when neither version of row 50 holds the key.
SELECT compare(:'merge' || 'UPDATE SET v = -1');
SELECT compare(:'upsert' || 'SET v = -1', :'arbiter');

-- Row 50 gives its key up, but too late.
SELECT compare(:'merge' || 'DELETE');
SELECT compare(:'merge' || 'UPDATE SET k = 200');
SELECT compare(:'upsert' || 'SET k = 200', :'arbiter');
SELECT compare(:'merge' || 'UPDATE SET wish = 200', trigger_on('k'));
SELECT compare(:'upsert' || 'SET wish = 200', :'arbiter' || trigger_on('k'));

-- That trigger does not matter to a statement that updates nothing.
SELECT compare(:'merge' || 'DO NOTHING', trigger_on('k'));

-- What one upsert batches is another's arbiter.
SELECT compare('WITH u AS (INSERT INTO t (id) SELECT generate_series(1, 100) ON CONFLICT (id) DO UPDATE SET v = 1 RETURNING k)
                INSERT INTO t (k) SELECT k FROM u WHERE k = 50 ON CONFLICT (k) DO NOTHING', :'arbiter');

-- An upsert changes a generated key.
SELECT compare('INSERT INTO t SELECT g, -g FROM generate_series(1, 100) g ON CONFLICT (id) DO UPDATE SET v = (t.id = 50)::int * 10',
               :'arbiter' || 'ALTER TABLE t ADD g numeric GENERATED ALWAYS AS (k + v) STORED', '(g)');

--
-- Rows that move between partitions, the second of which has its columns in another order.
--
SELECT $$DROP TABLE t;
         CREATE TABLE t (id int, k numeric, v int DEFAULT 0, live boolean, part int DEFAULT 0, wish int) PARTITION BY LIST (part);
         CREATE TABLE t_0 PARTITION OF t FOR VALUES IN (0);
         CREATE TABLE t_1 (wish int, part int, live boolean, id int, v int, k numeric);
         ALTER TABLE t ATTACH PARTITION t_1 FOR VALUES IN (1);
         INSERT INTO t (id, k, v, part) SELECT g, g - 101, 0, 1 FROM generate_series(201, 300) g;$$ AS partitions,
       'CREATE UNIQUE INDEX t_k ON t_1 USING METHOD (k) WHERE v <> 2' AS partial,
       'CREATE UNIQUE INDEX t_k ON t_1 USING METHOD (k)' AS local \gset
SELECT compare('UPDATE t SET v = 1', :'partitions', :'local');
SELECT compare('UPDATE t SET v = 1', :'partitions', :'partial');
SELECT compare('UPDATE t SET part = 1 - part', :'partitions', :'local');

-- A trigger moves them, and key 100 arrives before the row that has it is updated.
SELECT compare('UPDATE t SET v = CASE id WHEN 201 THEN -1 ELSE 1 END, wish = 1',
               :'partitions' || trigger_on('part', 't_0'), :'local');

--
-- Other inserts
--
SELECT compare('WITH i AS (INSERT INTO t (k) SELECT 140 - g FROM generate_series(1, 40) g) SELECT');

-- Nothing reads this WITH, so it runs just before the AFTER triggers.
SELECT compare('WITH i AS (INSERT INTO t (k) SELECT 140 - g FROM generate_series(1, 40) g) SELECT',
               $$CREATE FUNCTION complain() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE division_by_zero; END';
                 CREATE TRIGGER c AFTER INSERT ON t FOR EACH ROW WHEN (NEW.id IS NULL) EXECUTE FUNCTION complain()$$);

-- A key that is too long for an index is no error in a row that another key turns away.
SELECT compare($$INSERT INTO t (id, k, name)
                 SELECT g, g, CASE g WHEN 100 THEN long_key('') ELSE g::text END FROM generate_series(150, 100, -1) g
                 ON CONFLICT DO NOTHING$$,
               'ALTER TABLE t ADD name text; CREATE UNIQUE INDEX t_name ON t USING METHOD (name)');

--
-- Scans within the statement
--
\pset format aligned
\pset tuples_only off
SET enable_seqscan = off;
SET fasthash.accelerate_btree = on;
CREATE TABLE t (k int, v int);
CREATE INDEX ON t USING hash (v);
INSERT INTO t SELECT g, 0 FROM generate_series(1, 200) g;
CREATE FUNCTION value_of(key int) RETURNS int LANGUAGE plpgsql AS 'BEGIN RETURN (SELECT v FROM t WHERE k = key); END';

-- The UPDATE's own lookups cannot see its rows, and need no flush.  A volatile function's can.
CREATE FUNCTION look_up(method text, OUT flushes bigint, OUT counted boolean) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('CREATE UNIQUE INDEX t_k ON t USING %s (k)', method);
    flushes := rise('batch_flushes', 'UPDATE t SET v = (SELECT 1 FROM t other WHERE other.k = t.k)');
    UPDATE t SET v = CASE WHEN k % 50 = 0 THEN value_of(k - 1) + 1 ELSE 5 END FROM generate_series(1, 200) g WHERE k = g;
    counted := (SELECT count(*) = 4 FROM t WHERE v = 6);
    DROP INDEX t_k;
END $$;
SELECT method, l.* FROM unnest('{btree, fastbtree, fasthash}'::text[]) method, look_up(method) l;

DROP SCHEMA unique_test CASCADE;
