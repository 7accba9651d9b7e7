# An insert has cleared a row of its hash as having another key, and waits for a
# second.  Meanwhile VACUUM gives the first one's TID to a row with the insert's key.

setup
{
	SET client_min_messages = warning;
	CREATE FUNCTION same_hash(int) RETURNS int LANGUAGE sql IMMUTABLE RETURN 0;
	CREATE OPERATOR CLASS same_ops FOR TYPE int USING fasthash AS OPERATOR 3 =, FUNCTION 1 same_hash(int);
	CREATE TABLE t (k int) WITH (autovacuum_enabled = off);
	CREATE UNIQUE INDEX i ON t USING fasthash (k same_ops);
}

teardown
{
	DROP TABLE t;
	DROP OPERATOR FAMILY same_ops USING fasthash;
	DROP FUNCTION same_hash;
}

session other
step other { BEGIN; INSERT INTO t VALUES (1) RETURNING ctid; }
step undo { ROLLBACK; }
step vacuum { VACUUM (INDEX_CLEANUP ON, TRUNCATE OFF) t; }

session rival
step first { BEGIN; INSERT INTO t VALUES (2); }
step again { DELETE FROM t; INSERT INTO t VALUES (2) RETURNING ctid; }
step commit { COMMIT; }

session waiter
step insert { INSERT INTO t VALUES (2); }
step look { SELECT ctid, k FROM t; }

permutation other first insert undo vacuum again commit look
