# Two sessions, each with the rightmost leaf cached, insert the same key.

setup
{
  SET client_min_messages = warning;
  CREATE TABLE t (k int, who text);
  CREATE UNIQUE INDEX i ON t USING fastbtree (k);
  INSERT INTO t SELECT generate_series(1, 1000);
}

teardown { DROP TABLE t; }

session s1
setup			{ BEGIN; INSERT INTO t VALUES (1001), (1002); }
step insert1	{ INSERT INTO t VALUES (2000, 'first'); }
step split1		{ INSERT INTO t SELECT generate_series(2001, 4000); }
step delete1	{ DELETE FROM t WHERE k = 2000; }
step commit1	{ COMMIT; }
step abort1		{ ROLLBACK; }

session s2
setup			{ INSERT INTO t VALUES (1003), (1004); SET enable_seqscan = off; SET jit = off; }
step insert2	{ INSERT INTO t VALUES (2000, 'second'); }
step far2		{ INSERT INTO t VALUES (3999, 'second'); }
step upsert2	{ INSERT INTO t VALUES (2000, 'second') ON CONFLICT (k) DO UPDATE SET who = 'both'; }
step check2		{ SELECT k, who, fastbtree_verify('i', true) FROM t WHERE k IN (2000, 3999); }

permutation insert1 insert2 commit1 check2
permutation insert1 insert2 abort1 check2
permutation insert1 delete1 insert2 commit1 check2
permutation insert1 upsert2 commit1 check2
permutation insert1 upsert2 abort1 check2

# The second session's leaf is no longer the rightmost, or even near it.
permutation insert1 split1 insert2 commit1 check2
permutation split1 far2 commit1 check2
permutation split1 far2 abort1 check2
