# A scan marks a dead entry only when it moves on.  If VACUUM has meanwhile given
# the TID to a new row with the same key, that row's entry must stay unmarked.

setup
{
	CREATE TABLE t (k int) WITH (autovacuum_enabled = off);
	CREATE INDEX i ON t USING fasthash (k);
	INSERT INTO t SELECT CASE WHEN g IN (1, 400) THEN 0 ELSE g END FROM generate_series(1, 400) g;
}

teardown { DROP TABLE t; }

session reader
setup { SET enable_seqscan = off; SET enable_bitmapscan = off; }
step start { BEGIN; DECLARE c CURSOR FOR SELECT ctid FROM t WHERE k = 0; FETCH c; }
step finish { COMMIT; }
step look { SELECT ctid FROM t WHERE k = 0; }

session writer
step remove { DELETE FROM t WHERE ctid < '(0,20)'; }
step vacuum { VACUUM (INDEX_CLEANUP ON, TRUNCATE OFF) t; }

# Enough rows to fill the last page and go on to the first; keep the one there.
step reuse
{
	INSERT INTO t SELECT 0 FROM generate_series(1, 200);
	DELETE FROM t WHERE k = 0 AND ctid > '(0,1)';
}

permutation remove start vacuum reuse finish look
