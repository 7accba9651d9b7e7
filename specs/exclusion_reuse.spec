# While a partial exclusion constraint is checked, VACUUM gives a TID that the
# scan has copied to a row outside the predicate.  That row is no conflict.

setup
{
	CREATE FUNCTION same_hash(int) RETURNS int LANGUAGE sql IMMUTABLE RETURN 0;
	CREATE FUNCTION slow_equal(a int, b int) RETURNS boolean LANGUAGE plpgsql IMMUTABLE AS $$
	BEGIN
		IF current_setting('application_name') LIKE '%checker' THEN
			PERFORM pg_advisory_xact_lock_shared(1);
		END IF;
		RETURN a = b;
	END $$;
	CREATE OPERATOR === (FUNCTION = slow_equal, LEFTARG = int, RIGHTARG = int, COMMUTATOR = ===);
	CREATE OPERATOR CLASS slow_ops FOR TYPE int USING fasthash AS
		OPERATOR 3 ===, FUNCTION 1 same_hash(int);

	-- Each row has a page to itself.
	CREATE TABLE t (k int, active boolean, filler text DEFAULT repeat('x', 500),
		CONSTRAINT one_active EXCLUDE USING fasthash (k slow_ops WITH ===) WHERE (active))
		WITH (fillfactor = 10, autovacuum_enabled = off);
	INSERT INTO t VALUES (1, true), (2, true), (3, true);
}

teardown
{
	DROP TABLE t;
	DROP FUNCTION same_hash, slow_equal CASCADE;
	DROP OPERATOR FAMILY slow_ops USING fasthash;
}

session writer
setup { DO 'BEGIN PERFORM pg_advisory_lock(1); END'; }
step remove { DELETE FROM t WHERE k = 2 RETURNING ctid; }
step vacuum { VACUUM (INDEX_CLEANUP ON) t; }
step reuse { INSERT INTO t VALUES (2, false) RETURNING ctid; }
step release { DO 'BEGIN PERFORM pg_advisory_unlock(1); END'; }

session checker
setup { SET application_name = checker; }
step insert { INSERT INTO t VALUES (2, true); }
teardown { SELECT k, active FROM t, fasthash_verify('one_active', true) ORDER BY 1, 2; }

permutation remove insert vacuum reuse release
