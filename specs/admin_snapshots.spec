# An index that was built over recently updated rows is unfit for snapshots that
# are older than it.  It replaces another only once those are gone, and then the
# planner uses it at once, whatever writers are still running.

setup
{
	CREATE TABLE t (k int, v int) WITH (autovacuum_enabled = off);
	CREATE TABLE elsewhere (k int);
	INSERT INTO t VALUES (1, 1);
	CREATE INDEX old ON t (k);
	CREATE FUNCTION plan() RETURNS SETOF text LANGUAGE plpgsql
	SET enable_seqscan = off SET enable_bitmapscan = off
	AS 'BEGIN RETURN QUERY EXPLAIN (COSTS OFF) SELECT v FROM t WHERE k = 1; END';
}

teardown
{
	DROP TABLE t, elsewhere;
	DROP FUNCTION plan;
}

session admin
step update		{ UPDATE t SET v = 2; }
step build		{ CREATE INDEX new ON t USING fasthash (k); }
step flagged	{ SELECT indcheckxmin FROM pg_index WHERE indexrelid = 'new'::regclass; }
step replace	{ SELECT fasthash_replace_index('old', 'new'); }
step plan		{ SELECT plan(), amname FROM pg_class c, pg_am a WHERE c.oid = 'old'::regclass AND a.oid = relam; }

session other
step snapshot	{ BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM elsewhere; }
step write		{ BEGIN; INSERT INTO elsewhere VALUES (1); }
step commit		{ COMMIT; }

permutation snapshot update build flagged replace commit
permutation snapshot update build flagged commit write replace plan commit
