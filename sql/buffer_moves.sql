-- Entries pass through the write buffer, and are found wherever they are.
\i sql/hash_helpers.psql
SET fasthash.debug_pack = off;
SET fasthash.batch_memory = 0;

-- Single rows fill the buffer, move on by the dozen, and are counted once.
CREATE TABLE t (k int, v int);
CREATE UNIQUE INDEX i ON t USING fasthash (k) WITH (write_buffer, fillfactor = 10);
SELECT pg_temp.mark();
INSERT INTO t SELECT g, g FROM generate_series(1, 40000) g;
SELECT pg_temp.rise('inserts') AS inserts, pg_temp.rise('entries_buffered') AS buffered,
       pg_temp.rise('entries_moved') + entries AS moved_or_waiting,
       pg_temp.rise('entries_moved') / pg_temp.rise('buffer_moves') > 32 AS by_the_dozen,
       pg_temp.rise('buffer_splits') AS buffer_splits, pages
FROM fasthash_buffer_stats('i');
SELECT entries, abs(counted_entries - entries) <= 128 AS counted_once, buckets / 32 AS due, leaked_pages
FROM fasthash_stats('i');
SELECT fasthash_verify('i', true);

-- A lookup reads one more page.
SELECT pg_temp.mark();
SELECT pg_temp.agreed('SELECT * FROM t WHERE k = 40000');
SELECT pg_temp.rise('lookup_pages') / pg_temp.rise('lookups') AS pages;
SELECT pg_temp.agreed('SELECT * FROM t WHERE k = ANY (ARRAY(SELECT generate_series(1, 50000, 7)))');

-- A key is taken in either place.
INSERT INTO t VALUES (1);
INSERT INTO t VALUES (40000);
INSERT INTO t SELECT generate_series(1, 40001, 10) ON CONFLICT DO NOTHING RETURNING k;

-- So it is for batches: a sparse one goes through the buffer, and a dense one past it.
RESET fasthash.batch_memory;
SET fasthash.batch_unique = on;
SELECT pg_temp.mark();
INSERT INTO t SELECT generate_series(50001, 51000);
SELECT pg_temp.rise('batch_entries') > 900 AS batched, pg_temp.rise('entries_buffered') AS buffered;
SELECT pg_temp.mark();
INSERT INTO t SELECT generate_series(51001, 88999);
SELECT pg_temp.rise('entries_buffered') AS before_the_last_early_check;
INSERT INTO t VALUES (90000);
INSERT INTO t SELECT generate_series(90000, 89000, -1) ORDER BY 1;
INSERT INTO t SELECT g FROM generate_series(-1000, 1) g;
INSERT INTO t SELECT generate_series(100001, 140000) UNION ALL SELECT 90000;
RESET fasthash.batch_unique;
SELECT fasthash_verify('i', true, true);

-- VACUUM takes dead entries from both levels, and moves none.
DELETE FROM t WHERE k % 2 = 0;
SELECT pg_temp.mark();
VACUUM (INDEX_CLEANUP ON) t;
SELECT pg_temp.rise('entries_moved') AS moved, entries, counted_entries, (SELECT count(*) FROM t) AS rows
FROM fasthash_stats('i');
SELECT reltuples FROM pg_class WHERE oid = 'i'::regclass;
SELECT fasthash_verify('i', true);

-- In an index that is not unique, each bucket's share of a batch decides too.
TRUNCATE t;
DROP INDEX i;
INSERT INTO t SELECT g, g FROM generate_series(1, 10000) g;
CREATE INDEX i ON t USING fasthash (k) WITH (write_buffer, fillfactor = 10);
SELECT pg_temp.mark();
INSERT INTO t SELECT generate_series(1, 1000);
SELECT pg_temp.rise('batch_entries') > 900 AS batched, pg_temp.rise('entries_buffered') AS buffered;
SELECT pg_temp.mark();
INSERT INTO t SELECT generate_series(1, 5000);
SELECT pg_temp.rise('entries_buffered') + pg_temp.rise('batch_entries') AS one_or_the_other;
SELECT pg_temp.mark();
INSERT INTO t SELECT 7 FROM generate_series(1, 500);
SELECT pg_temp.rise('entries_buffered') < 50 AS mostly_direct;
SELECT fasthash_verify('i', true);

-- A scan that lacks a column lists the buffer's hashes too.
CREATE INDEX pair ON t USING fasthash (v, k) WITH (write_buffer);
INSERT INTO t VALUES (-1, -1), (-2, -1);
SELECT pg_temp.agreed('SELECT * FROM t WHERE v = -1');

-- Repeated keys move on into trees.  After a VACUUM, rows fill gaps all over the
-- table, so the buffer has TIDs of every leaf's range.
TRUNCATE t;
DROP INDEX i, pair;
SET fasthash.batch_memory = 0;
SET fasthash.debug_buffer_pages = 1;
CREATE INDEX i ON t USING fasthash (k);
SELECT pg_temp.mark();
INSERT INTO t SELECT CASE WHEN g % 10 = 0 THEN g ELSE g % 3 END, g FROM generate_series(1, 15000) g;
SELECT pg_temp.rise('postings_created') AS trees, counted_entries < 1500 + 800 + 128 AS posted_are_not_counted,
       posting_pages <= 3 * 5 AS full_leaves
FROM fasthash_stats('i');
DELETE FROM t WHERE v % 17 = 0;
VACUUM (INDEX_CLEANUP ON) t;
INSERT INTO t SELECT g % 3, -g FROM generate_series(1, 850) g;
SELECT k, pg_temp.agreed('SELECT * FROM t WHERE k = ' || k) FROM generate_series(0, 2) k;
SELECT fasthash_verify('i', true);

BEGIN;
SET LOCAL enable_seqscan = off;
SET LOCAL enable_bitmapscan = off;
DO $$
DECLARE
    c SCROLL CURSOR FOR SELECT ctid FROM t WHERE k = 1;
    one tid;
    forward tid[];
    backward tid[];
BEGIN
    OPEN c;
    LOOP
        FETCH c INTO one;
        EXIT WHEN NOT FOUND;
        forward := forward || one;
        -- The entries ahead move while the cursor is under way.
        IF cardinality(forward) = 100 THEN
            INSERT INTO t SELECT 1 FROM generate_series(1, 900);
        END IF;
    END LOOP;
    LOOP
        FETCH PRIOR FROM c INTO one;
        EXIT WHEN NOT FOUND;
        backward := one || backward;
    END LOOP;
    ASSERT forward = ARRAY(SELECT ctid FROM t WHERE k + 0 = 1 AND v IS NOT NULL ORDER BY 1);
    ASSERT backward = forward;
END $$;
COMMIT;
DROP TABLE t;

-- Marks go along with their entries, and those that stay keep theirs.
CREATE TEMP TABLE t (k int, v int);
CREATE INDEX i ON t USING fasthash (k) WITH (fillfactor = 10);
INSERT INTO t SELECT g, g FROM generate_series(1, 800) g;
DELETE FROM t WHERE k % 2 = 0;
SET enable_seqscan = off;
SET enable_bitmapscan = off;
SELECT count(v) FROM t WHERE k = ANY (ARRAY(SELECT generate_series(1, 800)));
SELECT pg_temp.mark();
INSERT INTO t SELECT g, g FROM generate_series(801, 1000) g;
SELECT count(v) FROM t WHERE k = ANY (ARRAY(SELECT generate_series(1, 1000)));
SELECT pg_temp.rise('entries_moved') BETWEEN 200 AND 600 AS some_moved,
       pg_temp.rise('entries_skipped') + pg_temp.rise('entries_shed') AS still_known_dead;

-- Updates level off without VACUUM.
CREATE INDEX ON t (v);
CREATE PROCEDURE pg_temp.churn(rounds int) LANGUAGE plpgsql AS $$
BEGIN
    FOR round IN 1..rounds LOOP
        UPDATE t SET v = v + 1 WHERE k = ANY (ARRAY(SELECT generate_series(1, 1000)));
        COMMIT;
    END LOOP;
END $$;
ALTER INDEX i RESET (fillfactor);
REINDEX INDEX i;
CALL pg_temp.churn(20);
SELECT pg_relation_size('i') AS settled \gset
CALL pg_temp.churn(40);
SELECT pg_relation_size('i') <= 1.25 * :settled AS level, entries < 5000 AS few FROM fasthash_stats('i');
SELECT fasthash_verify('i', true);
DROP TABLE t;
