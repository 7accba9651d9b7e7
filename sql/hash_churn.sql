--
-- Dead entries, and size under updates and refills.  Temporary tables keep
-- other sessions' snapshots from deciding what is dead.
--
\i sql/hash_helpers.psql
SET temp_buffers = '64MB';
SET enable_seqscan = off;
SET enable_bitmapscan = off;

CREATE TEMP TABLE t AS SELECT CASE WHEN g <= 2000 THEN 0 ELSE g END AS k, g AS v
FROM generate_series(1, 2300) g;
CREATE INDEX i ON t USING fasthash (k);
INSERT INTO t SELECT 1, g FROM generate_series(1, 50) g;
UPDATE t SET k = -1 WHERE v % 2 = 0 AND k + 0 <= 1 AND v <= 100;

-- One scan marks dead entries, in a bucket or in a tree, and the next skips them.
SELECT pg_temp.mark();
SELECT count(*) FROM t WHERE k IN (0, 1);
SELECT pg_temp.rise('entries_marked') AS marked, pg_temp.rise('entries_skipped') AS skipped;
SELECT pg_temp.mark();
SELECT count(*) FROM t WHERE k IN (0, 1);
SELECT pg_temp.rise('entries_marked') AS marked, pg_temp.rise('entries_skipped') AS skipped;
SELECT fasthash_verify('i', true);

-- Marks do not pass to the entries that take their places.
VACUUM (INDEX_CLEANUP ON) t;
INSERT INTO t SELECT g % 2, g FROM generate_series(1, 75) g;
SELECT pg_temp.mark();
SELECT pg_temp.agreed('SELECT * FROM t WHERE k IN (-1, 0, 1)');
SELECT pg_temp.rise('entries_skipped') AS skipped;
DROP TABLE t;

-- Updates by key, with no VACUUM.  The index on v keeps them from being HOT.
CREATE TEMP TABLE t AS SELECT md5(g::text)::uuid AS k, 0 AS v FROM generate_series(1, 4000) g;
CREATE INDEX i ON t USING fasthash (k);
CREATE INDEX ON t (v);
CREATE TEMP TABLE twin AS TABLE t;
CREATE INDEX theirs ON twin (k);
CREATE INDEX ON twin (v);
CREATE PROCEDURE pg_temp.churn(rounds int) LANGUAGE plpgsql AS $$
BEGIN
    FOR n IN 1 .. rounds * 4000 LOOP
        UPDATE t SET v = v + 1 WHERE k = md5((n * 7 % 4000 + 1)::text)::uuid;
        UPDATE twin SET v = v + 1 WHERE k = md5((n * 7 % 4000 + 1)::text)::uuid;
        IF n % 50 = 0 THEN
            COMMIT;
        END IF;
    END LOOP;
END $$;

SELECT pg_temp.mark();
CALL pg_temp.churn(4);
SELECT pg_relation_size('i') AS halfway \gset
CALL pg_temp.churn(4);
SELECT pg_relation_size('i') <= 1.15 * :halfway AS level,
       pg_relation_size('i') < pg_relation_size('theirs') AS smaller,
       pg_temp.rise('entries_shed') > 25000 AS shed, pg_temp.rise('splits_avoided') > 0 AS avoided,
       fasthash_verify('i', true);

-- When the table then grows, so does the index.
INSERT INTO t SELECT md5(g::text)::uuid, 0 FROM generate_series(4001, 20000) g;
SELECT buckets >= 38 AS grown, longest_chain <= 2 AS flat FROM fasthash_stats('i');

-- One row that is updated again and again stays in its bucket.  What waits in a
-- write buffer counts towards growth, and is not shed.
TRUNCATE t;
INSERT INTO t VALUES (md5('')::uuid, 0);
DO $$
BEGIN
    FOR n IN 1 .. 3000 LOOP
        UPDATE t SET v = v + 1 WHERE k = md5('')::uuid;
        COMMIT;
    END LOOP;
END $$;
SELECT buckets <= 1 + 2 * pages AS small, posting_pages, overflow_pages, fasthash_verify('i', true)
FROM fasthash_stats('i'), fasthash_buffer_stats('i');

-- A posting leaf sheds, too, rather than split.  It takes fewer rows if it is not packed.
SET fasthash.debug_pack = off;
TRUNCATE t;
RESET fasthash.debug_pack;
INSERT INTO t SELECT md5('')::uuid, g FROM generate_series(1, 1300) g;
DELETE FROM t WHERE v <= 500;
SELECT count(*) FROM t WHERE k = md5('')::uuid;
INSERT INTO t SELECT md5('')::uuid, 0 FROM generate_series(1, 500);
SELECT s.entries BETWEEN 1300 AND 1300 + b.entries AS shed, posting_pages, fasthash_verify('i', true)
FROM fasthash_stats('i') s, fasthash_buffer_stats('i') b;
DROP TABLE t, twin;

-- Delete all, VACUUM and refill, with new keys each time: distinct ones, and
-- repeated ones.
CREATE TEMP TABLE t (k int, few int);
CREATE INDEX i ON t USING fasthash (k);
CREATE INDEX j ON t USING fasthash (few);
PREPARE refill(int) AS INSERT INTO t SELECT $1 * 20000 + g, $1 * 4 + g % 4 FROM generate_series(1, 20000) g;
EXECUTE refill(0);
SELECT pg_relation_size('i') AS i, pg_relation_size('j') AS j \gset
\set ECHO none
SELECT unnest(ARRAY['DELETE FROM t', 'VACUUM (INDEX_CLEANUP ON) t', format('EXECUTE refill(%s)', n)])
FROM generate_series(1, 6) n \gexec
\set ECHO all
SELECT pg_relation_size('i') <= 1.2 * :i AS distinct_keys, pg_relation_size('j') <= 1.2 * :j AS repeated_keys;
