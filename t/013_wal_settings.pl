# Crash recovery is right when the server logs less than it does by default.

use strict;
use warnings FATAL => 'all';

use Faults;
use Test::More;

my $node = new_primary('node', 'wal_level = minimal', 'max_wal_senders = 0');
my @methods = qw(fasthash fastbtree);
my $rows = 'SELECT CASE g % 3 WHEN 0 THEN 0 WHEN 1 THEN g % 5 ELSE g END'
  . ' FROM generate_series(1, 6000) g';

# A file made in the current transaction is not logged as it changes.  At
# commit it is either synced or, if it is small, logged whole.
for my $threshold (qw(0 1GB))
{
	$node->safe_psql(
		'postgres', qq{
		SET wal_skip_threshold = '$threshold';
		DROP TABLE IF EXISTS new_$_, emptied_$_;
		BEGIN;
		CREATE TABLE new_$_ (k bigint);
		INSERT INTO new_$_ $rows;
		CREATE INDEX new_${_}_k ON new_$_ USING $_ (k);
		INSERT INTO new_$_ $rows;
		COMMIT;
		INSERT INTO new_$_ $rows;

		CREATE TABLE emptied_$_ (k bigint);
		CREATE INDEX emptied_${_}_k ON emptied_$_ USING $_ (k);
		INSERT INTO emptied_$_ $rows;
		BEGIN;
		TRUNCATE emptied_$_;
		INSERT INTO emptied_$_ $rows;
		TRUNCATE emptied_$_;
		INSERT INTO emptied_$_ $rows;
		COMMIT}) for @methods;
	crash_and_recover($node);

	for my $method (@methods)
	{
		my $name = "wal_level = minimal, wal_skip_threshold = $threshold, $method";

		is(check_index($node, "new_${method}_k"), 18000, "$name: a new table");
		is(check_index($node, "emptied_${method}_k"), 6000, "$name: a truncated table");
	}
}

# Without images, redo must manage from the files as the checkpoint left them,
# and without the blocks that were added since.
$node->append_conf('postgresql.conf', "wal_level = replica\nfull_page_writes = off");
$node->restart;
my %length =
  map { split /\|/ } split /\n/, $node->safe_psql(
	'postgres', q{
	CHECKPOINT;
	SELECT pg_relation_filepath(i), pg_relation_size(i)
	FROM unnest('{emptied_fasthash_k, emptied_fastbtree_k}'::regclass[]) i});

$node->safe_psql(
	'postgres', qq{
	INSERT INTO emptied_$_ $rows;
	DELETE FROM emptied_$_ WHERE k = 0;
	VACUUM emptied_$_;
	SET fasthash.batch_memory = 0;
	INSERT INTO emptied_$_ $rows;
	INSERT INTO emptied_$_ SELECT generate_series(10001, 20000)}) for @methods;
$node->stop('immediate');
for my $file (sort keys %length)
{
	my $path = $node->data_dir . "/$file";

	cmp_ok(-s $path, '>', $length{$file}, 'an index has grown since the checkpoint');
	truncate $path, $length{$file} or die "could not truncate $path: $!";
}
$node->start;
is(check_index($node, "emptied_${_}_k"), 2 * 3600 + 16000, "full_page_writes = off, $_")
  for @methods;

done_testing();
