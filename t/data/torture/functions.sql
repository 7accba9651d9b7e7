-- What the torture test's clients call.  Each check that passes logs a line,
-- which the driver counts.

\i sql/btree_inspect.psql

-- Which keys share a hash depends on the seed, so tables.sql replaces this.
CREATE FUNCTION colliding_key(n bigint) RETURNS bigint LANGUAGE sql IMMUTABLE
RETURN NULL::bigint;

CREATE FUNCTION pick_key(kind int, n bigint) RETURNS bigint LANGUAGE sql IMMUTABLE
RETURN CASE kind
    WHEN 0 THEN n % 2                       -- posting trees
    WHEN 1 THEN 10 + n % 16                 -- overflow chains, or small trees
    WHEN 2 THEN colliding_key(n)
    WHEN 3 THEN 100 + n % 400               -- a few rows each
    ELSE 1000000 + n                        -- distinct
END;

CREATE PROCEDURE compare(tab regclass, expr text, bitmap boolean, sample int)
LANGUAGE plpgsql AS $$
BEGIN
    RAISE LOG 'torture: comparison of % rows', compare_with_table(tab, expr, bitmap, sample);
END $$;

CREATE PROCEDURE verify(index regclass, heapallindexed boolean) LANGUAGE plpgsql AS $$
BEGIN
    PERFORM verify_index(index, heapallindexed);
    RAISE LOG 'torture: verification of %', index;
END $$;

/* Read a key through a cursor, slowly, to its end and back again. */
CREATE PROCEDURE scroll(expr text, key bigint) LANGUAGE plpgsql
SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off AS $$
DECLARE
    rows refcursor;
    tid tid;
    forward tid[] := '{}';
    backward tid[] := '{}';
    expected tid[];
BEGIN
    ASSERT current_setting('transaction_isolation') = 'repeatable read';
    OPEN rows SCROLL FOR EXECUTE format('SELECT ctid FROM items WHERE %s = %s', expr, key);
    LOOP
        FETCH rows INTO tid;
        EXIT WHEN NOT FOUND;
        forward := forward || tid;
        IF cardinality(forward) % 500 = 1 THEN
            PERFORM pg_sleep(0.02);
        END IF;
    END LOOP;
    LOOP
        FETCH PRIOR FROM rows INTO tid;
        EXIT WHEN NOT FOUND;
        backward := backward || tid;
    END LOOP;
    CLOSE rows;

    EXECUTE format('SELECT ARRAY(SELECT ctid FROM items WHERE (%s) + 0 = %s ORDER BY 1)', expr, key)
        INTO expected;
    IF ARRAY(SELECT unnest(forward) ORDER BY 1) <> expected OR
       ARRAY(SELECT unnest(backward) ORDER BY 1) <> expected THEN
        RAISE 'wrong answer for % = %: a cursor found % rows forward and % backward, of %',
            expr, key, cardinality(forward), cardinality(backward), cardinality(expected);
    END IF;
    RAISE LOG 'torture: comparison of % rows', cardinality(expected);
END $$;

/* Insert rows in a subtransaction, which an armed fault point may abort. */
CREATE PROCEDURE insert_or_fail(kind int, n bigint, count int) LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO items (k) SELECT pick_key(kind, n + g) FROM generate_series(1, count) g;
EXCEPTION WHEN internal_error THEN
    IF SQLERRM NOT LIKE 'fault point%' THEN
        RAISE;
    END IF;
END $$;

/* Insert keys of which any may be taken. */
CREATE PROCEDURE load_or_fail(tab regclass, n bigint, count int) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('INSERT INTO %s (k) SELECT CASE WHEN g = 19 AND $1 %% 4 = 0 THEN $3
                                                   ELSE 1000000 + ($1 + g * 7919) %% 1000003 END
                    FROM generate_series(1, $2) g', tab)
        USING n, count, colliding_key(n);
EXCEPTION WHEN unique_violation THEN
END $$;

/* Give up to 3000 rows a new version with the same keys. */
CREATE PROCEDURE backfill(tab regclass, parts int, part bigint) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('UPDATE %1$s SET version = version + 1
                    WHERE ctid = ANY (ARRAY(SELECT ctid FROM %1$s WHERE k %% $1 = $2 %% $1
                                            LIMIT 3000 FOR NO KEY UPDATE SKIP LOCKED))', tab)
        USING parts, part;
END $$;

/* Update some keys and insert others, in a statement that a rival can beat to one. */
CREATE PROCEDURE merge_or_fail(tab regclass, n bigint) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('MERGE INTO %s c USING (SELECT ($1 + g * 7) %% 1200 AS k FROM generate_series(1, 100) g) s ON c.k = s.k
                    WHEN MATCHED THEN UPDATE SET version = version + 1
                    WHEN NOT MATCHED THEN INSERT (k) VALUES (s.k)', tab)
        USING n;
EXCEPTION WHEN unique_violation THEN
END $$;

CREATE VIEW our_indexes AS
SELECT indexrelid::regclass AS index, indrelid::regclass AS tab, amname, indisvalid, indisunique
FROM pg_index JOIN pg_class c ON c.oid = indexrelid JOIN pg_am a ON a.oid = relam
WHERE relnamespace = 'public'::regnamespace AND indpred IS NULL;

/* Check every row of every index.  Nobody else is writing. */
CREATE PROCEDURE audit() LANGUAGE plpgsql AS $$
DECLARE
    i record;
    doubles bigint;
BEGIN
    FOR i IN SELECT * FROM our_indexes WHERE indisvalid LOOP
        RAISE LOG 'torture: comparison of % rows', check_index(i.index);
        IF i.amname = 'btree' AND NOT pg_is_in_recovery() THEN
            PERFORM btree_verify(i.index, true);
        END IF;
        RAISE LOG 'torture: verification of %', i.index;
        IF i.indisunique THEN
            EXECUTE format('SELECT count(*) - count(DISTINCT k + 0) FROM %s', i.tab) INTO doubles;
            ASSERT doubles = 0, format('%s let %s duplicates in', i.index, doubles);
        END IF;
    END LOOP;
    ASSERT NOT EXISTS (SELECT k + 0 FROM children EXCEPT SELECT k + 0 FROM parents), 'a child has no parent';
END $$;

/* After a complete VACUUM, no entry is left over and no page is lost. */
CREATE PROCEDURE audit_vacuumed() LANGUAGE plpgsql AS $$
DECLARE
    i record;
    entries bigint;
    rows bigint;
BEGIN
    FOR i IN SELECT * FROM our_indexes LOOP
        EXECUTE format('SELECT entries, (SELECT count(k + 0) FROM %s) FROM %s_stats($1)',
                       i.tab, i.amname)
            INTO entries, rows USING i.index;
        ASSERT entries = rows, format('%s has %s entries for %s rows', i.index, entries, rows);
        IF i.amname = 'fasthash' THEN
            ASSERT (fasthash_stats(i.index)).leaked_pages = 0, format('%s has leaked', i.index);
        END IF;
    END LOOP;
END $$;
