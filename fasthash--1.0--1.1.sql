/* fasthash--1.0--1.1.sql */

-- complain if the script is sourced in psql, rather than by ALTER EXTENSION
\echo Use "ALTER EXTENSION fasthash UPDATE TO '1.1'" to load this file. \quit

-- Others may be able to create functions in our schema.  So each call of one of
-- ours has exactly its argument types, which no overload can match better.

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

-- This loads the library in time for the commands that make an index, declare the
-- operator classes of a dump, or change a row type, as almost any DROP can.
CREATE EVENT TRIGGER fasthash_command_start ON ddl_command_start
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

--
-- Advice on what to switch
--
-- These run with the caller's rights, and so see only the caller's pg_stats.
-- Only fasthash_advice() is for users.
--

/* An index and all of its partitions. */
CREATE FUNCTION fasthash_advice_tree(root regclass)
RETURNS TABLE (index regclass, parent regclass, has_file boolean, depth integer)
LANGUAGE sql STRICT
SET search_path = pg_catalog, pg_temp
AS $$
    SELECT oid::regclass, NULL::regclass, true, 0 FROM pg_class WHERE oid = root AND relkind = 'i'
    UNION ALL
    SELECT * FROM pg_partition_tree(root)
$$;

/*
 * The key columns of an index.  definition declares one for fasthash, and
 * hashable says whether that would compare it as the index does.
 */
CREATE FUNCTION fasthash_advice_columns(index regclass)
RETURNS TABLE (place integer, definition text, hashable boolean, is_measure boolean, is_time boolean,
               stats_of oid, stats_column name)
LANGUAGE sql STABLE STRICT
SET search_path = pg_catalog, pg_temp
AS $$
    SELECT n + 1,
           CASE WHEN t.attname IS NULL THEN format('(%s)', pg_get_indexdef(index, n + 1, false))
                ELSE quote_ident(t.attname) END ||
           CASE WHEN i.indcollation[n] = coalesce(t.attcollation, 0) THEN ''
                ELSE ' COLLATE ' || i.indcollation[n]::regcollation::text END,
           c.opcdefault
               -- The class is the type's own, and hash has its equality.
               AND NOT EXISTS (SELECT FROM pg_opclass o
                               WHERE (o.opcmethod, o.opcintype) = (c.opcmethod, t.atttypid)
                                 AND o.opcdefault AND o.oid <> c.oid)
               AND EXISTS (SELECT FROM pg_amop o JOIN pg_amop h USING (amopopr) JOIN pg_am ON pg_am.oid = h.amopmethod
                           WHERE (o.amopfamily, o.amoplefttype, o.amoprighttype) = (c.opcfamily, c.opcintype, c.opcintype)
                             AND amname = 'hash')
               -- The parts of a compound value may have no hash, and a name's ignores its collation.
               AND (y.typtype <> 'p' OR y.oid = 'anyenum'::regtype)
               AND NOT (y.oid = 'name'::regtype AND EXISTS
                        (SELECT FROM pg_collation WHERE oid = i.indcollation[n] AND NOT collisdeterministic)),
           y.oid = ANY ('{real,double precision,numeric}'::regtype[]), y.typcategory IN ('D', 'T'),
           coalesce(t.attrelid, a.attrelid), coalesce(t.attname, a.attname)
    FROM pg_index i CROSS JOIN generate_series(0, i.indnkeyatts - 1) n
         JOIN pg_attribute a ON (a.attrelid, a.attnum) = (i.indexrelid, n + 1)
         LEFT JOIN pg_attribute t ON (t.attrelid, t.attnum) = (i.indrelid, i.indkey[n])
         JOIN pg_opclass c ON c.oid = i.indclass[n]
         JOIN pg_type y ON y.oid = c.opcintype
    WHERE i.indexrelid = index
$$;

/*
 * The size of a new fasthash for count rows, each key of which has repeats of
 * them.  In 8 kB, a bucket averages 527 entries and a posting leaf holds 1327.
 * Repeats make buckets uneven, so that some overflow.
 */
CREATE FUNCTION fasthash_advice_size(count float8, repeats float8) RETURNS float8
LANGUAGE sql IMMUTABLE STRICT
SET search_path = pg_catalog, pg_temp
AS $$
    SELECT 8192 * CASE WHEN repeats < 400 THEN count / 527 * (1 + 0.011 * sqrt(repeats - 1))
                       ELSE count / repeats * (ceil(repeats / 1327) + (repeats > 1327)::int) END
$$;

/*
 * What the statistics say of an index that has a file.  The common keys are
 * null and those that have 1% of the rows, and repeats is for the rest.  Without
 * statistics known is false, and the keys are taken to be distinct.
 */
CREATE FUNCTION fasthash_advice_keys(index regclass, OUT known boolean, OUT entries float8, OUT repeats float8,
                                     OUT common float8, OUT correlation float8, OUT new_size float8)
LANGUAGE sql STRICT
SET search_path = pg_catalog, pg_temp
AS $$
    WITH counted AS (
        -- The table may have grown since its rows were counted.
        SELECT i.indisunique, i.indpred IS NULL AND i.indnkeyatts = 1 AS simple, t.oid AS heap, t.reltuples AS heap_rows,
               greatest(CASE WHEN i.indpred IS NULL THEN t.reltuples ELSE c.reltuples END, 1) *
               greatest(pg_relation_size(t.oid) / current_setting('block_size')::float8 / nullif(t.relpages, 0), 1) AS total
        FROM pg_index i JOIN pg_class c ON c.oid = i.indexrelid JOIN pg_class t ON t.oid = i.indrelid
        WHERE i.indexrelid = index
    ), columns AS (
        SELECT k.place, s.correlation,
               CASE WHEN s.n_distinct >= 0 THEN s.n_distinct
                    ELSE -s.n_distinct * greatest(total, CASE WHEN r.oid = heap THEN heap_rows END) END AS keys,
               ARRAY(SELECT f FROM unnest(s.most_common_freqs || s.null_frac) f WHERE simple AND f >= 0.01) AS shares
        FROM counted, @extschema@.fasthash_advice_columns(index) k
             JOIN pg_class r ON r.oid = k.stats_of JOIN pg_namespace n ON n.oid = r.relnamespace
             LEFT JOIN LATERAL (SELECT * FROM pg_stats
                                WHERE (schemaname, tablename, attname, inherited) =
                                      (n.nspname, r.relname, k.stats_column, false) LIMIT 1) s ON true
    ), whole AS (
        SELECT bool_and(keys IS NOT NULL) AS known, exp(least(sum(ln(greatest(keys, 1))), 100)) AS keys FROM columns
    )
    SELECT known, total, rest.repeats, share, correlation,
           ceil(3 * 8192 + size + @extschema@.fasthash_advice_size(total * (1 - share), rest.repeats))
    FROM counted, whole w, columns,
         LATERAL (SELECT least(coalesce(sum(f), 0), 1), coalesce(sum(@extschema@.fasthash_advice_size(total * f, greatest(total * f, 1))), 0)
                  FROM unnest(shares) f) often(share, size),
         LATERAL (SELECT CASE WHEN indisunique OR NOT known THEN 1
                              ELSE greatest(total * (1 - share) / greatest(w.keys - cardinality(shares), 1), 1) END) rest(repeats)
    WHERE place = 1
$$;

/* Why an index cannot become a fasthash on this server, or null. */
CREATE FUNCTION fasthash_advice_obstacle(index regclass) RETURNS text
LANGUAGE sql STRICT
SET search_path = pg_catalog, pg_temp
AS $$
    SELECT CASE
        WHEN NOT (SELECT bool_and(hashable) FROM @extschema@.fasthash_advice_columns(index))
            THEN 'Its type or operator class may not suit fasthash.'
        WHEN i.indnatts > i.indnkeyatts THEN 'Its INCLUDE columns are there for index-only scans.'
        WHEN i.indisunique AND NOT i.indimmediate
            THEN 'It is deferrable, and a new index would check at once until the switch.'
        WHEN EXISTS (SELECT FROM pg_partition_tree(i.indrelid) JOIN pg_class ON oid = relid WHERE relkind = 'f')
            THEN 'With a foreign partition, a new index cannot be built a partition at a time.'
        WHEN EXISTS (SELECT FROM pg_constraint, unnest(conpfeqop) op JOIN pg_operator o ON o.oid = op
                     WHERE conindid = index AND NOT o.oprcanhash)
            THEN 'A foreign key refers to it from a type that hashes differently.'
        WHEN version IN (16, 17) AND EXISTS (SELECT FROM pg_subscription_rel WHERE srrelid = t.oid)
             AND pg_get_replica_identity_index(t.oid) IS NULL
            THEN 'Before PostgreSQL 18, a subscriber without a key cannot find its rows by a fasthash.'
        WHEN NOT i.indisunique OR version >= 18 THEN NULL
        WHEN EXISTS (SELECT FROM pg_constraint WHERE conindid = index)
            THEN 'Before PostgreSQL 18, a constraint or a foreign key needs a btree.'
        WHEN t.relkind <> 'r' OR t.relispartition
            THEN 'Before PostgreSQL 18, partitions and materialized views need a unique index to be a btree.'
        WHEN version = 17 AND i.indisreplident
            THEN 'On PostgreSQL 17, a subscriber needs its replica identity to be a btree.'
    END
    FROM pg_index i JOIN pg_class t ON t.oid = i.indrelid,
         LATERAL (SELECT current_setting('server_version_num')::int / 10000) v(version)
    WHERE i.indexrelid = index
$$;

/* A sign that a btree is there for its order, or null.  Each key has repeats rows. */
CREATE FUNCTION fasthash_advice_order(index regclass, repeats float8) RETURNS text
LANGUAGE sql STRICT
SET search_path = pg_catalog, pg_temp
AS $$
    SELECT CASE
        WHEN clustered THEN 'The table is clustered on it.'
        WHEN 0 <> ANY (i.indoption) THEN 'It is declared with an order.'
        WHEN scans > 0 AND entries / scans > 20 * repeats
            THEN format('Its scans read %s entries each, as for a range or an order.', round(entries / scans))
        WHEN EXISTS (SELECT FROM @extschema@.fasthash_advice_columns(index)
                     WHERE place = i.indnkeyatts AND (is_time OR (is_measure AND NOT i.indisunique)))
            THEN 'Times and amounts are mostly searched by range.'
        WHEN i.indnkeyatts > 1 AND (NOT i.indisunique OR scans < 100 OR entries > 1.5 * scans OR EXISTS
                 (SELECT FROM pg_constraint WHERE (conrelid, contype) = (i.indrelid, 'f')
                  AND i.indkey[0] = ANY (conkey) AND cardinality(conkey) < i.indnkeyatts))
            THEN 'Searches may give only its first columns.'
    END
    FROM pg_index i,
         (SELECT bool_or(indisclustered), sum(pg_stat_get_numscans(indexrelid)), sum(pg_stat_get_tuples_returned(indexrelid))
          FROM @extschema@.fasthash_advice_tree(index) t JOIN pg_index ON indexrelid = t.index) s(clustered, scans, entries)
    WHERE i.indexrelid = index
$$;

/* The statements that replace an index by a fasthash, a partition at a time. */
CREATE FUNCTION fasthash_advice_statements(root regclass, buffered boolean) RETURNS text[]
LANGUAGE sql STRICT
SET search_path = pg_catalog, pg_temp
AS $$
    WITH tree AS (
        SELECT t.*, format('fasthash_new_%s', c.oid) AS label,
               format('%s.fasthash_new_%s', c.relnamespace::regnamespace, c.oid) AS qualified, c.reltablespace
        FROM @extschema@.fasthash_advice_tree(root) t JOIN pg_class c ON c.oid = t.index
    )
    SELECT ARRAY(SELECT concat_ws(' ', 'CREATE', CASE WHEN indisunique THEN 'UNIQUE' END,
                            format(CASE WHEN has_file THEN 'INDEX CONCURRENTLY %s ON %s' ELSE 'INDEX %s ON ONLY %s' END,
                                   label, indrelid::regclass),
                            (SELECT format('USING fasthash (%s)', string_agg(definition, ', ' ORDER BY place))
                             FROM @extschema@.fasthash_advice_columns(index)),
                            CASE WHEN indnullsnotdistinct THEN 'NULLS NOT DISTINCT' END,
                            CASE WHEN buffered THEN 'WITH (write_buffer = on)' END,
                            (SELECT format('TABLESPACE %I', spcname) FROM pg_tablespace WHERE oid = reltablespace),
                            'WHERE ' || pg_get_expr(indpred, indrelid))
                 FROM tree JOIN pg_index ON indexrelid = index ORDER BY depth, index::oid) ||
           ARRAY(SELECT format('ALTER INDEX %s ATTACH PARTITION %s', p.qualified, c.qualified)
                 FROM tree c JOIN tree p ON p.index = c.parent ORDER BY c.depth DESC, c.index::oid) ||
           ARRAY(SELECT format('SELECT %s.fasthash_replace_index(%L::pg_catalog.regclass, %L::pg_catalog.regclass)',
                               extnamespace::regnamespace, root, qualified)
                 FROM tree, pg_extension WHERE depth = 0 AND extname = 'fasthash')
$$;

/* A partitioned index is judged by the keys of its largest partition. */
CREATE FUNCTION fasthash_advice(min_size bigint DEFAULT 1048576, buffer_rows bigint DEFAULT 1000000)
RETURNS TABLE (index regclass, method name, size bigint, choice text, write_buffer boolean, reason text,
               estimated_size bigint, loses text, statements text[])
LANGUAGE sql STRICT
SET search_path = pg_catalog, pg_temp
SET jit = off
AS $$
    WITH sizeable AS MATERIALIZED (
        SELECT c.oid::regclass AS index, amname, i.indisunique, i.indnkeyatts, sum(f.size)::bigint AS size,
               array_agg(t.index ORDER BY f.size DESC, t.index) AS files
        FROM pg_class c JOIN pg_am am ON am.oid = c.relam JOIN pg_index i ON i.indexrelid = c.oid
             JOIN pg_class h ON h.oid = i.indrelid,
             @extschema@.fasthash_advice_tree(c.oid::regclass) t, pg_relation_size(t.index) f(size)
        WHERE amname IN ('btree', 'hash') AND i.indisvalid AND NOT c.relispartition AND t.has_file
          AND c.oid >= 16384 AND h.relkind <> 't' AND c.relpersistence <> 't'
        GROUP BY 1, 2, 3, 4 HAVING sum(f.size) >= min_size
    ), measured AS MATERIALIZED (
        SELECT s.*, k.known, k.repeats, k.common, k.correlation, buffered,
               -- A buffer has a page for 32 buckets, and there are at least 16 of each.
               (SELECT sum(CASE WHEN buffered THEN greatest(new_size * 33 / 32, new_size + 16 * 8192, 34 * 8192)
                                ELSE new_size END)
                FROM unnest(files) file, @extschema@.fasthash_advice_keys(file)) AS new_size
        FROM sizeable s, @extschema@.fasthash_advice_keys(files[1]) k,
             LATERAL (SELECT k.entries * (1 - k.common) >= buffer_rows AND k.repeats < 400) b(buffered)
    ), judged AS MATERIALIZED (
        SELECT *, coalesce(
            @extschema@.fasthash_advice_obstacle(index),
            CASE WHEN NOT known THEN 'It has no statistics that you may read. Run ANALYZE, or ask as the table''s owner.'
                 WHEN amname = 'hash' THEN NULL
                 WHEN common > 1 / 3.0 THEN format('%s%% of its rows share a few keys, which btree stores well.', round(100 * common))
                 WHEN repeats > 16 THEN format('Each key is repeated about %s times, which btree stores well.', round(repeats))
                 WHEN abs(correlation) > 0.9 THEN 'Its keys arrive in order. fasthash.accelerate_btree speeds up its loads.'
                 ELSE coalesce(@extschema@.fasthash_advice_order(index, repeats),
                               CASE WHEN new_size > size AND NOT buffered THEN 'A fasthash would be no smaller.' END)
            END) AS objection
        FROM measured
    )
    SELECT index, amname, size, 'keep', false, objection, size, NULL, '{}'::text[]
    FROM judged WHERE objection IS NOT NULL
    UNION ALL
    SELECT index, amname, size, 'fasthash', buffered,
           CASE amname WHEN 'hash' THEN 'fasthash does the work of hash, with less space and time.'
                       ELSE 'Its keys come in random order, and nothing shows a search but by equality.' END ||
           CASE WHEN buffered THEN ' At this size, a write buffer saves WAL.' ELSE '' END,
           new_size::bigint,
           CASE amname WHEN 'hash' THEN 'Nothing' ELSE concat_ws('; ',
               'Ranges, prefixes, ORDER BY, min and max, merge joins and index-only scans',
               CASE WHEN indnkeyatts > 1 THEN 'searches that lack a column' END,
               CASE WHEN indisunique AND current_setting('server_version_num')::int < 180000
                    THEN 'new foreign keys, and ON CONFLICT without columns unless the library is preloaded' END) END,
           @extschema@.fasthash_advice_statements(index, buffered)
    FROM judged WHERE objection IS NULL
    ORDER BY 3 DESC, 1
$$;
