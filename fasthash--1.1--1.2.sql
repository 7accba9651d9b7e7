/* fasthash--1.1--1.2.sql */

-- complain if the script is sourced in psql, rather than by ALTER EXTENSION
\echo Use "ALTER EXTENSION fasthash UPDATE TO '1.2'" to load this file. \quit

CREATE OR REPLACE FUNCTION fasthash_verify_all(heapallindexed boolean DEFAULT false,
                                               checkunique boolean DEFAULT false)
RETURNS TABLE (index regclass, method name, verdict text, problem text)
AS 'MODULE_PATHNAME' LANGUAGE C STRICT;
