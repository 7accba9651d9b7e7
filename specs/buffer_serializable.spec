# To SERIALIZABLE, an entry is written when it enters the buffer.  Moving it on
# to its bucket is no conflict with those who have read its key.

setup
{
	SET fasthash.debug_buffer_pages = 1;
	SET fasthash.batch_memory = 0;
	CREATE TABLE t (k int);
	CREATE INDEX i ON t USING fasthash (k);
	INSERT INTO t SELECT 0 FROM generate_series(1, 800);
}

teardown { DROP TABLE t; }

session a
setup { BEGIN ISOLATION LEVEL SERIALIZABLE; SET enable_seqscan = off; }
step a_reads { SELECT count(*) FROM t WHERE k = 0; }
step a_writes { INSERT INTO t VALUES (1); }
step a_commits { COMMIT; }

session b
setup { BEGIN ISOLATION LEVEL SERIALIZABLE; SET enable_seqscan = off; }
step b_reads { SELECT count(*) FROM t WHERE k = 1; }
step b_moves { INSERT INTO t VALUES (2); SELECT entries FROM fasthash_buffer_stats('i'); }
step b_writes { INSERT INTO t VALUES (0); }
step b_commits { COMMIT; }

permutation a_reads b_reads b_moves a_writes a_commits b_commits
permutation a_reads b_reads b_writes a_writes a_commits b_commits
