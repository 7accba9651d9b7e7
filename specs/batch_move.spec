# ALTER INDEX locks only the index.  It must not move one from under the pending
# entries of a COPY, which lets go of its own locks before they are written.

setup { SET allow_in_place_tablespaces = on; }
setup { CREATE TABLESPACE regress_fasthash_space LOCATION ''; }
setup
{
  CREATE TABLE t (k int CHECK (k <> 200 OR pg_advisory_xact_lock_shared(1) IS NOT NULL));
  CREATE INDEX t_hash ON t USING fasthash (k);
  CREATE INDEX t_btree ON t USING fastbtree (k);
  CREATE INDEX t_plain ON t (k);
  CREATE EXTENSION amcheck;
}

teardown { DROP TABLESPACE regress_fasthash_space; }

session loader
setup { LOAD 'fasthash'; SET fasthash.accelerate_btree = on; }
step l_copy { COPY t FROM PROGRAM 'seq 1 300'; }

session gate
setup { DO 'BEGIN PERFORM pg_advisory_lock(1); END'; }
step g_open { DO 'BEGIN PERFORM pg_advisory_unlock(1); END'; }

session admin
step a_move_hash { ALTER INDEX t_hash SET TABLESPACE regress_fasthash_space; }
step a_move_btree { ALTER INDEX t_btree SET TABLESPACE regress_fasthash_space; }
step a_move_plain { ALTER INDEX t_plain SET TABLESPACE regress_fasthash_space; }
step a_audit
{
  SELECT h.entries AS hash, b.entries AS btree
  FROM fasthash_stats('t_hash') h, fastbtree_stats('t_btree') b,
       bt_index_parent_check('t_plain', true);
}
teardown { DROP TABLE t; DROP EXTENSION amcheck; }

permutation l_copy a_move_hash(l_copy) g_open a_audit
permutation l_copy a_move_btree(l_copy) g_open a_audit
permutation l_copy a_move_plain(l_copy) g_open a_audit
