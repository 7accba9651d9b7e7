# Rivals for a key that a loader holds in its batch.  Each index has a column of
# its own, and a step puts the contested key into one of them.

setup
{
  SET client_min_messages = warning;
  CREATE TABLE t (h int, f int, b int UNIQUE);
  CREATE UNIQUE INDEX t_h ON t USING fasthash (h);
  CREATE UNIQUE INDEX t_f ON t USING fastbtree (f);

  -- Waits for a lock before its last row.
  CREATE FUNCTION load(base int, key int[], gate int) RETURNS void LANGUAGE sql AS $$
    INSERT INTO t
    SELECT coalesce(k[1], base + g), coalesce(k[2], base + g), coalesce(k[3], base + g)
    FROM generate_series(1, 30) g, LATERAL (SELECT CASE g WHEN 20 THEN key END) s(k)
    WHERE g < 30 OR pg_advisory_xact_lock_shared(gate) IS NOT NULL $$;
}

teardown { DROP FUNCTION load; DROP TABLE t; }

session loader
setup
{
  LOAD 'fasthash';
  SET fasthash.batch_unique = on;
  SET fasthash.accelerate_btree = on;
  BEGIN;
}
step l_h { SELECT load(100, ARRAY[0, NULL, NULL], 1); }
step l_f { SELECT load(100, ARRAY[NULL, 0, NULL], 1); }
step l_b { SELECT load(100, ARRAY[NULL, NULL, 0], 1); }
step l_all { SELECT load(100, ARRAY[0, 0, 0], 1); }
step l_commit { COMMIT; }

session rival
setup
{
  LOAD 'fasthash';
  SET fasthash.batch_unique = on;
  SET fasthash.accelerate_btree = on;
  DO 'BEGIN PERFORM pg_advisory_lock(1); END';
  BEGIN;
}
step r_insert { INSERT INTO t VALUES (0, 0, 0); }
step r_upsert { INSERT INTO t VALUES (0, 0, 0) ON CONFLICT DO NOTHING; }
step r_load { SELECT load(200, ARRAY[0, 0, 0], 2); }
step r_release { DO 'BEGIN PERFORM pg_advisory_unlock(1); END'; }
step r_commit { COMMIT; }
step r_rollback { ROLLBACK; }
teardown { SELECT count(*) AS rows, count(*) FILTER (WHERE 0 IN (h, f, b)) AS contested FROM t; }

# A rival that comes while the key is pending wins, and the loader waits for it.
permutation l_h r_insert r_release r_commit l_commit
permutation l_f r_insert r_release r_commit l_commit
permutation l_b r_insert r_release r_commit l_commit
permutation l_all r_insert r_release r_rollback l_commit
permutation l_all r_upsert r_release r_commit l_commit
permutation l_all r_load r_release r_commit l_commit

# Once the loader's statement is over, it is the rival that waits.
permutation r_release l_all r_insert l_commit r_commit
permutation r_release l_all r_upsert l_commit r_commit
permutation r_release l_all r_load l_commit r_commit
