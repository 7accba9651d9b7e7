-- Start afresh with empty tables.  Needs the variables seed, fillfactor and
-- buffer_pages.

DROP VIEW IF EXISTS parents;
DROP TABLE IF EXISTS items, children, counters_0, counters_1, counters_2, counters_3;
LOAD 'fasthash';
SET fasthash.debug_seed = :seed;
SET fasthash.debug_group_shift = 6;

-- Keys that share their hash with another, in the indexes that keep this seed.
SELECT array_agg(k ORDER BY k) AS colliding
FROM (SELECT unnest(array_agg(k)) AS k FROM generate_series(1000, 300000::bigint) k
      GROUP BY fasthash_int8_extended(k, :seed)::bit(32)::int HAVING count(*) > 1) s \gset

CREATE OR REPLACE FUNCTION colliding_key(n bigint) RETURNS bigint LANGUAGE sql IMMUTABLE
RETURN (:'colliding'::bigint[])[1 + n % cardinality(:'colliding'::bigint[])];

-- Each index has an expression of its own, so that a query can choose it.
CREATE TABLE items (id bigserial, k bigint NOT NULL, version int NOT NULL DEFAULT 0);
CREATE INDEX items_0 ON items USING fasthash (k) WITH (fillfactor = :fillfactor);
CREATE INDEX items_1 ON items USING fastbtree ((k + 1));
CREATE INDEX items_2 ON items USING fastbtree (id);
CREATE INDEX items_3 ON items ((k + 2));

-- The others are packed.
SET fasthash.debug_pack = off;
CREATE INDEX items_5 ON items USING fasthash ((k + 4)) WITH (fillfactor = :fillfactor);
RESET fasthash.debug_pack;

-- These are rebuilt all the time, which would hide damage to the others.
CREATE INDEX rebuilt_0 ON items USING fasthash ((k + 10));
CREATE INDEX rebuilt_1 ON items USING fastbtree ((k + 11));
CREATE INDEX rebuilt_2 ON items ((k + 12));
CREATE INDEX rebuilt_3 ON items USING fasthash ((k + 13)) WITH (write_buffer);

CREATE TABLE counters_0 (k bigint NOT NULL, version int NOT NULL DEFAULT 0);
CREATE TABLE counters_1 (LIKE counters_0 INCLUDING DEFAULTS);
CREATE TABLE counters_2 (LIKE counters_0 INCLUDING DEFAULTS);
CREATE TABLE counters_3 (LIKE counters_0 INCLUDING DEFAULTS);
CREATE UNIQUE INDEX unique_0 ON counters_0 USING fasthash (k) WITH (fillfactor = :fillfactor);
CREATE UNIQUE INDEX unique_1 ON counters_1 USING fastbtree (k);
ALTER TABLE counters_2 ADD CONSTRAINT unique_2 PRIMARY KEY (k);

-- Upserts batch for these.
CREATE INDEX other_0 ON counters_0 ((k + 1));
CREATE INDEX other_1 ON counters_1 USING fasthash ((k + 1));
CREATE INDEX other_2 ON counters_2 USING fastbtree ((k + 1));

-- These have write buffers, so small that entries move all the time.
SET fasthash.debug_buffer_pages = :buffer_pages;
CREATE INDEX items_4 ON items USING fasthash ((k + 3)) WITH (fillfactor = :fillfactor);
CREATE INDEX other_3 ON counters_3 USING fasthash ((k + 1));

-- From 18 on, a fasthash can be a primary key, and serve a foreign key.
SELECT current_setting('server_version_num')::int >= 180000 AS has_keys \gset
\if :has_keys
ALTER TABLE counters_3 ADD CONSTRAINT unique_3 PRIMARY KEY (k)
    WITH (method = fasthash, fillfactor = :fillfactor);
\set parents counters_3
\else
CREATE UNIQUE INDEX unique_3 ON counters_3 USING fasthash (k) WITH (fillfactor = :fillfactor);
\set parents counters_2
\endif
CREATE TABLE children (k bigint NOT NULL REFERENCES :parents ON DELETE CASCADE);
CREATE INDEX children_0 ON children USING fasthash (k);
CREATE VIEW parents AS SELECT k FROM :parents;

-- These hold nothing, but keep an update of version from being HOT.
CREATE INDEX ON items (version) WHERE version < 0;
CREATE INDEX ON counters_0 (version) WHERE version < 0;
CREATE INDEX ON counters_1 (version) WHERE version < 0;
CREATE INDEX ON counters_2 (version) WHERE version < 0;
CREATE INDEX ON counters_3 (version) WHERE version < 0;
