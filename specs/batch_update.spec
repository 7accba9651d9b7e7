# An UPDATE has paused with the entries of its unchanged unique keys pending.  For
# other sessions, those keys are as taken as they are with btree.
#
# Each kind of index has a column, a rival and a row of its own.

setup
{
  SET client_min_messages = warning;
  CREATE EXTENSION amcheck;
  CREATE EXTENSION pgstattuple;
  CREATE TABLE t (id int, plain int, fast int, hash int, v int DEFAULT 0) WITH (autovacuum_enabled = off);
  CREATE UNIQUE INDEX t_plain ON t (plain);
  CREATE UNIQUE INDEX t_fast ON t USING fastbtree (fast);
  CREATE UNIQUE INDEX t_hash ON t USING fasthash (hash);
  CREATE INDEX ON t (v) WHERE v < 0;
  INSERT INTO t SELECT g, g, g, g FROM generate_series(1, 100) g;
  CREATE FUNCTION keep() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
}

teardown { DROP TABLE t; DROP FUNCTION keep; DROP EXTENSION amcheck, pgstattuple; }

session updater
setup { LOAD 'fasthash'; SET fasthash.accelerate_btree = on; RESET fasthash.batch_unique; }
step u_trigger
{
  CREATE TRIGGER keep BEFORE UPDATE ON t FOR EACH ROW EXECUTE FUNCTION keep();
  SET fasthash.batch_unique = on;
}
step u_update
{
  BEGIN;
  UPDATE t SET v = v + 1 WHERE id <> 90 OR pg_advisory_xact_lock_shared(1) IS NOT NULL;
}
step u_delete { DELETE FROM t WHERE id IN (50, 51, 52); }
step u_commit { COMMIT; }
step u_rollback { ROLLBACK; }

session plain
step p_insert { INSERT INTO t (id, plain) VALUES (150, 50); }
step p_upsert { INSERT INTO t (plain) VALUES (50) ON CONFLICT (plain) DO UPDATE SET v = t.v + 10; }

session fast
step f_insert { INSERT INTO t (id, fast) VALUES (151, 51); }
step f_upsert { INSERT INTO t (fast) VALUES (51) ON CONFLICT (fast) DO UPDATE SET v = t.v + 10; }

session hash
step h_insert { INSERT INTO t (id, hash) VALUES (152, 52); }
step h_upsert { INSERT INTO t (hash) VALUES (52) ON CONFLICT (hash) DO UPDATE SET v = t.v + 10; }

session other
setup { DO 'BEGIN PERFORM pg_advisory_lock(1); END'; }
step o_rekey { BEGIN; UPDATE t SET plain = -plain, fast = -fast, hash = -hash WHERE id IN (50, 51, 52); }
step o_commit { COMMIT; }
step o_release { DO 'BEGIN PERFORM pg_advisory_unlock_all(); END'; }
step o_take_new_keys
{
  INSERT INTO t (plain, fast, hash) VALUES (-50, NULL, NULL), (NULL, -51, NULL), (NULL, NULL, -52)
  ON CONFLICT DO NOTHING RETURNING plain, fast, hash;
}

# 100 old entries, the 16 that a statement writes at once, and one that a btree takes
# before it is redirected.
step o_entries
{
  SELECT (pgstattuple('t_plain')).tuple_count AS plain, (fastbtree_stats('t_fast')).entries AS fast,
         (fasthash_stats('t_hash')).entries AS hash;
}
step o_audit
{
  SELECT t.* FROM t, bt_index_parent_check('t_plain', true), fastbtree_verify('t_fast', true), fasthash_verify('t_hash', true)
  WHERE id % 100 IN (50, 51, 52) OR id IS NULL ORDER BY id;
}

# A rival waits at the old version, and then finds whichever is left.
permutation u_update o_entries p_insert f_insert h_insert o_release u_commit o_audit
permutation u_update p_insert f_insert h_insert o_release u_rollback o_audit
permutation u_update p_insert f_insert h_insert o_release u_delete u_commit o_audit
permutation u_update p_upsert f_upsert h_upsert o_release u_commit o_audit
permutation u_update p_upsert f_upsert h_upsert o_release u_rollback o_audit
permutation u_trigger u_update o_entries p_insert f_insert h_insert o_release u_commit o_audit

# The UPDATE waits for rows whose keys another changes, and goes on with the new keys.
permutation o_rekey u_update o_commit p_insert f_insert h_insert o_release u_commit o_take_new_keys o_audit
permutation u_trigger o_rekey u_update o_commit p_insert f_insert h_insert o_release u_commit o_take_new_keys o_audit
