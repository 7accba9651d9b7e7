--
-- Pending entries share the fate of the subtransaction that made them.
--
\set ECHO none
\i sql/batch_setup.psql
\set ECHO all

-- Of a failed statement, only the first 16 entries reach each index.
INSERT INTO t SELECT g, g + 0 / (40 - g) FROM generate_series(1, 100) g;
SELECT batched(), hash_entries FROM audit;
TRUNCATE t;

-- After a savepoint too, and they are not written at commit.
BEGIN;
INSERT INTO t SELECT g, g FROM generate_series(1, 116) g;
SAVEPOINT s;
INSERT INTO t SELECT g, g + 0 / (227 - g) FROM generate_series(201, 300) g;
ROLLBACK TO s;
INSERT INTO t SELECT g, g FROM generate_series(301, 416) g;
COMMIT;
SELECT batched(), rows, hash_rows, btree_rows, hash_entries FROM audit;
TRUNCATE t;

-- An exception block that fails, with or without a query of its own, takes
-- nothing from the statement that called it.
CREATE FUNCTION stumble(key int) RETURNS int LANGUAGE plpgsql AS $$
BEGIN
    IF key % 25 = 0 THEN
        PERFORM FROM t LIMIT 1;
    END IF;
    RETURN key / 0;
EXCEPTION WHEN division_by_zero THEN
    RETURN key;
END $$;
INSERT INTO t SELECT stumble(g), g FROM generate_series(1, 116) g;
SELECT batched(), * FROM audit;
TRUNCATE t;

-- Statements nest, on the same index: every other inner one is rolled back.
CREATE FUNCTION nest(key int) RETURNS int LANGUAGE plpgsql AS $$
BEGIN
    IF key % 25 = 0 THEN
        INSERT INTO t SELECT -key, -key + 0 / (key % 50 * 100 + 21 - g)
        FROM generate_series(1, 30) g;
    END IF;
    RETURN key;
EXCEPTION WHEN division_by_zero THEN
    RETURN key;
END $$;
INSERT INTO t SELECT nest(g), g FROM generate_series(1, 116) g;
SELECT batched(), rows, hash_rows, btree_rows, hash_entries = rows + 2 * 16 AS dropped FROM audit;

-- The TIDs of rolled-back rows go to other rows, and no old entry is left.
VACUUM (INDEX_CLEANUP ON) t;
INSERT INTO t SELECT g, g FROM generate_series(1001, 1116) g;
TABLE audit;

-- Commands that replace or remove the index, right after a load.
\getenv builddir PG_ABS_BUILDDIR
\set file :builddir '/results/batch_rollback.data'
COPY (SELECT g, g FROM generate_series(1, 116) g) TO :'file';
BEGIN;
COPY t FROM :'file';
TRUNCATE t;
COPY t FROM :'file';
TRUNCATE t;
COPY t FROM :'file';
REINDEX TABLE t;
COPY t FROM :'file';
SAVEPOINT s;
TRUNCATE t;
COPY t FROM :'file';
DROP TABLE t CASCADE;
ROLLBACK TO s;
COMMIT;
TABLE audit;

CREATE TEMP TABLE scratch (h int, b int) ON COMMIT DELETE ROWS;
CREATE INDEX scratch_hash ON scratch USING fasthash (h);
CREATE INDEX scratch_btree ON scratch USING :btree (b);
COPY scratch FROM :'file';
BEGIN;
COPY scratch FROM :'file';
SELECT (fasthash_stats('scratch_hash')).entries, (:btree_stats('scratch_btree')).entries;
COMMIT;
DROP TABLE scratch;

DROP SCHEMA batch_test CASCADE;
