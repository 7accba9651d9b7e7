--
-- Memory does not grow with the rows inserted or the keys looked up.
--
\i sql/hash_helpers.psql
SET fasthash.batch_memory = 0;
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
CREATE TABLE t (g int, n numeric, j jsonb);
CREATE INDEX ON t USING fasthash (n);
CREATE UNIQUE INDEX ON t USING fasthash (j);

INSERT INTO t SELECT pg_temp.sample(g), n, j FROM source;
TABLE growth;
SELECT count(pg_temp.sample(s.g)) FROM source s,
    LATERAL (SELECT FROM t WHERE j = s.j LIMIT 1) found;
TABLE growth;
SELECT count(pg_temp.sample(s.g)) FROM source s,
    LATERAL (SELECT FROM t WHERE n = ANY (ARRAY[s.n, -s.n]) LIMIT 1) found;
TABLE growth;

DROP TABLE source, t;
