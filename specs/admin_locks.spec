# fasthash_replace_index() waits for the users of its table and of each
# partition, and they for it.  Whoever waited finds the catalogs as they now are.

setup
{
	CREATE TABLE t (k int PRIMARY KEY, v int) PARTITION BY LIST (k);
	CREATE TABLE t1 PARTITION OF t DEFAULT;
	INSERT INTO t VALUES (1, 1);
	CREATE INDEX old ON t (v);
	CREATE INDEX new ON t USING fasthash (v);
	CREATE INDEX rival ON t USING fastbtree (v);
	CREATE UNIQUE INDEX key ON t (k);
	CREATE TABLE refs (k int REFERENCES t) PARTITION BY LIST (k);
	CREATE TABLE refs1 (k int);
}

teardown
{
	DROP TABLE refs1, refs, t;
}

session admin
setup				{ BEGIN; }
step replace		{ SELECT fasthash_replace_index('old', 'new'); }
step replace_key	{ SELECT fasthash_replace_index('t_pkey', 'key'); }
step done			{ COMMIT; }
step undo			{ ROLLBACK; }

session user
setup				{ SET enable_seqscan = off; }
step begin			{ BEGIN; }
step prepare		{ PREPARE find AS SELECT k FROM t WHERE v = 1; EXECUTE find; }
step find			{ EXECUTE find; DEALLOCATE find; }
step write			{ INSERT INTO t1 VALUES (2, 1); }
step drop			{ DROP INDEX new; }
step replace_too	{ SELECT fasthash_replace_index('old', 'rival'); }
step attach			{ ALTER TABLE refs ATTACH PARTITION refs1 DEFAULT; }
step commit			{ COMMIT; }
step verify			{ SELECT index, method, verdict FROM fasthash_verify_all(true) WHERE index::text ~ '^t1_'; }
step keys			{ SELECT DISTINCT conindid::regclass FROM pg_constraint WHERE conrelid = 'refs1'::regclass; }

permutation begin write replace commit done verify
permutation replace write done verify
permutation prepare replace find done
permutation replace write undo verify
permutation begin drop replace commit undo
permutation replace replace_too done verify
permutation replace_key attach done keys
