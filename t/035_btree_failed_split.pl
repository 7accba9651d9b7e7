# A split that cannot read its right sibling leaves a page that looks like a
# leaf, but is not in the tree.  A session that has that block cached from its
# earlier life must not insert there.

use strict;
use warnings FATAL => 'all';

use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = PostgreSQL::Test::Cluster->new('main');
$node->init;
$node->append_conf('postgresql.conf', "autovacuum = off\nshared_buffers = 1MB");
$node->start;

sub sql { return $node->safe_psql('postgres', shift) }

# Overwrite the header of a block that is not in memory, and return the old one.
sub swap_header
{
	my ($path, $block, $header) = @_;

	open(my $file, '+<:raw', $path) or die "cannot open $path: $!";
	sysseek($file, $block * 8192, 0) and sysread($file, my $old, length $header)
	  or die $!;
	sysseek($file, $block * 8192, 0) and syswrite($file, $header) or die $!;
	close $file;
	return $old;
}

# The leaves are blocks 1, 2, 4, 5 and so on, with 366 keys each.
sql(q{CREATE EXTENSION fasthash;
	  CREATE TABLE t AS SELECT g * 1000::int8 AS k FROM generate_series(1, 3660) g;
	  CREATE INDEX i ON t USING fastbtree (k)});
my $path = $node->data_dir . '/' . sql("SELECT pg_relation_filepath('i')");

my $session = $node->background_psql('postgres');
$session->query_safe('INSERT INTO t VALUES (730001)');

# Make block 2 reusable, and push the index out of memory.
sql(q{DELETE FROM t WHERE k BETWEEN 360000 AND 740000; VACUUM (INDEX_CLEANUP ON) t;
	  SELECT txid_current(); SELECT txid_current();
	  DELETE FROM t WHERE k = 1000; VACUUM (INDEX_CLEANUP ON) t;
	  CREATE UNLOGGED TABLE filler (v text);
	  INSERT INTO filler SELECT repeat('x', 1000) FROM generate_series(1, 20000);
	  CHECKPOINT});
is(sql("SELECT free_pages FROM fastbtree_stats('i')"), 1, 'the cached leaf is free');
sql("INSERT INTO filler SELECT repeat('x', 1000) FROM generate_series(1, 20000)");

my $header = swap_header($path, 7, "\xFF" x 24);

# A batch's split fails before it takes the free block, and core's after.
for my $memory (1024, 0)
{
	my (undef, undef, $errors) = $node->psql(
		'postgres', qq{
		SET fasthash.batch_memory = $memory;
		INSERT INTO t SELECT 1600000 + g FROM generate_series(1, 100) g});
	like($errors, qr/invalid page in block 7/, 'the split of block 6 fails');
}
swap_header($path, 7, $header);

$session->query_safe('INSERT INTO t VALUES (1825001)');
$session->quit;
is(sql('SET enable_seqscan = off; SELECT count(*) FROM t WHERE k = 1825001'),
	1, 'a key from the half that was to move is found');

done_testing();
