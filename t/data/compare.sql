-- Compare what an index finds with what a sequential scan finds.

/*
 * Look up one in "sample" of the values that an indexed bigint expression has
 * in a table.  Raises an error unless each row is found exactly once, and
 * returns the number of rows.  Being stable, it works in a single snapshot.
 */
CREATE FUNCTION compare_with_table(tab regclass, expr text, bitmap boolean DEFAULT false,
                                   sample int DEFAULT 1)
RETURNS int LANGUAGE plpgsql STABLE
SET enable_seqscan = on SET enable_indexscan = off SET enable_bitmapscan = off
SET enable_indexonlyscan = off SET max_parallel_workers_per_gather = 0 SET jit = off
AS $$
DECLARE
    keys bigint[];
    expected tid[];
    actual tid[];
    seqscans bigint;
BEGIN
    EXECUTE format('SELECT array_agg(DISTINCT %2$s), array_agg(ctid ORDER BY ctid)
                    FROM %1$s WHERE (%2$s) %% $1 = 0', tab, expr)
        INTO keys, expected USING sample;

    PERFORM set_config('enable_seqscan', 'off', true),
            set_config(CASE WHEN bitmap THEN 'enable_bitmapscan' ELSE 'enable_indexscan' END,
                       'on', true);
    seqscans := pg_stat_get_xact_numscans(tab);
    EXECUTE format('SELECT array_agg(row ORDER BY row) FROM unnest($1) wanted,
                    LATERAL (SELECT ctid AS row FROM %s WHERE %s = wanted OFFSET 0) s', tab, expr)
        INTO actual USING keys;

    IF pg_stat_get_xact_numscans(tab) > seqscans THEN
        RAISE 'no index was used for % of %', expr, tab;
    ELSIF actual IS DISTINCT FROM expected THEN
        RAISE 'wrong answer for % of %: missing %, surplus %', expr, tab,
            ARRAY(SELECT unnest(expected) EXCEPT ALL SELECT unnest(actual) LIMIT 10),
            ARRAY(SELECT unnest(actual) EXCEPT ALL SELECT unnest(expected) LIMIT 10);
    END IF;
    RETURN coalesce(cardinality(expected), 0);
END $$;

/* Run the index's own verify function; for an ordinary btree, amcheck's. */
CREATE FUNCTION verify_index(index regclass, heapallindexed boolean)
RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE (SELECT CASE amname WHEN 'btree' THEN 'SELECT bt_index_check($1, $2)'
                                ELSE format('SELECT %s_verify($1, $2)', amname) END
             FROM pg_class c JOIN pg_am a ON a.oid = relam WHERE c.oid = index)
        USING index, heapallindexed;
END $$;

/* Check an index in every way, and return the number of rows that it finds. */
CREATE FUNCTION check_index(index regclass) RETURNS int LANGUAGE sql AS $$
    SELECT verify_index(index, true);
    SELECT compare_with_table(indrelid, pg_get_indexdef(index, 1, false))
    FROM pg_index WHERE indexrelid = index;
$$;
