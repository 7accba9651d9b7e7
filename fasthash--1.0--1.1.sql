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

--
-- The write buffer
--

CREATE FUNCTION fasthash_buffer_stats(index regclass,
    OUT pages bigint,
    OUT entries bigint,
    OUT capacity bigint)
AS 'MODULE_PATHNAME' LANGUAGE C STRICT PARALLEL RESTRICTED;

--
-- Checking equality
--

CREATE FUNCTION fasthash_suspect_indexes(
    OUT index regclass,
    OUT key_column integer,
    OUT type regtype,
    OUT certain boolean,
    OUT problem text,
    OUT remedy text)
RETURNS SETOF record
AS 'MODULE_PATHNAME' LANGUAGE C STRICT PARALLEL RESTRICTED;

/* Warn of the suspect indexes: all, or those of one method on one type. */
CREATE FUNCTION fasthash_warn_of_suspects(method oid, key_type oid) RETURNS void
LANGUAGE plpgsql
SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    s record;
BEGIN
    FOR s IN SELECT i.* FROM @extschema@.fasthash_suspect_indexes() i JOIN pg_class c ON c.oid = i.index
             WHERE method IS NULL OR (c.relam, i.type::oid) = (method, key_type)
             ORDER BY i.index::text COLLATE "C", i.key_column
    LOOP
        RAISE WARNING 'column % of index % does not compare values as their type does',
                      s.key_column, s.index
            USING DETAIL = s.problem, HINT = s.remedy;
    END LOOP;
END
$$;

--
-- Operator classes
--
-- Each operator family of btree is the model of a mirror in fastbtree, and each
-- of hash of one in fasthash.  Only fasthash_sync_opclasses() is for users.
--

/*
 * The schema and name of the mirror of a family or class: those of its model,
 * except that pg_dump skips pg_catalog, whose mirrors therefore go to the
 * extension's schema.  A model there makes way if core has a namesake.
 */
CREATE FUNCTION fasthash_mirror_place(model_schema oid, model_name name, core_has_name boolean,
                                      OUT schema oid, OUT label name, OUT qualified text)
LANGUAGE sql STABLE STRICT
SET search_path = pg_catalog, pg_temp
AS $$
    SELECT p.schema, p.label, format('%s.%I', p.schema::regnamespace, p.label)
    FROM pg_extension e,
         LATERAL (SELECT model_schema = 'pg_catalog'::regnamespace) m(in_catalog),
         LATERAL (SELECT CASE WHEN m.in_catalog THEN e.extnamespace ELSE model_schema END,
                         CASE WHEN core_has_name AND model_schema = e.extnamespace AND NOT m.in_catalog
                              THEN ('local_' || model_name)::name
                              ELSE model_name END) p(schema, label)
    WHERE e.extname = 'fasthash'
$$;

/*
 * The members of a model that its mirror lacks, as clauses of a command.
 * class_type is set for those that belong in that type's class; the seeded hash
 * function is optional, and belongs to the family.
 *
 * rehashed asks for fasthash's own integer hashes in place of the model's.
 */
CREATE FUNCTION fasthash_mirror_members(model oid, mirror oid, hashed boolean, rehashed boolean)
RETURNS TABLE (member oid, class_type oid, clause text)
LANGUAGE sql STABLE STRICT
SET search_path = pg_catalog, pg_temp
AS $$
    SELECT t.oid, CASE WHEN t.amoplefttype = t.amoprighttype THEN t.amoplefttype END,
           format('OPERATOR %s %s', CASE WHEN hashed THEN 3 ELSE t.amopstrategy END,
                  t.amopopr::regoperator)
    FROM pg_amop t
    WHERE t.amopfamily = model
      AND NOT EXISTS (SELECT FROM pg_amop o WHERE (o.amopfamily, o.amopopr) = (mirror, t.amopopr))
    UNION ALL
    SELECT t.oid, CASE WHEN t.amproclefttype = t.amprocrighttype AND (t.amprocnum = 1 OR NOT hashed)
                       THEN t.amproclefttype END,
           format('FUNCTION %s (%s, %s) %s', t.amprocnum,
                  t.amproclefttype::regtype, t.amprocrighttype::regtype,
                  CASE WHEN NOT rehashed THEN t.amproc::regprocedure::text
                       WHEN t.amprocnum = 1
                       THEN format('%s.fasthash_%s(%2$s)', e.extnamespace::regnamespace, y.typname)
                       ELSE format('%s.fasthash_%s_extended(%2$s, int8)',
                                   e.extnamespace::regnamespace, y.typname) END)
    FROM pg_amproc t JOIN pg_type y ON y.oid = t.amproclefttype, pg_extension e
    WHERE t.amprocfamily = model AND e.extname = 'fasthash'
      AND (t.amprocnum <= 2 OR NOT hashed)
      AND NOT EXISTS (SELECT FROM pg_amproc o
                      WHERE (o.amprocfamily, o.amproclefttype, o.amprocrighttype, o.amprocnum) =
                            (mirror, t.amproclefttype, t.amprocrighttype, t.amprocnum))
$$;

/* The classes of a model that its mirror's method lacks, and how to declare each. */
CREATE FUNCTION fasthash_mirror_classes(model oid, method oid, hashed boolean)
RETURNS TABLE (class oid, class_type oid, qualified text, is_default boolean, storage regtype)
LANGUAGE sql STABLE STRICT
SET search_path = pg_catalog, pg_temp
AS $$
    SELECT c.oid, c.opcintype, place.qualified,
           c.opcdefault AND NOT EXISTS
               (SELECT FROM pg_opclass
                WHERE (opcmethod, opcintype) = (method, c.opcintype) AND opcdefault),
           CASE WHEN c.opckeytype = 0 OR hashed THEN c.opcintype ELSE c.opckeytype END::regtype
    FROM pg_opclass c,
         @extschema@.fasthash_mirror_place(c.opcnamespace, c.opcname, EXISTS
             (SELECT FROM pg_opclass
              WHERE (opcmethod, opcname, opcnamespace) =
                    (c.opcmethod, c.opcname, 'pg_catalog'::regnamespace))) place
    WHERE c.opcfamily = model
      AND c.opcnamespace <> pg_my_temp_schema() AND NOT pg_is_other_temp_schema(c.opcnamespace)
      AND NOT EXISTS (SELECT FROM pg_opclass
                      WHERE (opcmethod, opcnamespace, opcname) = (method, place.schema, place.label))
$$;

/* Give an existing mirror the classes and members that it lacks. */
CREATE FUNCTION fasthash_mirror_fill(model oid, mirror oid, core_only boolean)
RETURNS TABLE (kind text, name text)
LANGUAGE plpgsql STRICT
SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    am CONSTANT oid := (SELECT opfmethod FROM pg_opfamily WHERE oid = mirror);
    method CONSTANT text := (SELECT amname FROM pg_am WHERE oid = am);
    family CONSTANT text :=
        (SELECT format('%s.%I', opfnamespace::regnamespace, opfname) FROM pg_opfamily WHERE oid = mirror);
    hashed CONSTANT boolean := method = 'fasthash';
    rehashed CONSTANT boolean := hashed AND model < 16384 AND
        (SELECT opfname = 'integer_ops' FROM pg_opfamily WHERE oid = model);
    -- Other types' hash functions would not agree with our integer hashes.
    last_oid CONSTANT oid := CASE WHEN core_only OR rehashed THEN 16383 ELSE 4294967295 END;
    c record;
    clauses text[];
BEGIN
    -- A class takes the members of its own type, so that they are dumped with it.
    FOR c IN SELECT * FROM @extschema@.fasthash_mirror_classes(model, am, hashed)
             WHERE class <= last_oid ORDER BY class
    LOOP
        clauses := ARRAY(SELECT clause
                         FROM @extschema@.fasthash_mirror_members(model, mirror, hashed, rehashed)
                         WHERE member <= last_oid AND class_type = c.class_type ORDER BY member);
        EXECUTE format('CREATE OPERATOR CLASS %s %s FOR TYPE %s USING %I FAMILY %s AS %s',
                       c.qualified, CASE WHEN c.is_default THEN 'DEFAULT' END, c.class_type::regtype,
                       method, family, array_to_string(clauses || format('STORAGE %s', c.storage), ', '));
        RETURN QUERY VALUES ('class', c.qualified);

        -- From now on, an index that had to do without this class seems to have chosen to.
        IF c.is_default THEN
            PERFORM @extschema@.fasthash_warn_of_suspects(am, c.class_type);
        END IF;
    END LOOP;

    clauses := ARRAY(SELECT clause
                     FROM @extschema@.fasthash_mirror_members(model, mirror, hashed, rehashed)
                     WHERE member <= last_oid ORDER BY member);
    IF clauses <> '{}' THEN
        EXECUTE format('ALTER OPERATOR FAMILY %s USING %I ADD %s',
                       family, method, array_to_string(clauses, ', '));
        RETURN QUERY SELECT 'member', format('%s in %s', clause, family) FROM unnest(clauses) clause;
    END IF;
END
$$;

/* Create or complete the mirror of one family.  Returns a row for each addition. */
CREATE FUNCTION fasthash_mirror_family(model oid, method name, core_only boolean)
RETURNS TABLE (kind text, name text)
LANGUAGE plpgsql STRICT
SET search_path = pg_catalog, pg_temp
SET jit = off
AS $$
DECLARE
    am CONSTANT oid := (SELECT oid FROM pg_am WHERE amname = method);
    place record;
    mirror oid;
BEGIN
    SELECT p.* INTO place
    FROM pg_opfamily f,
         @extschema@.fasthash_mirror_place(f.opfnamespace, f.opfname, EXISTS
             (SELECT FROM pg_opfamily
              WHERE (opfmethod, opfname, opfnamespace) =
                    (f.opfmethod, f.opfname, 'pg_catalog'::regnamespace))) p
    WHERE f.oid = model
      AND f.opfnamespace <> pg_my_temp_schema() AND NOT pg_is_other_temp_schema(f.opfnamespace);
    IF NOT FOUND THEN
        RETURN;
    END IF;

    IF NOT EXISTS (SELECT FROM pg_opfamily
                   WHERE (opfmethod, opfnamespace, opfname) = (am, place.schema, place.label))
    THEN
        EXECUTE format('CREATE OPERATOR FAMILY %s USING %I', place.qualified, method);
        RETURN QUERY VALUES ('family', place.qualified);
    END IF;
    SELECT oid INTO STRICT mirror FROM pg_opfamily
    WHERE (opfmethod, opfnamespace, opfname) = (am, place.schema, place.label);

    -- Mixing two notions of order or equality would give wrong answers.
    IF EXISTS (SELECT FROM pg_amop o
               WHERE o.amopfamily = mirror AND NOT EXISTS
                     (SELECT FROM pg_amop t
                      WHERE (t.amopfamily, t.amopopr) = (model, o.amopopr)
                        AND (method = 'fasthash' OR t.amopstrategy = o.amopstrategy)))
    THEN
        RAISE WARNING 'skipping operator family % of access method %', place.qualified, method
            USING DETAIL = 'It has operators that the family of the same name does not have in the built-in method.',
                  HINT = 'Rename or drop it, and call fasthash_sync_opclasses().';
    ELSE
        RETURN QUERY SELECT * FROM @extschema@.fasthash_mirror_fill(model, mirror, core_only);
    END IF;
END
$$;

/* Create or complete every mirror.  Returns a row for each addition. */
CREATE OR REPLACE FUNCTION fasthash_sync_opclasses(core_only boolean DEFAULT false)
RETURNS TABLE (method text, kind text, name text)
LANGUAGE plpgsql STRICT
SET search_path = pg_catalog, pg_temp
SET jit = off
AS $$
DECLARE
    model oid;
BEGIN
    FOR method, model IN
        SELECT 'fast' || am.amname, f.oid
        FROM pg_opfamily f JOIN pg_am am ON am.oid = f.opfmethod
        WHERE am.amname IN ('btree', 'hash') AND (f.oid < 16384 OR NOT core_only)
        ORDER BY am.amname, f.oid
    LOOP
        RETURN QUERY SELECT method, * FROM @extschema@.fasthash_mirror_family(model, method::name, core_only);
    END LOOP;
END
$$;

REVOKE ALL ON FUNCTION fasthash_mirror_place, fasthash_mirror_members, fasthash_mirror_classes,
    fasthash_mirror_fill, fasthash_mirror_family, fasthash_warn_of_suspects FROM PUBLIC;

-- Mirrors of other extensions' classes must not become members of this one.
SELECT FROM fasthash_sync_opclasses(true);

SELECT fasthash_warn_of_suspects(NULL::oid, NULL::oid);

--
-- Commands that change a schema
--

CREATE FUNCTION fasthash_command_start() RETURNS event_trigger
AS 'MODULE_PATHNAME' LANGUAGE C;

-- This loads the library in time for the commands that can make an index, and
-- with CREATE EXTENSION for the operator classes of a dump.
CREATE EVENT TRIGGER fasthash_command_start ON ddl_command_start
WHEN TAG IN ('ALTER TABLE', 'CREATE EXTENSION', 'CREATE INDEX', 'CREATE SCHEMA', 'CREATE TABLE')
EXECUTE FUNCTION fasthash_command_start();
ALTER EVENT TRIGGER fasthash_command_start ENABLE ALWAYS;

--
-- Switching an index
--

CREATE FUNCTION fasthash_replace_index(old regclass, new regclass) RETURNS void
AS 'MODULE_PATHNAME' LANGUAGE C STRICT;

--
-- Watching
--

CREATE FUNCTION fasthash_server_activity(OUT counter text, OUT value bigint)
RETURNS SETOF record
AS 'MODULE_PATHNAME' LANGUAGE C STRICT PARALLEL RESTRICTED;

CREATE FUNCTION fasthash_index_summary(index oid,
    OUT entries bigint,
    OUT fill double precision,
    OUT reindex_would_shrink boolean,
    OUT format_version integer,
    OUT features text[])
AS 'MODULE_PATHNAME' LANGUAGE C STRICT PARALLEL RESTRICTED;

CREATE VIEW fasthash_indexes AS
SELECT c.oid::regclass AS index, i.indrelid::regclass AS table_name, am.amname AS method,
       i.indisvalid AS valid, pg_catalog.pg_relation_size(c.oid::regclass) AS size,
       s.entries, s.fill, s.reindex_would_shrink, c.reloptions AS options, s.format_version, s.features
FROM pg_class c JOIN pg_am am ON am.oid = c.relam JOIN pg_index i ON i.indexrelid = c.oid,
     fasthash_index_summary(c.oid) s
WHERE am.amname = ANY ('{fasthash,fastbtree}'::name[]);

GRANT SELECT ON fasthash_indexes TO PUBLIC;

/* Verify each index that has a file.  Only a cancel or a timeout stops it. */
CREATE FUNCTION fasthash_verify_all(heapallindexed boolean DEFAULT false, checkunique boolean DEFAULT false)
RETURNS TABLE (index regclass, method name, verdict text, problem text)
LANGUAGE plpgsql STRICT
SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    detail text;
BEGIN
    FOR index, method IN
        SELECT c.oid, am.amname FROM pg_class c JOIN pg_am am ON am.oid = c.relam
        WHERE am.amname IN ('fasthash', 'fastbtree') AND c.relkind = 'i'
          AND NOT pg_is_other_temp_schema(c.relnamespace)
        ORDER BY c.oid::regclass::text COLLATE "C"
    LOOP
        BEGIN
            IF method = 'fasthash' THEN
                PERFORM @extschema@.fasthash_verify(index, heapallindexed, checkunique);
            ELSE
                PERFORM @extschema@.fastbtree_verify(index, heapallindexed, checkunique);
            END IF;
            verdict := 'ok';
            problem := NULL;
        EXCEPTION WHEN OTHERS THEN
            GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL;
            verdict := CASE WHEN SQLSTATE IN ('XX001', 'XX002') THEN 'corrupt' ELSE 'unchecked' END;
            problem := concat_ws(': ', SQLERRM, nullif(detail, ''));
        END;
        RETURN NEXT;
    END LOOP;
END
$$;
