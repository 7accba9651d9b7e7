-- The table and index of the file in this directory, which is frozen.
--
-- mixed_key.gz is that index as version 1.1 wrote it from this script, in the
-- way of ../format_1.  All columns but the third have a seeded hash.

SET fasthash.debug_seed = 20261225;

CREATE OPERATOR CLASS unseeded_ops FOR TYPE int4 USING fasthash AS
    OPERATOR 3 =, FUNCTION 1 hashint4(int4);

CREATE UNLOGGED TABLE mixed (a int8, b text COLLATE "C", c int4, d int2[], e uuid);
INSERT INTO mixed
SELECT (g - 150)::int8 << g % 40, nullif('key ' || g % 50, 'key 0'), g, ARRAY[g, -g], md5(g::text)::uuid
FROM generate_series(1, 300) g;
CREATE UNIQUE INDEX mixed_key ON mixed USING fasthash (a, b, c unseeded_ops, d, e);
