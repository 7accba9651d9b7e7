--
-- Which keys collide depends on the index's seed.
--
\i sql/hash_helpers.psql
SET enable_seqscan = off;

-- These values are part of the disk format.
SELECT k, seed, to_hex(fasthash_int8_extended(k, seed)) AS hash,
       fasthash_int2_extended(k::int2, seed) = fasthash_int8_extended(k, seed) AND
       fasthash_int4_extended(k, seed) = fasthash_int8_extended(k, seed) AS alike,
       fasthash_int8_extended(k, seed)::bit(32) = fasthash_int8(k)::bit(32) AS unseeded
FROM unnest('{-1,7}'::int[]) k, unnest('{0,1,4294967295}'::int8[]) seed;

-- Build a unique index, and return how many keys had to be compared.
CREATE FUNCTION pg_temp.compared(columns text) RETURNS bigint LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_temp.mark();
    EXECUTE format('CREATE UNIQUE INDEX i ON t USING fasthash (%s)', columns);
    PERFORM fasthash_verify('i', true);
    DROP INDEX i;
    RETURN pg_temp.rise('keys_compared');
END $$;

-- Keys that the types' plain functions confuse.
CREATE TABLE t AS
SELECT unnest(array_agg(g::text)) AS k FROM generate_series(1, 250000) g
GROUP BY hashtext(g::text) HAVING count(*) > 1;
SELECT count(*) > 0 AS collisions FROM t;
SELECT pg_temp.compared('k') AS text, pg_temp.compared('(ARRAY[k])') AS array;
DROP TABLE t;
CREATE TABLE t AS
SELECT unnest(array_agg(g)) AS k FROM generate_series(1, 250000::int8) g
GROUP BY fasthash_int8(g) HAVING count(*) > 1;
SELECT count(*) > 0 AS collisions FROM t;
SELECT pg_temp.compared('k');
DROP TABLE t;

-- Such keys are no trouble in bulk, either.  This undoes fasthash_int8()'s mix.
CREATE FUNCTION pg_temp.times(a int8, b numeric) RETURNS int8
RETURN ((a * b) % 2::numeric ^ 64 + 3 * 2::numeric ^ 63) % 2::numeric ^ 64 - 2::numeric ^ 63;
CREATE FUNCTION pg_temp.unshift(a int8, n int) RETURNS int8
RETURN (a::bit(64) # (a::bit(64) >> n) # (a::bit(64) >> 2 * n))::int8;
CREATE TABLE t AS
SELECT pg_temp.unshift(pg_temp.times(pg_temp.unshift(pg_temp.times(g, 3573116690164977347), 27),
                                     10871156337175269513), 30) AS k
FROM generate_series(1, 8000) g;
SELECT count(DISTINCT k) AS keys, count(DISTINCT fasthash_int8(k)) AS plain_hashes FROM t;
SELECT pg_temp.compared('k');
DROP TABLE t;

-- Under function 1 of this class, all keys collide.
CREATE FUNCTION no_hash(int4) RETURNS int LANGUAGE sql IMMUTABLE RETURN 0;
CREATE FUNCTION no_hash(int8) RETURNS int LANGUAGE sql IMMUTABLE RETURN 0;
CREATE OPERATOR CLASS poor_ops FOR TYPE int4 USING fasthash AS
    OPERATOR 3 =, OPERATOR 3 = (int4, int8), FUNCTION 1 no_hash(int4), FUNCTION 1 (int8, int8) no_hash(int8);
CREATE TABLE t AS SELECT g AS k FROM generate_series(1, 100) g;
CREATE TABLE old AS TABLE t;
CREATE INDEX old_k ON old USING fasthash (k poor_ops);
SELECT pg_temp.compared('k poor_ops');

-- Function 2 counts once the whole family has it, in a session that knew it without.
ALTER OPERATOR FAMILY poor_ops USING fasthash ADD FUNCTION 2 (int4, int4) fasthash_int4_extended(int4, int8);
SELECT pg_temp.compared('k poor_ops');
ALTER OPERATOR FAMILY poor_ops USING fasthash ADD FUNCTION 2 (int8, int8) fasthash_int8_extended(int8, int8);
SELECT pg_temp.compared('k poor_ops');

-- An index keeps its hash until it is rebuilt.
INSERT INTO old VALUES (101);
\set collisions 'SELECT pg_temp.figure(''Rows Removed by Index Recheck'', ''SELECT * FROM old WHERE k = 5::int8'') AS collisions'
:collisions, fasthash_verify('old_k', true);
REINDEX INDEX old_k;
:collisions, pg_temp.agreed('SELECT * FROM old WHERE k = 5::int8');

-- It never falls back on function 1.
ALTER OPERATOR FAMILY poor_ops USING fasthash DROP FUNCTION 2 (int8, int8);
SELECT * FROM old WHERE k = 5::int8;
REINDEX INDEX old_k;
SELECT * FROM old WHERE k = 5::int8;
DROP TABLE t, old;
DROP OPERATOR FAMILY poor_ops USING fasthash;
DROP FUNCTION no_hash(int4), no_hash(int8);

-- A type that core can hash only without a seed, inside others, beside a seeded column.
CREATE TYPE plain;
CREATE FUNCTION plain_in(cstring) RETURNS plain LANGUAGE internal IMMUTABLE STRICT AS 'int4in';
CREATE FUNCTION plain_out(plain) RETURNS cstring LANGUAGE internal IMMUTABLE STRICT AS 'int4out';
CREATE TYPE plain (INPUT = plain_in, OUTPUT = plain_out, LIKE = int4);
CREATE FUNCTION plain_equal(plain, plain) RETURNS boolean LANGUAGE internal IMMUTABLE STRICT AS 'int4eq';
CREATE FUNCTION plain_hash(plain) RETURNS int LANGUAGE internal IMMUTABLE STRICT AS 'hashint4';
CREATE OPERATOR = (FUNCTION = plain_equal, LEFTARG = plain, RIGHTARG = plain, HASHES);
CREATE OPERATOR CLASS plain_ops DEFAULT FOR TYPE plain USING hash AS OPERATOR 1 =, FUNCTION 1 plain_hash(plain);
CREATE TYPE pair AS (n int, p plain);
CREATE DOMAIN plains AS plain[];
CREATE TABLE t AS
SELECT g AS k, ARRAY[g::text::plain]::plains AS a, (g, g::text::plain)::pair AS r FROM generate_series(1, 100) g;
CREATE INDEX ON t USING fasthash (a, k, r);
SELECT pg_temp.agreed($$SELECT k FROM t WHERE a = '{5}' AND k = 5 AND r = '(5,5)'::pair$$);
DROP TABLE t;
DROP OPERATOR FAMILY plain_ops USING hash;
DROP TYPE plain, pair CASCADE;
