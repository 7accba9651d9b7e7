# A scan marks a dead entry only when it moves on.  If VACUUM has meanwhile given
# the TID to a new row with the same key, that row's entry is in the buffer, and
# must stay unmarked, whichever page the old one was on.

setup
{
	CREATE TABLE t (k int) WITH (autovacuum_enabled = off);
	CREATE INDEX i ON t USING fasthash (k) WITH (write_buffer);
	SET fasthash.batch_memory = 0;
	INSERT INTO t SELECT CASE WHEN g IN (1, 400) THEN 0 ELSE g END FROM generate_series(1, 400) g;
}

teardown { DROP TABLE t; }

session reader
setup { SET enable_seqscan = off; SET enable_bitmapscan = off; }
step start { BEGIN; DECLARE c CURSOR FOR SELECT ctid FROM t WHERE k = 0; FETCH c; }
step finish { COMMIT; }
step look { SELECT ctid FROM t WHERE k = 0; }

session writer
setup { SET fasthash.batch_memory = 0; }
step to_buckets { REINDEX INDEX i; }
step buffered { SELECT entries FROM fasthash_buffer_stats('i'); }
step remove { DELETE FROM t WHERE ctid < '(0,20)'; }
step vacuum { VACUUM (INDEX_CLEANUP ON, TRUNCATE OFF) t; }

# Enough rows to fill the last page and go on to the first; keep the one there.
step reuse
{
	INSERT INTO t SELECT 0 FROM generate_series(1, 200);
	DELETE FROM t WHERE k = 0 AND ctid > '(0,1)';
}

permutation buffered remove start vacuum reuse finish look
permutation to_buckets buffered remove start vacuum reuse finish look
