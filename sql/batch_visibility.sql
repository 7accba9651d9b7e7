--
-- Whatever reads an index in the midst of a batching statement finds all rows.
--
\set ECHO none
\i sql/batch_setup.psql
\set ECHO all

-- A volatile function sees the rows that its own statement has inserted.
CREATE FUNCTION after_previous(key int) RETURNS int LANGUAGE plpgsql AS $$
BEGIN
    IF key % 10 = 0 THEN
        ASSERT (SELECT (hash, btree) = (1, 1) FROM found(key - 1));
    END IF;
    RETURN key;
END $$;
INSERT INTO t SELECT after_previous(g), g FROM generate_series(1, 116) g;
SELECT batched(), * FROM audit;
TRUNCATE t;

-- So do row triggers, under INSERT and COPY.  This one runs a query for every
-- row, and after four flushes of one entry each statement stops batching.
CREATE FUNCTION check_row() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF TG_WHEN = 'BEFORE' THEN
        PERFORM after_previous(NEW.h);
    ELSE
        ASSERT (SELECT (hash, btree) = (1, 1) FROM found(NEW.h));
    END IF;
    RETURN NEW;
END $$;
\getenv builddir PG_ABS_BUILDDIR
\set file :builddir '/results/batch_visibility.data'
COPY (SELECT g, g FROM generate_series(201, 316) g) TO :'file';

CREATE TRIGGER checker BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION check_row();
INSERT INTO t SELECT g, g FROM generate_series(1, 116) g;
COPY t FROM :'file';
SELECT batched(), * FROM audit;
TRUNCATE t;

CREATE OR REPLACE TRIGGER checker AFTER INSERT ON t FOR EACH ROW EXECUTE FUNCTION check_row();
INSERT INTO t SELECT g, g FROM generate_series(1, 116) g;
COPY t FROM :'file';
SELECT batched(), * FROM audit;
TRUNCATE t;

-- And statement triggers.
CREATE FUNCTION check_statement() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    ASSERT (SELECT bool_and((hash, btree) = (1, 1)) FROM added, found(h));
    RETURN NULL;
END $$;
CREATE OR REPLACE TRIGGER checker AFTER INSERT ON t REFERENCING NEW TABLE AS added
FOR EACH STATEMENT EXECUTE FUNCTION check_statement();
INSERT INTO t SELECT g, g FROM generate_series(1, 116) g;
COPY t FROM :'file';
SELECT batched(), * FROM audit;
DROP TRIGGER checker ON t;
TRUNCATE t;

-- A foreign key's action finds the rows that the same statement inserted.
CREATE TABLE keys (k int PRIMARY KEY);
INSERT INTO keys SELECT generate_series(0, 116);
ALTER TABLE t ADD FOREIGN KEY (h) REFERENCES keys ON DELETE CASCADE,
              ADD FOREIGN KEY (b) REFERENCES keys ON DELETE CASCADE;
SET enable_seqscan = off;
WITH w AS (INSERT INTO t SELECT g, 0 FROM generate_series(1, 116) g)
DELETE FROM keys WHERE k = 116;
WITH w AS (INSERT INTO t SELECT 0, g FROM generate_series(1, 115) g)
DELETE FROM keys WHERE k = 115;
RESET enable_seqscan;
SELECT batched(), rows, hash_rows, btree_rows FROM audit;
DROP TABLE keys CASCADE;
TRUNCATE t;

-- Several parts of a statement share a batch, and one that nothing reads runs
-- only as the statement finishes.
WITH read AS (INSERT INTO t SELECT g, g FROM generate_series(1, 116) g RETURNING *),
     unread AS (INSERT INTO t SELECT g, g FROM generate_series(1, 116) g)
INSERT INTO t SELECT * FROM read;
SELECT batched(), * FROM audit;
TRUNCATE t;

-- A statement can scan the index that it adds to, and meets no row twice.
INSERT INTO t SELECT g % 2, g % 2 FROM generate_series(1, 1000) g;
SET enable_seqscan = off;
SET enable_bitmapscan = off;
INSERT INTO t SELECT * FROM t WHERE h IN (0, 1);
INSERT INTO t SELECT * FROM t WHERE b >= 0;
RESET enable_seqscan;
RESET enable_bitmapscan;
SELECT batched() > 0 AS batched, * FROM audit;

-- A cursor keeps its place while batches are written under it.
BEGIN;
SET LOCAL enable_seqscan = off;
SET LOCAL enable_bitmapscan = off;
DECLARE by_hash SCROLL CURSOR FOR SELECT * FROM t WHERE h = 0;
DECLARE by_btree SCROLL CURSOR FOR SELECT * FROM t WHERE b = 0;
MOVE 500 by_hash;
MOVE 500 by_btree;
INSERT INTO t SELECT g % 2 * g, g % 2 * g FROM generate_series(1, 5000) g;
MOVE ALL by_hash;
\echo :ROW_COUNT
MOVE ALL by_btree;
\echo :ROW_COUNT
MOVE BACKWARD ALL by_hash;
\echo :ROW_COUNT
MOVE BACKWARD ALL by_btree;
\echo :ROW_COUNT
COMMIT;
SELECT batched() > 0 AS batched, * FROM audit;
TRUNCATE t;

-- A parallel worker cannot see this backend's memory.
CREATE FUNCTION process() RETURNS int LANGUAGE plpgsql PARALLEL SAFE AS
    'BEGIN RETURN pg_backend_pid(); END';
CREATE FUNCTION finders(key int) RETURNS SETOF int LANGUAGE plpgsql
SET enable_seqscan = off SET enable_bitmapscan = off AS $$
BEGIN
    RETURN QUERY SELECT process() FROM t WHERE h = key
                 UNION ALL SELECT process() FROM t WHERE b = key;
END $$;
BEGIN;
SELECT set_config(name, 'on', true) FROM pg_settings
WHERE name IN ('force_parallel_mode', 'debug_parallel_query');
INSERT INTO t
SELECT g, CASE WHEN g < 116 THEN g
               ELSE (SELECT -count(*) FROM finders(g - 1) pid WHERE pid <> pg_backend_pid()) END
FROM generate_series(1, 116) g;
COMMIT;
SELECT batched(), -b AS found_by_worker FROM t WHERE h = 116;

-- The checking functions write the batch before they look.
TRUNCATE t;
INSERT INTO t
SELECT g, CASE g WHEN 50 THEN (SELECT entries FROM fasthash_stats('t_hash') WHERE g > 0)
                 WHEN 90 THEN (SELECT entries FROM :btree_stats('t_btree') WHERE g > 0)
          END
FROM generate_series(1, 116) g;
SELECT batched();
SELECT h, b AS entries FROM t WHERE b IS NOT NULL ORDER BY h;

DROP SCHEMA batch_test CASCADE;
