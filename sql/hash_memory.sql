--
-- Memory does not grow with the rows inserted or the keys looked up, but for the
-- entries of a batch.
--
\i sql/hash_helpers.psql
SET enable_seqscan = off;
SET enable_bitmapscan = off;

-- Called for each row of a statement, this samples two of them.
CREATE FUNCTION pg_temp.sample(n int) RETURNS int LANGUAGE plpgsql AS $$
BEGIN
    IF n IN (10, 2000, 20000) THEN
        PERFORM set_config('regress.bytes_' || n, sum(total_bytes)::text, false)
        FROM pg_backend_memory_contexts;
    END IF;
    RETURN n;
END $$;
CREATE TEMP VIEW growth AS
SELECT current_setting('regress.bytes_20000')::int8 -
       current_setting('regress.bytes_2000')::int8 < 100000 AS flat;

-- Hashing a stored numeric or jsonb makes copies that nobody frees.
CREATE TABLE source AS
SELECT g, g::numeric AS n, jsonb_build_array(g, repeat('p', 3000)) AS j
FROM generate_series(1, 20000) g;
CREATE TABLE t (g int, n numeric, j jsonb, bytes int8);
CREATE INDEX ON t USING fasthash (n);
CREATE UNIQUE INDEX ON t USING fasthash (j);

-- The function's query would write the batch, so a load samples itself.
CREATE TEMP VIEW sampled AS
SELECT g, n, j, CASE WHEN g IN (10, 2000, 20000) THEN
    (SELECT sum((c).total_bytes) FROM (SELECT pg_get_backend_memory_contexts() c WHERE g > 0) s) END AS bytes
FROM source;

-- An entry takes 12 bytes, and a batch has some room to spare.
SELECT pg_temp.mark();
INSERT INTO t TABLE sampled;
SELECT pg_temp.rise('batch_entries') AS batched, pg_temp.rise('batch_flushes') AS flushes,
       (max(bytes) FILTER (WHERE g = 20000) - max(bytes) FILTER (WHERE g = 2000)) / 18000
       BETWEEN 10 AND 20 AS only_the_batch_grows
FROM t;

SELECT count(pg_temp.sample(s.g)) FROM source s,
    LATERAL (SELECT FROM t WHERE j = s.j LIMIT 1) found;
TABLE growth;
SELECT count(pg_temp.sample(s.g)) FROM source s,
    LATERAL (SELECT FROM t WHERE n = ANY (ARRAY[s.n, -s.n]) LIMIT 1) found;
TABLE growth;

-- Flushes leave nothing behind.
TRUNCATE t;
SET fasthash.batch_memory = '2kB';
SELECT pg_temp.mark();
INSERT INTO t SELECT g, n, to_jsonb(g), bytes FROM sampled;
SELECT pg_temp.rise('batch_flushes') > 100 AS many_flushes,
       max(bytes) FILTER (WHERE g = 20000) - max(bytes) FILTER (WHERE g = 2000) < 100000 AS flat
FROM t;

DROP VIEW sampled;
DROP TABLE source, t;
