-- The table and index of the file in this directory, which is frozen.
--
-- lines_k.gz is that index as version 1.2 wrote it from this script, in the way of
-- ../format_1.  It has lists on bucket pages, on an overflow page and on posting
-- leaves: of neighboring rows, of scattered ones and of one row, with plain entries
-- and a pointer beside them.

SET fasthash.debug_seed = 20261231;
SET fasthash.debug_group_shift = 6;
SET fasthash.batch_memory = 0;

CREATE UNLOGGED TABLE lines (k int8, v int);
CREATE INDEX lines_k ON lines USING fasthash (k) WITH (fillfactor = 100);
INSERT INTO lines
SELECT CASE WHEN g % 3 = 0 THEN 0 WHEN g % 12 < 8 THEN g % 12 WHEN g % 12 = 8 THEN 20 + g::int8 * g % 401
            ELSE -1 - g / 30 END, g
FROM generate_series(1, 30000) g;

DELETE FROM lines WHERE v % 11 = 0;
VACUUM (INDEX_CLEANUP ON) lines;

-- Some entries of each key are marked dead.
DELETE FROM lines WHERE v % 13 = 0;
SET enable_seqscan = off;
SET enable_bitmapscan = off;
SELECT FROM lines WHERE k = ANY (ARRAY(SELECT generate_series(-1001, 420::int8))) AND v < 0;
