-- fasthash_replace_index(), as far as it is the same on every server version.

CREATE SCHEMA replacing;
SET search_path = replacing, public;
SET client_min_messages = warning;

-- Everything that a replacement touches.
CREATE VIEW catalogs AS
SELECT md5(string_agg(item, ',' ORDER BY item)) FROM (
    SELECT (oid, xmin)::text FROM pg_class WHERE relnamespace = 'replacing'::regnamespace UNION ALL
    SELECT (indexrelid, xmin)::text FROM pg_index WHERE indexrelid >= 16384 UNION ALL
    SELECT (oid, xmin)::text FROM pg_constraint WHERE oid >= 16384 UNION ALL
    SELECT d::text FROM pg_depend d WHERE objid >= 16384) s(item);

-- Build an index, and say why it cannot replace old.
CREATE FUNCTION refusal(old regclass, definition text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    before text;
    detail text;
BEGIN
    EXECUTE 'CREATE ' || definition;
    before := (TABLE catalogs);
    BEGIN
        PERFORM fasthash_replace_index(old, 'n');
        RETURN 'ACCEPTED';
    EXCEPTION WHEN OTHERS THEN
        GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL;
        ASSERT before = (TABLE catalogs);
        DROP INDEX n;
        RETURN SQLSTATE || ' ' || detail;
    END;
END $$;

CREATE FUNCTION needs(index regclass) RETURNS text LANGUAGE sql AS $$
    SELECT string_agg(pg_describe_object(refclassid, refobjid, refobjsubid) || ' ' || deptype::text, ', '
                      ORDER BY refclassid, refobjid, refobjsubid)
    FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = index
$$;

CREATE TABLE t (a int NOT NULL, b text NOT NULL, c int);
INSERT INTO t SELECT g, 'Key' || g, g % 10 FROM generate_series(1, 2000) g;

-- From each method to each.  The name and comment stay, and the new index keeps
-- its own file and dependencies.  Both have statistics, and comments.
CREATE FUNCTION there(source text, target text) RETURNS boolean LANGUAGE plpgsql
SET enable_seqscan = off AS $$
DECLARE
    own text;
    new oid;
    good boolean;
BEGIN
    EXECUTE format('CREATE INDEX o ON t USING %s (lower(b)) WHERE c > 0', source);
    EXECUTE format('CREATE INDEX n ON t USING %s (lower(b)) WHERE c > 0', target);
    COMMENT ON INDEX o IS 'old';
    COMMENT ON INDEX n IS 'new';
    ALTER INDEX o ALTER 1 SET STATISTICS 77;
    ANALYZE t;
    new := to_regclass('n');
    own := needs(new);
    PERFORM fasthash_replace_index(to_regclass('o'), new);
    INSERT INTO t VALUES (0, source || target, 1);
    good := to_regclass('o') = new AND needs(new) = own AND obj_description(new, 'pg_class') = 'old'
        AND (SELECT count(*) FROM pg_index WHERE indrelid = 't'::regclass) = 1
        AND (SELECT count(*) FROM pg_statistic WHERE starelid = new) = 1
        AND (SELECT attstattarget IS NOT DISTINCT FROM 77 FROM pg_attribute WHERE attrelid = new)
        AND (SELECT count(*) FROM t WHERE lower(b) IN ('key7', source || target) AND c > 0) = 2;
    DROP INDEX o;
    RETURN good;
END $$;
SELECT source, array_agg(there(source, target))
FROM unnest('{btree,hash,fasthash,fastbtree}'::text[]) source,
     unnest('{btree,hash,fasthash,fastbtree}'::text[]) target
GROUP BY 1 ORDER BY 1;
DELETE FROM t WHERE a = 0;

-- The way out leaves nothing that depends on the extension, and the way in does.
CREATE INDEX o ON t (a);
CREATE INDEX n ON t USING fasthash (a);
SELECT fasthash_replace_index('o', 'n');
SELECT needs('o');
CREATE INDEX n ON t (a);
SELECT fasthash_replace_index('o', 'n');
SELECT needs('o');

-- No table stays clustered on an index without an order.
RESET client_min_messages;
ALTER TABLE t CLUSTER ON o;
CREATE INDEX n ON t USING fastbtree (a);
SELECT fasthash_replace_index('o', 'n');
SELECT indisclustered FROM pg_index WHERE indexrelid = 'o'::regclass;
CREATE INDEX n ON t USING fasthash (a);
SELECT fasthash_replace_index('o', 'n');
SELECT indisclustered FROM pg_index WHERE indexrelid = 'o'::regclass;
SET client_min_messages = warning;

-- What is not equivalent.
CREATE TABLE other (a int);
CREATE UNIQUE INDEX u ON t (b);
CREATE INDEX d ON t (a DESC) INCLUDE (c);
CREATE INDEX e ON t ((a + 1));
CREATE FUNCTION same_tens(int, int) RETURNS boolean IMMUTABLE RETURN $1 / 10 = $2 / 10;
CREATE FUNCTION hash_tens(int) RETURNS int IMMUTABLE RETURN $1 / 10;
CREATE OPERATOR =~ (LEFTARG = int, RIGHTARG = int, FUNCTION = same_tens);
CREATE OPERATOR CLASS tens_ops FOR TYPE int USING hash AS OPERATOR 1 =~, FUNCTION 1 hash_tens(int);
\pset format unaligned
\pset tuples_only on
SELECT definition, refusal(old::regclass, definition) FROM (VALUES
    ('o', 'INDEX n ON other (a)'),
    ('o', 'INDEX n ON t USING brin (a)'),
    ('o', 'INDEX n ON t (c)'),
    ('o', 'INDEX n ON t (a, c)'),
    ('e', 'INDEX n ON t USING fasthash ((a + 2))'),
    ('o', 'INDEX n ON t (a) WHERE c > 0'),
    ('o', 'INDEX n ON t (a) WHERE 1 = 1'),
    ('o', 'INDEX n ON t (a) NULLS NOT DISTINCT'),
    ('o', 'UNIQUE INDEX n ON t (a)'),
    ('o', 'INDEX n ON t USING hash (a tens_ops)'),
    ('u', 'INDEX n ON t USING fasthash (b)'),
    ('u', 'UNIQUE INDEX n ON t USING fasthash (b) NULLS NOT DISTINCT'),
    ('u', 'UNIQUE INDEX n ON t USING fasthash (b COLLATE "POSIX")'),
    ('u', 'UNIQUE INDEX n ON t USING fastbtree (b text_pattern_ops)'),
    ('d', 'INDEX n ON t USING fasthash (a)'),
    ('d', 'INDEX n ON t USING fastbtree (a) INCLUDE (c)')) v(old, definition);
SELECT fasthash_replace_index('o', 'o');
SELECT fasthash_replace_index('o', 't');
SELECT fasthash_replace_index('o', 0);
SELECT fasthash_replace_index('pg_class_oid_index', 'pg_class_relname_nsp_index');

-- A build that failed, and so holds too few rows.
INSERT INTO other VALUES (1), (1);
CREATE UNIQUE INDEX CONCURRENTLY failed ON other USING fasthash (a);
DELETE FROM other;
CREATE UNIQUE INDEX other_a ON other (a);
SELECT fasthash_replace_index('other_a', 'failed');

-- Indexes that are in use.
CREATE VIEW names_it AS SELECT 'o'::regclass;
SELECT refusal('o', 'INDEX n ON t (a)');
DROP VIEW names_it;
CREATE INDEX n ON t (a);
SELECT fasthash_replace_index('o', 'n') FROM t;
BEGIN READ ONLY;
SELECT fasthash_replace_index('o', 'n');
ROLLBACK;

-- It takes the owner, and can be rolled back.
CREATE ROLE regress_fasthash_replacer;
GRANT USAGE ON SCHEMA replacing TO regress_fasthash_replacer;
GRANT ALL ON t TO regress_fasthash_replacer;
SELECT md5 AS before FROM catalogs \gset
BEGIN;
SET ROLE regress_fasthash_replacer;
SAVEPOINT s;
SELECT fasthash_replace_index('o', 'n');
ROLLBACK TO s;
RESET ROLE;
ALTER TABLE t OWNER TO regress_fasthash_replacer;
SET ROLE regress_fasthash_replacer;
SELECT fasthash_replace_index('o', 'n');
SELECT pg_get_indexdef('o'::regclass);
ROLLBACK;
SELECT md5 = :'before', fasthash_verify('o', true) FROM catalogs;
DROP INDEX n;

-- The replica identity moves, but must not be lost with the new index's own.
ALTER TABLE t REPLICA IDENTITY USING INDEX u;
CREATE UNIQUE INDEX n ON t USING fasthash (b);
SELECT fasthash_replace_index('u', 'n');
SELECT pg_get_replica_identity_index('t');
CREATE UNIQUE INDEX n ON t (b);
SELECT fasthash_replace_index('n', 'u');
DROP INDEX n;

-- A constraint takes only what its definition can say.
ALTER TABLE t ADD CONSTRAINT k PRIMARY KEY (b);
SELECT refusal('k', 'UNIQUE INDEX n ON t USING fastbtree (b)');
CREATE OPERATOR CLASS twin_ops FOR TYPE text USING btree AS
    OPERATOR 1 <, OPERATOR 2 <=, OPERATOR 3 =, OPERATOR 4 >=, OPERATOR 5 >, FUNCTION 1 bttextcmp(text, text);
SELECT refusal('k', 'UNIQUE INDEX n ON t (b twin_ops)');
ALTER TABLE t REPLICA IDENTITY DEFAULT;
SELECT fasthash_replace_index('u', 'k');

-- An exclusion constraint stays one, and stays deferred.
CREATE TABLE slots (k int, CONSTRAINT x EXCLUDE USING hash (k WITH =) INITIALLY DEFERRED);
CREATE INDEX n ON slots USING fasthash (k);
BEGIN;
INSERT INTO slots VALUES (1), (1);
SELECT fasthash_replace_index('x', 'n');
ROLLBACK;
SELECT fasthash_replace_index('x', 'n');
SELECT pg_get_constraintdef(oid) FROM pg_constraint WHERE conrelid = 'slots'::regclass AND conname = 'x';
BEGIN;
INSERT INTO slots VALUES (1), (1);
COMMIT;

-- A partitioned index goes as a whole.  One partition has its columns in another order.
CREATE TABLE p (k int, v text) PARTITION BY RANGE (k);
CREATE TABLE p1 (v text, k int);
ALTER TABLE p ATTACH PARTITION p1 FOR VALUES FROM (0) TO (100);
CREATE TABLE p2 PARTITION OF p FOR VALUES FROM (100) TO (200) PARTITION BY HASH (k);
CREATE TABLE p20 PARTITION OF p2 FOR VALUES WITH (MODULUS 1, REMAINDER 0);
INSERT INTO p SELECT g, g FROM generate_series(0, 199) g;
CREATE INDEX pv ON p (v);
SELECT refusal('pv', 'INDEX n ON ONLY p USING fasthash (v)');
SELECT refusal('p1_v_idx', 'INDEX n ON p1 USING fasthash (v)');
CREATE INDEX n ON p USING fasthash (v);
CREATE INDEX loose ON p1 USING fasthash (v);
SELECT fasthash_replace_index('loose', 'p1_v_idx1');
SELECT fasthash_replace_index('pv', 'n');

-- One partition can change within its parent's method.
ALTER INDEX loose SET (fillfactor = 50);
SELECT fasthash_replace_index('p1_v_idx', 'loose');
CREATE TABLE p3 PARTITION OF p DEFAULT;
SELECT parentrelid, pg_get_indexdef(relid), needs(relid) FROM pg_partition_tree('pv') ORDER BY relid::text;
SELECT count(*), fasthash_verify('pv', true) FROM pg_indexes WHERE schemaname = 'replacing' AND tablename ~ '^p';
DROP INDEX pv;
SELECT count(*) FROM pg_indexes WHERE schemaname = 'replacing' AND tablename ~ '^p';

-- Expressions are simplified as under REINDEX: by the owner of each table, in a
-- restricted operation.  A new session has not cached the result.
CREATE FUNCTION zero() RETURNS int IMMUTABLE LANGUAGE plpgsql AS $$
BEGIN
    IF current_setting('replacing.report', true) = 'on' THEN
        RAISE WARNING 'runs as %, with path %', nullif(current_user, session_user), current_setting('search_path');
        PERFORM set_config('work_mem', '77kB', false);
        BEGIN
            PERFORM set_config('role', session_user, true);
            RAISE 'became the caller';
        EXCEPTION WHEN insufficient_privilege THEN
        END;
    END IF;
    RETURN 0;
END $$;
CREATE TABLE theirs (k int);
ALTER TABLE theirs OWNER TO regress_fasthash_replacer;
CREATE INDEX theirs_old ON theirs ((k + zero())) WHERE k > zero();
CREATE INDEX theirs_new ON theirs USING fasthash ((k + zero())) WHERE k > zero();
\connect
SET replacing.report = on;
SELECT fasthash_replace_index('replacing.theirs_old', 'replacing.theirs_new');
SELECT current_user = session_user AS as_before, current_setting('work_mem') <> '77kB' AS settings_as_before;
RESET replacing.report;

SET client_min_messages = warning;
DROP SCHEMA replacing CASCADE;
DROP ROLE regress_fasthash_replacer;
