# A key is taken after an upsert has found it free.  The upsert must withdraw its
# row before it waits, or whoever waits for that row in turn would deadlock.

setup
{
	SET client_min_messages = warning;
	CREATE FUNCTION pause(writer text) RETURNS text LANGUAGE plpgsql IMMUTABLE AS $$
	BEGIN
		IF writer = 'upsert' THEN
			PERFORM pg_advisory_xact_lock_shared(1);
		END IF;
		RETURN writer;
	END $$;

	-- A row goes into its indexes in the order of their creation.
	CREATE TABLE t (k int, writer text);
	CREATE INDEX ON t (pause(writer));
	CREATE UNIQUE INDEX t_k ON t USING fasthash (k);

	CREATE TABLE u (k int, writer text);
	CREATE UNIQUE INDEX u_k ON u USING fasthash (k);
	CREATE INDEX ON u (pause(writer));
}

teardown
{
	DROP TABLE t, u;
	DROP FUNCTION pause;
}

session rival
setup { DO 'BEGIN PERFORM pg_advisory_lock(1); END'; BEGIN; }
step insert { INSERT INTO t VALUES (1, 'rival'); }
step release { DO 'BEGIN PERFORM pg_advisory_unlock(1); END'; }
step tokens
{
	SELECT count(*) FROM pg_locks JOIN pg_stat_activity USING (pid)
	WHERE locktype = 'spectoken' AND datname = current_database();
}
step commit { COMMIT; }
step rollback { ROLLBACK; }

session upserter
step upsert { INSERT INTO t VALUES (1, 'upsert') ON CONFLICT (k) DO NOTHING; }
step upsert_first { INSERT INTO u VALUES (1, 'upsert') ON CONFLICT (k) DO NOTHING; }
teardown { SELECT t.* FROM t, fasthash_verify('t_k', true); }

session follower
step follow { INSERT INTO u VALUES (1, 'follower'); }

permutation upsert insert tokens release tokens commit
permutation upsert insert tokens release tokens rollback

# An insert that meets a speculative row waits for its token, the second one shown.
permutation upsert_first follow(upsert_first) tokens release commit
