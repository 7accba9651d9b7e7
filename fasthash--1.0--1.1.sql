/* fasthash--1.0--1.1.sql */

-- complain if the script is sourced in psql, rather than by ALTER EXTENSION
\echo Use "ALTER EXTENSION fasthash UPDATE TO '1.1'" to load this file. \quit

--
-- Seeded hashes of integers
--

CREATE FUNCTION fasthash_int2_extended(smallint, bigint) RETURNS bigint
AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;

CREATE FUNCTION fasthash_int4_extended(integer, bigint) RETURNS bigint
AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;

CREATE FUNCTION fasthash_int8_extended(bigint, bigint) RETURNS bigint
AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;

--
-- Checking uniqueness
--

-- These stand beside the functions of two arguments, on which views may depend.
CREATE FUNCTION fasthash_verify(index regclass, heapallindexed boolean, checkunique boolean)
RETURNS void
AS 'MODULE_PATHNAME' LANGUAGE C STRICT PARALLEL RESTRICTED;

CREATE FUNCTION fastbtree_verify(index regclass, heapallindexed boolean, checkunique boolean)
RETURNS void
AS 'MODULE_PATHNAME' LANGUAGE C STRICT PARALLEL RESTRICTED;
