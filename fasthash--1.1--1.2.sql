/* fasthash--1.1--1.2.sql */

-- complain if the script is sourced in psql, rather than by ALTER EXTENSION
\echo Use "ALTER EXTENSION fasthash UPDATE TO '1.2'" to load this file. \quit

-- The helpers of the functions that move to C.
DROP FUNCTION
    fasthash_advice_columns(regclass),
    fasthash_advice_keys(regclass),
    fasthash_advice_obstacle(regclass),
    fasthash_advice_order(regclass, float8),
    fasthash_advice_size(float8, float8),
    fasthash_advice_statements(regclass, boolean),
    fasthash_advice_tree(regclass),
    fasthash_mirror_classes(oid, oid, boolean),
    fasthash_mirror_family(oid, name, boolean),
    fasthash_mirror_fill(oid, oid, boolean),
    fasthash_mirror_members(oid, oid, boolean, boolean),
    fasthash_mirror_place(oid, name, boolean),
    fasthash_warn_of_suspects(oid, oid);

-- A dump names a function's columns by position.  So it would give the name of a
-- column that follows those of fasthash_advice() to one of its new ones.
DO $$
DECLARE
    dependent pg_catalog.regclass;
BEGIN
    FOR dependent IN
        SELECT DISTINCT r.ev_class
        FROM pg_catalog.pg_depend d JOIN pg_catalog.pg_rewrite r ON r.oid OPERATOR(pg_catalog.=) d.objid
        WHERE d.classid OPERATOR(pg_catalog.=) r.tableoid
          AND d.refclassid OPERATOR(pg_catalog.=) 'pg_catalog.pg_proc'::pg_catalog.regclass::pg_catalog.oid
          AND d.refobjid OPERATOR(pg_catalog.=) 'fasthash_advice(bigint, bigint)'::pg_catalog.regprocedure::pg_catalog.oid
          AND pg_catalog.pg_get_ruledef(r.oid) OPERATOR(pg_catalog.~)
              'fasthash_advice[(].*WITH ORDINALITY|ROWS FROM[(].*fasthash_advice[(]'::pg_catalog.text
        ORDER BY 1
    LOOP
        RAISE WARNING 'a dump of view % may not restore correctly', dependent
        USING DETAIL = 'It uses WITH ORDINALITY or ROWS FROM, and fasthash_advice() gains columns.',
              HINT = 'Drop the view, and create it again from its original text.';
    END LOOP;
END
$$;

-- fasthash_advice() gains result columns.  No command can add them, and dropping the
-- function would take its privileges and the views on it.  A view goes on reading the
-- columns that it knows, as when a function's row type gains one.  CREATE OR REPLACE,
-- below, checks the result.
UPDATE pg_catalog.pg_proc
SET proallargtypes = '{int8, int8, regclass, name, int8, text, bool, text, int8, text, text[],
                       text, bool, text, text[], text[]}'::pg_catalog.regtype[]::pg_catalog.oid[],
    proargmodes = '{i, i, t, t, t, t, t, t, t, t, t, t, t, t, t, t}',
    proargnames = '{min_size, buffer_rows, index, method, size, choice, write_buffer, reason,
                    estimated_size, loses, statements,
                    evidence, unused, acceleration, unproven_statements, undo_statements}'
WHERE oid OPERATOR(pg_catalog.=) 'fasthash_advice(bigint, bigint)'::pg_catalog.regprocedure::pg_catalog.oid;

-- Shared part: the Makefile copies all that follows to fasthash--1.0--1.2.sql.

-- Where these exist, they are not yet C.  Replacing them keeps their privileges, and
-- the views on them.

CREATE OR REPLACE FUNCTION fasthash_sync_opclasses(core_only boolean DEFAULT false)
RETURNS TABLE (method text, kind text, name text)
AS 'MODULE_PATHNAME' LANGUAGE C STRICT;

CREATE OR REPLACE FUNCTION fasthash_verify_all(
    heapallindexed boolean DEFAULT false, checkunique boolean DEFAULT false)
RETURNS TABLE (index regclass, method name, verdict text, problem text)
AS 'MODULE_PATHNAME' LANGUAGE C STRICT;

CREATE OR REPLACE FUNCTION fasthash_advice(
    min_size bigint DEFAULT 1048576, buffer_rows bigint DEFAULT -1)
RETURNS TABLE (index regclass, method name, size bigint, choice text, write_buffer boolean,
               reason text, estimated_size bigint, loses text, statements text[],
               evidence text, unused boolean, acceleration text,
               unproven_statements text[], undo_statements text[])
AS 'MODULE_PATHNAME' LANGUAGE C STRICT;

-- Complete the operator classes of the built-in types.  Called from here, this also
-- links existing mirrors to their models, and warns of each suspect index.
SELECT FROM fasthash_sync_opclasses(true);

CREATE FUNCTION fasthash_batching("table" regclass)
RETURNS TABLE (index regclass, table_name regclass, method name,
               copy boolean, insert boolean, upsert boolean, update boolean,
               reason text, remedy text)
AS 'MODULE_PATHNAME' LANGUAGE C STRICT;
