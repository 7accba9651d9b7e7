# An open cursor blocks neither splits nor VACUUM, and returns each of its rows
# once, while their entries move to other pages, into a tree or out of it.

setup
{
	CREATE TABLE t (k int, v int) WITH (autovacuum_enabled = off);
	CREATE INDEX i ON t USING fasthash (k);
	INSERT INTO t SELECT 0, g FROM generate_series(1, 12000) g;
	CREATE TABLE fetched (v int);
	CREATE FUNCTION take(c refcursor, count int) RETURNS void LANGUAGE plpgsql AS $$
	DECLARE
		v int;
	BEGIN
		FOR n IN 1 .. count LOOP
			FETCH c INTO v;
			EXIT WHEN NOT FOUND;
			INSERT INTO fetched VALUES (v);
		END LOOP;
	END $$;
}

teardown { DROP TABLE t, fetched; DROP FUNCTION take; }

session reader
setup { SET enable_seqscan = off; SET enable_bitmapscan = off; }
step start { BEGIN; DECLARE c CURSOR FOR SELECT v FROM t WHERE k = 0; SELECT take('c', 20); }
step finish
{
	SELECT take('c', 100000);
	SELECT count(*), count(DISTINCT v) AS "distinct" FROM fetched;
	COMMIT;
}

session writer
step thin { DELETE FROM t WHERE v % 10 <> 0; }
step thin_more { DELETE FROM t WHERE v % 100 <> 0; }
step vacuum { VACUUM (INDEX_CLEANUP ON, TRUNCATE OFF) t; }
step refill { INSERT INTO t SELECT g % 2 * g, -g FROM generate_series(1, 20000) g; }
step shape { SELECT posting_pages > 0 AS posted, posting_pages > 1 AS branched FROM fasthash_stats('i'); }

permutation thin start shape vacuum shape finish
permutation thin_more start vacuum shape finish
permutation thin_more start vacuum refill shape finish
