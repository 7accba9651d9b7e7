# Whom an insert into a unique fasthash index waits for, when all keys have
# one hash.  t/050_unique_orders.pl compares every order on one key with btree.

setup
{
  SET client_min_messages = warning;
  CREATE FUNCTION same_hash(int) RETURNS int LANGUAGE sql IMMUTABLE RETURN 0;
  CREATE OPERATOR CLASS colliding_ops FOR TYPE int USING fasthash AS
    OPERATOR 3 =, FUNCTION 1 same_hash(int);
  CREATE TABLE t (k int, n int DEFAULT 1);
  CREATE UNIQUE INDEX t_k ON t USING fasthash (k colliding_ops);
  INSERT INTO t VALUES (0);
}

teardown
{
  DROP TABLE t;
  DROP OPERATOR FAMILY colliding_ops USING fasthash;
  DROP FUNCTION same_hash;
}

session s1
setup { BEGIN; }
step s1_insert { INSERT INTO t VALUES (1); }
step s1_insert_other { INSERT INTO t VALUES (2); }
step s1_delete { DELETE FROM t WHERE k = 0; }
step s1_restore { INSERT INTO t VALUES (0); }
step s1_savepoint { SAVEPOINT s; }
step s1_undo { ROLLBACK TO s; }
step s1_commit { COMMIT; }
step s1_rollback { ROLLBACK; }

session s2
setup { SET client_min_messages = warning; }
step s2_insert { INSERT INTO t VALUES (1); }
step s2_restore { INSERT INTO t VALUES (0); }
step s2_upsert { INSERT INTO t VALUES (1) ON CONFLICT (k) DO UPDATE SET n = t.n + 1; }
step s2_reindex { REINDEX INDEX CONCURRENTLY t_k; }
teardown { SELECT * FROM t, fasthash_verify('t_k', true) ORDER BY k; }

# The outcome follows that of the transaction that holds the key.
permutation s1_insert s2_insert s1_commit
permutation s1_insert s2_insert s1_rollback
permutation s1_delete s2_restore s1_commit
permutation s1_delete s2_restore s1_rollback
permutation s1_insert s2_upsert s1_commit
permutation s1_insert s2_upsert s1_rollback
permutation s1_savepoint s1_insert s2_insert s1_undo s1_commit

# The waiter holds no page, and looks again for rows that came meanwhile.
permutation s1_delete s2_restore s1_restore s1_commit

# Nobody waits for a different key.
permutation s1_insert_other s1_delete s2_insert s2_upsert s1_commit

# A concurrent build does not take two versions of a key for duplicates.
permutation s1_delete s2_reindex s1_restore s1_commit
