# A unique index that is being built concurrently takes new entries, but may lack an
# updated row's old version.  Then only the new entry can keep a rival out.

setup
{
  CREATE FUNCTION pause(key int) RETURNS int LANGUAGE plpgsql IMMUTABLE AS $$
  BEGIN
    IF key <= 2 AND current_setting('test.builder', true) = 'on' THEN
      PERFORM pg_advisory_xact_lock_shared(key);
    END IF;
    RETURN key;
  END $$;
  CREATE TABLE t (k int, v int DEFAULT 0) WITH (autovacuum_enabled = off);
  CREATE INDEX ON t (v) WHERE v < 0;
  INSERT INTO t VALUES (1);
}

teardown { DROP TABLE t; DROP FUNCTION pause; }

session builder
setup { SET client_min_messages = warning; SET test.builder = on; }
step b_btree { CREATE UNIQUE INDEX CONCURRENTLY t_k ON t (pause(k)); }
step b_fastbtree { CREATE UNIQUE INDEX CONCURRENTLY t_k ON t USING fastbtree (pause(k)); }
step b_fasthash { CREATE UNIQUE INDEX CONCURRENTLY t_k ON t USING fasthash (pause(k)); }

session updater
setup { LOAD 'fasthash'; SET fasthash.accelerate_btree = on; RESET fasthash.batch_unique; }
step u_batch_unique { SET fasthash.batch_unique = on; }
step u_update { UPDATE t SET v = 1 WHERE k <> 90 OR pg_advisory_xact_lock_shared(3) IS NOT NULL; }

session rival
step r_insert { INSERT INTO t VALUES (50); }

session other
setup { DO 'BEGIN PERFORM pg_advisory_lock(1), pg_advisory_lock(2), pg_advisory_lock(3); END'; }
step o_load { INSERT INTO t SELECT generate_series(2, 100); }
step o_release_scan { DO 'BEGIN PERFORM pg_advisory_unlock(1); END'; }
step o_release_update { DO 'BEGIN PERFORM pg_advisory_unlock(3); END'; }
step o_release_validation { DO 'BEGIN PERFORM pg_advisory_unlock(2); END'; }
step o_audit { SELECT indisvalid, (SELECT count(*) FROM t WHERE k = 50) FROM pg_index WHERE indexrelid = 't_k'::regclass; }

# The first scan misses the loaded rows, and validation pauses before it adds any.
permutation b_btree(o_release_validation) o_load o_release_scan u_update r_insert(u_update) o_release_update o_release_validation o_audit
permutation b_fastbtree(o_release_validation) o_load o_release_scan u_update r_insert(u_update) o_release_update o_release_validation o_audit
permutation b_fasthash(o_release_validation) o_load o_release_scan u_update r_insert(u_update) o_release_update o_release_validation o_audit
permutation u_batch_unique b_fastbtree(o_release_validation) o_load o_release_scan u_update r_insert(u_update) o_release_update o_release_validation o_audit
