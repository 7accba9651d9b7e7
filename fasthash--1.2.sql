/* fasthash--1.2.sql */

-- complain if the script is sourced in psql, rather than by CREATE EXTENSION
\echo Use "CREATE EXTENSION fasthash" to load this file. \quit

-- Others may be able to create objects in our schema.  So each call of a function
-- or an operator has exactly its argument types, which no overload matches better.

--
-- The access methods
--

CREATE FUNCTION fasthash_handler(internal)
RETURNS index_am_handler
AS 'MODULE_PATHNAME' LANGUAGE C;

CREATE ACCESS METHOD fasthash TYPE INDEX HANDLER fasthash_handler;
COMMENT ON ACCESS METHOD fasthash IS 'compact hash index';

CREATE FUNCTION fastbtree_handler(internal)
RETURNS index_am_handler
AS 'MODULE_PATHNAME' LANGUAGE C;

CREATE ACCESS METHOD fastbtree TYPE INDEX HANDLER fastbtree_handler;
COMMENT ON ACCESS METHOD fastbtree IS 'b-tree with a fast path for ascending keys';

--
-- Operator classes
--

CREATE FUNCTION fasthash_int2(smallint) RETURNS integer
AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;

CREATE FUNCTION fasthash_int4(integer) RETURNS integer
AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;

CREATE FUNCTION fasthash_int8(bigint) RETURNS integer
AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;

CREATE FUNCTION fasthash_int2_extended(smallint, bigint) RETURNS bigint
AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;

CREATE FUNCTION fasthash_int4_extended(integer, bigint) RETURNS bigint
AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;

CREATE FUNCTION fasthash_int8_extended(bigint, bigint) RETURNS bigint
AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;

CREATE FUNCTION fasthash_sync_opclasses(core_only boolean DEFAULT false)
RETURNS TABLE (method text, kind text, name text)
AS 'MODULE_PATHNAME' LANGUAGE C STRICT;

REVOKE ALL ON FUNCTION fasthash_sync_opclasses(boolean) FROM PUBLIC;

-- Give both methods the operator classes of the built-in types.
SELECT FROM fasthash_sync_opclasses(true);

CREATE FUNCTION fasthash_suspect_indexes(
    OUT index regclass,
    OUT key_column integer,
    OUT type regtype,
    OUT certain boolean,
    OUT problem text,
    OUT remedy text)
RETURNS SETOF record
AS 'MODULE_PATHNAME' LANGUAGE C STRICT PARALLEL RESTRICTED;

--
-- Commands that change a schema
--

CREATE FUNCTION fasthash_command_start() RETURNS event_trigger
AS 'MODULE_PATHNAME' LANGUAGE C;

-- This loads the library in time for the commands that make an index, that
-- declare or move an operator class, or that change a row type.
CREATE EVENT TRIGGER fasthash_command_start ON ddl_command_start
EXECUTE FUNCTION fasthash_command_start();
ALTER EVENT TRIGGER fasthash_command_start ENABLE ALWAYS;

--
-- Checking for damage
--

CREATE FUNCTION fasthash_verify(index regclass, heapallindexed boolean DEFAULT false)
RETURNS void
AS 'MODULE_PATHNAME' LANGUAGE C STRICT PARALLEL RESTRICTED;

CREATE FUNCTION fasthash_verify(index regclass, heapallindexed boolean, checkunique boolean)
RETURNS void
AS 'MODULE_PATHNAME' LANGUAGE C STRICT PARALLEL RESTRICTED;

CREATE FUNCTION fastbtree_verify(index regclass, heapallindexed boolean DEFAULT false)
RETURNS void
AS 'MODULE_PATHNAME' LANGUAGE C STRICT PARALLEL RESTRICTED;

CREATE FUNCTION fastbtree_verify(index regclass, heapallindexed boolean, checkunique boolean)
RETURNS void
AS 'MODULE_PATHNAME' LANGUAGE C STRICT PARALLEL RESTRICTED;

CREATE FUNCTION fasthash_verify_all(
    heapallindexed boolean DEFAULT false, checkunique boolean DEFAULT false)
RETURNS TABLE (index regclass, method name, verdict text, problem text)
AS 'MODULE_PATHNAME' LANGUAGE C STRICT;

--
-- Switching an index
--

CREATE FUNCTION fasthash_advice(
    min_size bigint DEFAULT 1048576, buffer_rows bigint DEFAULT -1)
RETURNS TABLE (index regclass, method name, size bigint, choice text, write_buffer boolean,
               reason text, estimated_size bigint, loses text, statements text[],
               evidence text, unused boolean, acceleration text,
               unproven_statements text[], undo_statements text[])
AS 'MODULE_PATHNAME' LANGUAGE C STRICT;

CREATE FUNCTION fasthash_replace_index(old regclass, new regclass) RETURNS void
AS 'MODULE_PATHNAME' LANGUAGE C STRICT;

--
-- Monitoring
--

CREATE FUNCTION fasthash_stats(index regclass,
    OUT format_version integer,
    OUT entries bigint,
    OUT counted_entries bigint,
    OUT buckets bigint,
    OUT overflow_pages bigint,
    OUT free_pages bigint,
    OUT posting_pages bigint,
    OUT leaked_pages bigint,
    OUT longest_chain integer,
    OUT bytes_per_entry double precision)
AS 'MODULE_PATHNAME' LANGUAGE C STRICT PARALLEL RESTRICTED;

CREATE FUNCTION fasthash_buffer_stats(index regclass,
    OUT pages bigint,
    OUT entries bigint,
    OUT capacity bigint)
AS 'MODULE_PATHNAME' LANGUAGE C STRICT PARALLEL RESTRICTED;

CREATE FUNCTION fastbtree_stats(index regclass,
    OUT levels integer,
    OUT pages bigint,
    OUT leaf_pages bigint,
    OUT internal_pages bigint,
    OUT free_pages bigint,
    OUT entries bigint,
    OUT posting_lists bigint,
    OUT leaf_fill double precision)
AS 'MODULE_PATHNAME' LANGUAGE C STRICT PARALLEL RESTRICTED;

CREATE FUNCTION fasthash_activity(OUT counter text, OUT value bigint)
RETURNS SETOF record
AS 'MODULE_PATHNAME' LANGUAGE C STRICT PARALLEL RESTRICTED;

CREATE FUNCTION fasthash_server_activity(OUT counter text, OUT value bigint)
RETURNS SETOF record
AS 'MODULE_PATHNAME' LANGUAGE C STRICT PARALLEL RESTRICTED;

CREATE FUNCTION fasthash_batching("table" regclass)
RETURNS TABLE (index regclass, table_name regclass, method name,
               copy boolean, insert boolean, upsert boolean, update boolean,
               reason text, remedy text)
AS 'MODULE_PATHNAME' LANGUAGE C STRICT;

CREATE FUNCTION fasthash_index_summary(index oid,
    OUT entries bigint,
    OUT fill double precision,
    OUT reindex_would_shrink boolean,
    OUT format_version integer,
    OUT features text[])
AS 'MODULE_PATHNAME' LANGUAGE C STRICT PARALLEL RESTRICTED;

-- Without this, no view can be created if our schema is pg_catalog.
SET LOCAL allow_system_table_mods = on;

CREATE VIEW fasthash_indexes AS
SELECT c.oid::regclass AS index, i.indrelid::regclass AS table_name, am.amname AS method,
       i.indisvalid AS valid, pg_catalog.pg_relation_size(c.oid::regclass) AS size,
       s.entries, s.fill, s.reindex_would_shrink, c.reloptions AS options, s.format_version, s.features
FROM pg_class c JOIN pg_am am ON am.oid = c.relam JOIN pg_index i ON i.indexrelid = c.oid,
     fasthash_index_summary(c.oid) s
WHERE am.amname = ANY ('{fasthash,fastbtree}'::name[]);

SET LOCAL allow_system_table_mods TO DEFAULT;

GRANT SELECT ON fasthash_indexes TO PUBLIC;
