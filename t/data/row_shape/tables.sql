-- The table and index of the file in this directory, which is frozen.
--
-- shaped_key.gz is that index as version 1.2 wrote it from this script, in the
-- way of ../format_1.  Its metapage has the shape of the row types.

SET fasthash.debug_seed = 20261229;

CREATE TYPE inner_row AS (a int, gone int, b text COLLATE "C");
ALTER TYPE inner_row DROP ATTRIBUTE gone;
CREATE DOMAIN inner_rows AS inner_row[];
CREATE TYPE outer_row AS (parts inner_rows, n int8);

CREATE UNLOGGED TABLE shaped (id int, whole outer_row, part inner_row);
INSERT INTO shaped
SELECT g, ROW(ARRAY[ROW(g, 'a')::inner_row], -g)::outer_row, ROW(g, NULL)::inner_row
FROM generate_series(1, 100) g;
CREATE UNIQUE INDEX shaped_key ON shaped USING fasthash (id, whole, part);
