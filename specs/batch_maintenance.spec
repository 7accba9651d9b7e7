# VACUUM and concurrent builds, while another session is in mid-statement.

setup
{
  CREATE FUNCTION pause_in_index(key int) RETURNS boolean LANGUAGE plpgsql IMMUTABLE AS
    'BEGIN RETURN key <> -1 OR pg_advisory_xact_lock_shared(1) IS NULL; END';

  -- A row reaches the indexes in this order: some before its key is checked,
  -- and some after.
  CREATE TABLE t (k int) WITH (autovacuum_enabled = off);
  CREATE INDEX ON t (pause_in_index(k));
  CREATE INDEX t_hash ON t USING fasthash (k);
  CREATE UNIQUE INDEX t_key ON t (k);
  CREATE INDEX t_btree ON t USING fastbtree (k);
  CREATE INDEX t_plain ON t (k);
  CREATE EXTENSION amcheck;
  CREATE EXTENSION pgstattuple;
  CREATE FUNCTION batched() RETURNS bigint LANGUAGE sql AS
    $$ SELECT value FROM fasthash_activity() WHERE counter = 'batch_entries' $$;
}

teardown { DROP TABLE t; DROP FUNCTION pause_in_index, batched; DROP EXTENSION amcheck, pgstattuple; }

session loader
setup
{
  SET fasthash.accelerate_btree = on;
  DO $$ BEGIN PERFORM set_config('test.batched', batched()::text, false); END $$;
}
step l_core { SET fasthash.accelerate_btree = off; }
step l_batched { SELECT batched() - current_setting('test.batched')::bigint > 0 AS batched; }
step l_load
{
  INSERT INTO t SELECT g FROM generate_series(1, 30) g
  WHERE g <> 20 OR pg_advisory_xact_lock_shared(20) IS NOT NULL;
}
step l_upsert
{
  INSERT INTO t SELECT CASE g WHEN 18 THEN -1 ELSE g END FROM generate_series(1, 30) g
  WHERE g <> 20 OR pg_advisory_xact_lock_shared(20) IS NOT NULL
  ON CONFLICT DO NOTHING;
}
step l_upsert_by_cursor
{
  DO $$ DECLARE
    c refcursor;
    upsert text := 'INSERT INTO t SELECT CASE g WHEN 18 THEN -1 ELSE g END FROM generate_series(1, 30) g
                    WHERE g <> 20 OR pg_advisory_xact_lock_shared(20) IS NOT NULL
                    ON CONFLICT DO NOTHING RETURNING k';
  BEGIN
    -- Such a cursor fails one of core's own assertions.
    IF current_setting('debug_assertions') = 'on' THEN
      EXECUTE upsert;
    ELSE
      OPEN c SCROLL FOR EXECUTE upsert;
      MOVE LAST IN c;
    END IF;
  END $$;
}

session other
setup { DO 'BEGIN PERFORM pg_advisory_lock(1), pg_advisory_lock(20); END'; }
step o_conflict { INSERT INTO t VALUES (-1); }
step o_release_index { DO 'BEGIN PERFORM pg_advisory_unlock(1); END'; }
step o_release { DO 'BEGIN PERFORM pg_advisory_unlock_all(); END'; }

session admin
step a_vacuum { VACUUM (INDEX_CLEANUP ON) t; }
step a_reindex_hash { REINDEX INDEX CONCURRENTLY t_hash; }
step a_reindex_btree { REINDEX INDEX CONCURRENTLY t_btree; }
step a_reindex_plain { REINDEX INDEX CONCURRENTLY t_plain; }
step a_key_by_hash
{
  SET client_min_messages = warning;
  DROP INDEX t_key;
  CREATE UNIQUE INDEX t_key ON t USING fasthash (k);
}
step a_audit
{
  SELECT (SELECT count(*) FROM t) AS rows, h.entries AS hash, b.entries AS btree,
         (pgstattuple('t_plain')).tuple_count AS plain
  FROM fasthash_stats('t_hash') h, fastbtree_stats('t_btree') b,
       fasthash_verify('t_hash', true), fastbtree_verify('t_btree', true),
       bt_index_parent_check('t_plain', true);
}

# The upsert loses the race for a key and kills its row, which VACUUM removes
# before the statement ends.  No entry of that row may be written afterwards.
permutation l_upsert o_conflict o_release_index a_vacuum o_release l_batched a_audit
permutation l_upsert_by_cursor o_conflict o_release_index a_vacuum o_release l_batched a_audit
permutation a_key_by_hash l_upsert o_conflict o_release_index a_vacuum o_release l_batched a_audit

# Where the check that loses the race is core's, nothing may be batched.
permutation l_core l_upsert o_conflict o_release_index a_vacuum o_release l_batched a_audit
permutation l_core l_upsert_by_cursor o_conflict o_release_index a_vacuum o_release l_batched a_audit

permutation l_load a_vacuum o_release a_audit
permutation l_load a_reindex_hash(l_load) o_release a_audit
permutation l_load a_reindex_btree(l_load) o_release a_audit
permutation l_load a_reindex_plain(l_load) o_release a_audit
