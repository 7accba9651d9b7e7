# SERIALIZABLE locks a hash: write skew is caught on the keys that were read,
# wherever their entries move, and other keys cause no failure.

setup
{
	CREATE TABLE t (k int);
	INSERT INTO t SELECT generate_series(1, 100);
	INSERT INTO t SELECT 0 FROM generate_series(1, 1000);
	CREATE INDEX ON t USING fasthash (k);
}

teardown { DROP TABLE t; }

session a
setup { BEGIN ISOLATION LEVEL SERIALIZABLE; SET enable_seqscan = off; SET enable_bitmapscan = off; }
step a_reads_absent { SELECT count(*) FROM t WHERE k = -1; }
step a_reads_repeated { SELECT count(*) FROM t WHERE k = 0; }
step a_reads_all { SELECT count(*) FROM t WHERE k IS NOT NULL; }
step a_reads_many { SELECT count(*) FROM t WHERE k = ANY (ARRAY(SELECT generate_series(-300, -100)) || -1); }
step a_writes { INSERT INTO t VALUES (-2); }
step a_commits { COMMIT; }

session b
setup { BEGIN ISOLATION LEVEL SERIALIZABLE; SET enable_seqscan = off; SET enable_indexscan = off; }
step b_reads { SELECT count(*) FROM t WHERE k IN (-2, -20); }
step b_reads_many { SELECT count(*) FROM t WHERE k = ANY (ARRAY(SELECT generate_series(-600, -400)) || -2); }
step b_writes_absent { INSERT INTO t VALUES (-1); }
step b_writes_repeated { INSERT INTO t VALUES (0); }
step b_writes_other { INSERT INTO t VALUES (-3); }
step b_commits { COMMIT; }

session c
step c_splits { INSERT INTO t SELECT generate_series(1000, 20000); }

permutation a_reads_absent b_reads a_writes b_writes_absent a_commits b_commits
permutation a_reads_absent b_reads c_splits a_writes b_writes_absent a_commits b_commits
permutation a_reads_repeated b_reads a_writes b_writes_repeated a_commits b_commits
permutation a_reads_all b_reads a_writes b_writes_other a_commits b_commits

# Long arrays, whose rows the scan tests by itself.
permutation a_reads_many b_reads_many a_writes b_writes_absent a_commits b_commits
permutation a_writes b_writes_absent a_reads_many b_reads_many a_commits b_commits

# The write comes before the read.
permutation a_writes b_reads b_writes_absent a_reads_absent a_commits b_commits

# Another key of the same bucket is no conflict.
permutation a_reads_absent b_reads a_writes b_writes_other a_commits b_commits
