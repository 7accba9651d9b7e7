# Write skew is caught when entries go through the cache or a batch.
#
# Each session reads a range of one table that is empty, and fills that range
# of the other.  Only the locks on index pages can reveal the conflict.

setup
{
  CREATE TABLE a (k int);
  CREATE TABLE b (k int);
  CREATE INDEX ON a USING fastbtree (k);
  CREATE INDEX ON b USING fastbtree (k);
  INSERT INTO a SELECT generate_series(1, 1000);
  INSERT INTO b SELECT generate_series(1, 1000);

  CREATE FUNCTION hits(statement text) RETURNS bigint LANGUAGE plpgsql AS $$
  DECLARE
    before bigint := (SELECT value FROM fasthash_activity() WHERE counter = 'cache_hits');
  BEGIN
    EXECUTE statement;
    RETURN (SELECT value FROM fasthash_activity() WHERE counter = 'cache_hits') - before;
  END $$;
}

teardown { DROP TABLE a, b; DROP FUNCTION hits; }

session s1
setup
{
  SET enable_seqscan = off;
  SET jit = off;
  INSERT INTO b VALUES (1001);
}
step begin1		{ BEGIN ISOLATION LEVEL SERIALIZABLE; }
step read1		{ SELECT count(*) FROM a WHERE k > 2000; }
step far1		{ SELECT count(*) FROM a WHERE k < 0; }
step row1		{ SELECT hits('INSERT INTO b VALUES (2001)'); }
step batch1		{ SELECT hits('INSERT INTO b SELECT generate_series(2001, 2050)'); }
step commit1	{ COMMIT; }

session s2
setup
{
  SET enable_seqscan = off;
  SET jit = off;
  INSERT INTO a VALUES (1001);
}
step begin2		{ BEGIN ISOLATION LEVEL SERIALIZABLE; }
step read2		{ SELECT count(*) FROM b WHERE k > 2000; }
step row2		{ SELECT hits('INSERT INTO a VALUES (2001)'); }
# The rows that precede the batch go to a leaf that nobody has read.
step batch2
{
  SELECT hits('INSERT INTO a SELECT CASE WHEN g <= 16 THEN 731 ELSE 2000 + g END FROM generate_series(1, 50) g') > 30 AS cached;
}
step split2	{ INSERT INTO b SELECT 1000 + g * 7919 % 997 FROM generate_series(1, 900) g; }
step commit2	{ COMMIT; }

permutation begin1 begin2 read1 read2 row1 row2 commit1 commit2
permutation begin1 begin2 read1 read2 batch1 batch2 commit1 commit2
permutation begin1 begin2 row1 row2 read1 read2 commit1 commit2

# A reader's lock follows its range onto the pages that a batch splits off.
permutation begin1 begin2 read1 read2 split2 row1 row2 commit1 commit2

# Reading another leaf is no conflict.
permutation begin1 begin2 far1 read2 row1 row2 commit1 commit2
