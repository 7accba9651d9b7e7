/* fasthash--1.0.sql */

-- complain if the script is sourced in psql, rather than by CREATE EXTENSION
\echo Use "CREATE EXTENSION fasthash" to load this file. \quit

--
-- The fasthash access method
--

CREATE FUNCTION fasthash_handler(internal)
RETURNS index_am_handler
AS 'MODULE_PATHNAME' LANGUAGE C;

CREATE ACCESS METHOD fasthash TYPE INDEX HANDLER fasthash_handler;
COMMENT ON ACCESS METHOD fasthash IS 'compact hash index';

CREATE FUNCTION fasthash_int2(smallint) RETURNS integer
AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;

CREATE FUNCTION fasthash_int4(integer) RETURNS integer
AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;

CREATE FUNCTION fasthash_int8(bigint) RETURNS integer
AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;

CREATE FUNCTION fasthash_verify(index regclass, heapallindexed boolean DEFAULT false)
RETURNS void
AS 'MODULE_PATHNAME' LANGUAGE C STRICT PARALLEL RESTRICTED;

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

--
-- The fastbtree access method
--

CREATE FUNCTION fastbtree_handler(internal)
RETURNS index_am_handler
AS 'MODULE_PATHNAME' LANGUAGE C;

CREATE ACCESS METHOD fastbtree TYPE INDEX HANDLER fastbtree_handler;
COMMENT ON ACCESS METHOD fastbtree IS 'b-tree with a fast path for ascending keys';

CREATE FUNCTION fastbtree_verify(index regclass, heapallindexed boolean DEFAULT false)
RETURNS void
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

--
-- Monitoring
--

CREATE FUNCTION fasthash_activity(OUT counter text, OUT value bigint)
RETURNS SETOF record
AS 'MODULE_PATHNAME' LANGUAGE C STRICT PARALLEL RESTRICTED;

--
-- Operator classes
--

/*
 * Give fastbtree each operator family, class and member of btree that it
 * lacks, and fasthash those of hash.  Returns a row for each addition.
 *
 * A mirror has the name and schema of its model, except that pg_dump skips
 * pg_catalog, whose mirrors therefore go to the extension's schema.
 */
CREATE FUNCTION fasthash_sync_opclasses(core_only boolean DEFAULT false)
RETURNS TABLE (method text, kind text, name text)
LANGUAGE plpgsql STRICT
SET search_path = pg_catalog, pg_temp
SET jit = off
AS $$
DECLARE
    catalog CONSTANT oid := 'pg_catalog'::regnamespace;
    first_user_oid CONSTANT oid := 16384;
    home CONSTANT oid :=
        (SELECT extnamespace FROM pg_extension WHERE extname = 'fasthash');
    family record;
    class record;
    mirror oid;
    mirror_name text;
    members text[];
BEGIN
    FOR family IN
        SELECT f.oid, f.opfmethod AS model, am.oid AS am, am.amname,
               m.model = 'hash' AS hashed, place.*,
               -- fasthash has integer hashes of its own, which other types'
               -- functions in the same family would not agree with.
               m.model = 'hash' AND f.opfnamespace = catalog AND
                   f.opfname = 'integer_ops' AS rehashed
        FROM (VALUES ('fasthash', 'hash'), ('fastbtree', 'btree')) m(ours, model)
             JOIN pg_am am ON am.amname = m.ours
             JOIN pg_am theirs ON theirs.amname = m.model
             JOIN pg_opfamily f ON f.opfmethod = theirs.oid,
             LATERAL (
                 SELECT CASE f.opfnamespace WHEN catalog THEN home
                             ELSE f.opfnamespace END AS schema,
                        CASE WHEN f.opfnamespace = home AND home <> catalog AND EXISTS
                                  (SELECT FROM pg_opfamily
                                   WHERE (opfmethod, opfname, opfnamespace) =
                                         (f.opfmethod, f.opfname, catalog))
                             THEN ('local_' || f.opfname)::name
                             ELSE f.opfname END AS label) place
        WHERE (f.oid < first_user_oid OR NOT core_only)
          AND f.opfnamespace <> pg_my_temp_schema()
          AND NOT pg_is_other_temp_schema(f.opfnamespace)
        ORDER BY am.amname, f.oid
    LOOP
        method := family.amname;
        mirror_name := format('%s.%I', family.schema::regnamespace, family.label);

        LOOP
            SELECT oid INTO mirror FROM pg_opfamily
            WHERE (opfmethod, opfnamespace, opfname) =
                  (family.am, family.schema, family.label);
            EXIT WHEN FOUND;

            EXECUTE format('CREATE OPERATOR FAMILY %s USING %I', mirror_name, method);
            kind := 'family';
            name := mirror_name;
            RETURN NEXT;
        END LOOP;

        -- Mixing two notions of order or equality would give wrong answers.
        IF EXISTS (SELECT FROM pg_amop o
                   WHERE o.amopfamily = mirror AND NOT EXISTS
                         (SELECT FROM pg_amop t
                          WHERE (t.amopfamily, t.amopopr) = (family.oid, o.amopopr)
                            AND (family.hashed OR t.amopstrategy = o.amopstrategy)))
        THEN
            RAISE WARNING 'skipping operator family % of access method %',
                          mirror_name, method
                USING DETAIL = 'It has operators that the family of the same name does not have in the built-in method.',
                      HINT = 'Rename or drop it, and call this function again.';
            CONTINUE;
        END IF;

        -- Each missing class takes the members of its own type, so that they
        -- are dumped with it.  A last round, with no class, takes the rest.
        FOR class IN
            SELECT c.oid, c.opcintype, place.*,
                   CASE WHEN c.opckeytype = 0 OR family.hashed THEN c.opcintype
                        ELSE c.opckeytype END AS storage,
                   c.opcdefault AND NOT EXISTS
                       (SELECT FROM pg_opclass
                        WHERE (opcmethod, opcintype) = (family.am, c.opcintype)
                          AND opcdefault) AS is_default
            FROM pg_opclass c,
                 LATERAL (
                     SELECT CASE c.opcnamespace WHEN catalog THEN home
                                 ELSE c.opcnamespace END AS schema,
                            CASE WHEN c.opcnamespace = home AND home <> catalog AND EXISTS
                                      (SELECT FROM pg_opclass
                                       WHERE (opcmethod, opcname, opcnamespace) =
                                             (c.opcmethod, c.opcname, catalog))
                                 THEN ('local_' || c.opcname)::name
                                 ELSE c.opcname END AS label) place
            WHERE c.opcfamily = family.oid
              AND (c.oid < first_user_oid OR NOT (core_only OR family.rehashed))
              AND c.opcnamespace <> pg_my_temp_schema()
              AND NOT pg_is_other_temp_schema(c.opcnamespace)
              AND NOT EXISTS (SELECT FROM pg_opclass
                              WHERE (opcmethod, opcnamespace, opcname) =
                                    (family.am, place.schema, place.label))
            UNION ALL
            SELECT NULL, NULL, NULL, NULL, NULL, NULL
            ORDER BY 1 NULLS LAST
        LOOP
            SELECT array_agg(m.clause ORDER BY m.oid) INTO members
            FROM (SELECT t.oid, t.amoplefttype, t.amoprighttype,
                         format('OPERATOR %s %s', s.strategy, t.amopopr::regoperator)
                  FROM pg_amop t,
                       LATERAL (SELECT CASE WHEN family.hashed THEN 3
                                            ELSE t.amopstrategy END) s(strategy)
                  WHERE t.amopfamily = family.oid
                    AND NOT EXISTS (SELECT FROM pg_amop o
                                    WHERE (o.amopfamily, o.amopopr) = (mirror, t.amopopr))
                  UNION ALL
                  SELECT t.oid, t.amproclefttype, t.amprocrighttype,
                         format('FUNCTION %s (%s, %s) %s', t.amprocnum,
                                t.amproclefttype::regtype, t.amprocrighttype::regtype,
                                CASE WHEN family.rehashed
                                     THEN format('%s.%I(%s)', home::regnamespace,
                                                 'fasthash_' || y.typname, y.oid::regtype)
                                     ELSE t.amproc::regprocedure::text END)
                  FROM pg_amproc t JOIN pg_type y ON y.oid = t.amproclefttype
                  WHERE t.amprocfamily = family.oid
                    AND (t.amprocnum = 1 OR NOT family.hashed)
                    AND NOT EXISTS (SELECT FROM pg_amproc o
                                    WHERE (o.amprocfamily, o.amproclefttype,
                                           o.amprocrighttype, o.amprocnum) =
                                          (mirror, t.amproclefttype,
                                           t.amprocrighttype, t.amprocnum))
                 ) m(oid, lefttype, righttype, clause)
            WHERE (m.oid < first_user_oid OR NOT (core_only OR family.rehashed))
              AND (class.oid IS NULL OR
                   (m.lefttype, m.righttype) = (class.opcintype, class.opcintype));

            IF class.oid IS NOT NULL THEN
                kind := 'class';
                name := format('%s.%I', class.schema::regnamespace, class.label);
                EXECUTE format('CREATE OPERATOR CLASS %s %s FOR TYPE %s USING %I FAMILY %s AS %s',
                               name, CASE WHEN class.is_default THEN 'DEFAULT' END,
                               class.opcintype::regtype, method, mirror_name,
                               array_to_string(members || format('STORAGE %s', class.storage::regtype), ', '));
                RETURN NEXT;
            ELSIF members IS NOT NULL THEN
                EXECUTE format('ALTER OPERATOR FAMILY %s USING %I ADD %s',
                               mirror_name, method, array_to_string(members, ', '));
                RETURN QUERY
                    SELECT method, 'member', format('%s in %s', clause, mirror_name)
                    FROM unnest(members) clause;
            END IF;
        END LOOP;
    END LOOP;
END
$$;

REVOKE ALL ON FUNCTION fasthash_sync_opclasses(boolean) FROM PUBLIC;

-- Mirrors of other extensions' classes must not become members of this one.
SELECT FROM fasthash_sync_opclasses(true);
