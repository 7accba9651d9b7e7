# A build indexes every version of a row that somebody can still see, and the
# root of each HOT chain, while its own scan prunes those that nobody can.

setup
{
	CREATE TABLE t (k int, version int, other int) WITH (autovacuum_enabled = off, fillfactor = 60);
	CREATE INDEX ON t (other);
	INSERT INTO t SELECT g, 0, 0 FROM generate_series(1, 3000) g;

	CREATE FUNCTION found(OUT by_index text, OUT by_scan text) LANGUAGE plpgsql AS $$
	DECLARE
		query text := 'SELECT concat_ws(''/'', count(*), sum(k), sum(version), sum(other)) FROM t
		               WHERE k = ANY (ARRAY(SELECT generate_series(1, 4000)))';
		lookups bigint := value FROM fasthash_activity() WHERE counter = 'lookups';
	BEGIN
		SET LOCAL enable_seqscan = off;
		SET LOCAL enable_bitmapscan = off;
		EXECUTE query INTO by_index;
		ASSERT value > lookups FROM fasthash_activity() WHERE counter = 'lookups';
		SET LOCAL enable_seqscan = on;
		SET LOCAL enable_indexscan = off;
		EXECUTE query INTO by_scan;
	END $$;
}

teardown { DROP TABLE t; DROP FUNCTION found(); }

session reader
step snapshot { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1 AS one; }
step look { SELECT * FROM found(); COMMIT; }

session writer
setup { SET client_min_messages = warning; }
step hot { UPDATE t SET version = version + 1 WHERE k % 2 = 0; }
step undone { BEGIN; UPDATE t SET version = 100 WHERE k % 7 = 0; INSERT INTO t VALUES (3001, 0, 0); ROLLBACK; }
step cold { UPDATE t SET other = 1, k = k + 3000 WHERE k <= 500; DELETE FROM t WHERE k % 5 = 0; }
step build { CREATE UNIQUE INDEX i ON t USING fasthash (k); SELECT fasthash_verify('i', true); }
step check { SELECT * FROM found(); }

permutation hot undone hot build check
permutation hot undone snapshot cold build look check
