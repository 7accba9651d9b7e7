-- The table and index of the file in this directory, which is frozen.
--
-- events_k.gz is that index as version 1.1 wrote it from this script, in the way
-- of ../format_1.  Its buffer has built pages, steps of one slot and of two, and a
-- slot that is not in use.  Key 0 is both there and in a posting tree.

SET fasthash.debug_seed = 20261226;
SET fasthash.debug_group_shift = 6;
SET fasthash.debug_buffer_pages = 3;
SET fasthash.batch_memory = 0;

CREATE UNLOGGED TABLE events (k int8);
CREATE INDEX events_k ON events USING fasthash (k) WITH (write_buffer = on, fillfactor = 10);
INSERT INTO events SELECT CASE WHEN g % 20 = 0 THEN 0 ELSE g END FROM generate_series(1, 36000) g;

-- A thin index makes a small file.
DELETE FROM events WHERE k % 31 <> 0;
VACUUM (INDEX_CLEANUP ON) events;
