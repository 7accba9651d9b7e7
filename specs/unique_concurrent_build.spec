# A concurrent build adds the rows that it missed at first.  Such a row is a
# duplicate only if it is still alive when its turn comes.

setup
{
  CREATE FUNCTION pause(key int) RETURNS int LANGUAGE plpgsql IMMUTABLE AS
    'BEGIN PERFORM pg_advisory_xact_lock_shared(key); RETURN key; END';
  CREATE TABLE t (k int);
  INSERT INTO t VALUES (1);
}

teardown { DROP TABLE t; DROP FUNCTION pause; }

session builder
setup { SET client_min_messages = warning; }
step b_build { CREATE UNIQUE INDEX CONCURRENTLY t_k ON t USING fasthash (pause(k)); }
teardown { SELECT indisvalid FROM pg_index WHERE indexrelid = 't_k'::regclass; }

session writer
setup { DO 'BEGIN PERFORM pg_advisory_lock(1), pg_advisory_lock(2); END'; }
step w_insert { INSERT INTO t VALUES (2); }
step w_release_scan { DO 'BEGIN PERFORM pg_advisory_unlock(1); END'; }
step w_delete { DELETE FROM t WHERE k = 2; }
step w_insert_again { INSERT INTO t VALUES (2); }
step w_release { DO 'BEGIN PERFORM pg_advisory_unlock(2); END'; }

permutation b_build w_insert w_release_scan w_delete w_insert_again w_release
permutation b_build w_insert w_release_scan w_insert_again w_release
