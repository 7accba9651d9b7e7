# Write skew is caught although the reader looks while the writer's entry is
# still in its batch: the conflict is checked when the entry reaches the page.

setup
{
  CREATE TABLE t (h int, b int, p int);
  CREATE INDEX ON t USING fasthash (h);
  CREATE INDEX ON t USING fastbtree (b);
  CREATE INDEX ON t (p);
}

teardown { DROP TABLE t; }

session loader
setup
{
  BEGIN ISOLATION LEVEL SERIALIZABLE;
  SET LOCAL enable_seqscan = off;
  SET LOCAL fasthash.accelerate_btree = on;
}
step l_read_hash { SELECT count(*) FROM t WHERE h = 1000; }
step l_read_btree { SELECT count(*) FROM t WHERE b = 1000; }
step l_read_plain { SELECT count(*) FROM t WHERE p = 1000; }
step l_load
{
  INSERT INTO t SELECT g, g, g FROM generate_series(1, 20) g
  WHERE g < 20 OR pg_advisory_xact_lock(1) IS NULL;
}
step l_commit { COMMIT; }

session other
setup
{
  BEGIN ISOLATION LEVEL SERIALIZABLE;
  SET LOCAL enable_seqscan = off;
  DO 'BEGIN PERFORM pg_advisory_lock(1); END';
}
step o_read_hash { SELECT count(*) FROM t WHERE h = 18; }
step o_read_btree { SELECT count(*) FROM t WHERE b = 18; }
step o_read_plain { SELECT count(*) FROM t WHERE p = 18; }
step o_read_absent { SELECT count(*) FROM t WHERE h = 2000; }
step o_insert { INSERT INTO t VALUES (1000, 1000, 1000); COMMIT; }
step o_release { DO 'BEGIN PERFORM pg_advisory_unlock(1); END'; }

permutation l_read_hash l_load o_read_hash o_insert o_release l_commit
permutation l_read_btree l_load o_read_btree o_insert o_release l_commit
permutation l_read_plain l_load o_read_plain o_insert o_release l_commit

# A key that the batch does not hold is no conflict.
permutation l_read_hash l_load o_read_absent o_insert o_release l_commit
