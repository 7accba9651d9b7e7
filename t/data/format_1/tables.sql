-- The tables and indexes of the files in this directory, which are frozen.
--
-- Each NAME.gz is the index NAME as format version 1 wrote it from this script,
-- on a little-endian machine with 8 kB blocks and no checksums.  Being unlogged,
-- its pages have no LSNs.  The script gives each row the same TID every time.

SET fasthash.debug_seed = 20260101;
SET fasthash.debug_group_shift = 6;
SET fasthash.batch_memory = 0;

-- Built buckets and later steps, overflow chains, a posting tree of two levels,
-- free pages, and several bitmap pages.
CREATE UNLOGGED TABLE numbers (k int8);
INSERT INTO numbers SELECT generate_series(1, 500);
CREATE INDEX numbers_k ON numbers USING fasthash (k) WITH (fillfactor = 10);
INSERT INTO numbers SELECT g::int8 << 32 FROM generate_series(1, 6500) g;
ALTER INDEX numbers_k SET (fillfactor = 100);
INSERT INTO numbers SELECT -(g / 390) - 1 FROM generate_series(0, 17999) g;
INSERT INTO numbers SELECT 0 FROM generate_series(1, 4500);

-- The way that columns and nulls make up a hash.
CREATE UNLOGGED TABLE tuples (a text COLLATE "C", b uuid, c numeric, d int2);
CREATE UNIQUE INDEX tuples_key ON tuples USING fasthash (a, b, c, d);
INSERT INTO tuples
SELECT nullif('key ' || g % 50, 'key 0'), md5(g::text)::uuid, nullif(g % 7, 0) / 2.0, g % 100 - 50
FROM generate_series(1, 300) g;
