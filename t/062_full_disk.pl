# When an index's file cannot grow, the statement fails, the server and the
# index stay sound, and all goes on once there is room again.

use strict;
use warnings FATAL => 'all';

use Faults;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = new_primary('node');
my @methods = qw(fasthash fastbtree);

# A limit on the size of files stands in for the disk.  It has to leave room
# for a WAL segment, and these indexes reach it long before their tables do.
$node->safe_psql(
	'postgres', qq{
	CREATE TABLE t_$_ (k bigint);
	CREATE INDEX $_ ON t_$_ USING $_ (k) WITH (fillfactor = 12)}) for @methods;
$node->stop;
system_or_bail('pg_resetwal', '--wal-segsize=1', $node->data_dir);
$node->start;
system_or_bail(
	'sh', '-c', 'ulimit -f 4096 && exec "$@"',
	'sh', 'pg_ctl', 'restart',
	'--pgdata' => $node->data_dir,
	'--log' => $node->logfile);

my %committed;
for my $method (@methods)
{
	for my $memory (qw(1MB 0))
	{
		my $name = "$method, batch_memory = $memory";
		my $inserts =
			"INSERT INTO t_$method SELECT nextval('keys') FROM generate_series(1, 500);"
		  . "\n\\echo inserted\n";
		my (undef, $output, $errors) = $node->psql('postgres',
			"CREATE SEQUENCE IF NOT EXISTS keys; SET fasthash.batch_memory = '$memory';"
			  . $inserts x 100);
		my $file = $node->safe_psql('postgres', "SELECT pg_relation_filepath('$method')");

		$committed{$method} += 500 * (() = $output =~ /inserted/g);
		like($errors, qr/ERROR:  could not extend file "$file"/,
			"$name: an insert fails");
		is(check_index($node, $method), $committed{$method}, "$name: no row is lost");
	}

	# A lower fillfactor leaves the index due to grow.
	$node->safe_psql(
		'postgres', qq{
		ALTER INDEX $method SET (fillfactor = 10);
		DELETE FROM t_$method WHERE k % 100 = 0});
	is($node->psql('postgres', "VACUUM (INDEX_CLEANUP ON) t_$method"),
		0, "$method: VACUUM needs no room");
	$committed{$method} -= $committed{$method} / 100;
	is(check_index($node, $method),
		$committed{$method}, "$method: and keeps the live rows");
}
is($node->psql('postgres', 'CHECKPOINT'), 0, 'a checkpoint succeeds');

crash_and_recover($node);
for my $method (@methods)
{
	$node->safe_psql('postgres',
		"INSERT INTO t_$method SELECT generate_series(1, 20000)");
	is( check_index($node, $method),
		$committed{$method} + 20000,
		"$method: it grows again");
}

done_testing();
