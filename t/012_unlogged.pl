# After a crash or a promotion, an unlogged table's indexes are empty and work.

use strict;
use warnings FATAL => 'all';

use Faults;
use Test::More;

my @methods = qw(fasthash fastbtree);
my $primary = new_primary('primary', "wal_consistency_checking = 'all'");
my $standby = new_standby($primary, 'standby');

for my $method (@methods)
{
	$primary->safe_psql(
		'postgres', qq{
		CREATE UNLOGGED TABLE t_$method AS SELECT generate_series(1, 2000::bigint) k;
		CREATE INDEX $method ON t_$method USING $method (k);
		INSERT INTO t_$method SELECT g % 2 FROM generate_series(1, 2000) g});
	is(check_index($primary, $method), 4000, "$method: the rows are there at first");
}
catch_up($primary, $standby);

like(
	($standby->psql('postgres', "SELECT ${_}_verify('$_')"))[2],
	qr/cannot access unlogged index/,
	"$_: a standby refuses to verify it") for @methods;

# Recovery has to make the init forks from WAL alone.
my @files = split /\n/,
  $primary->safe_psql('postgres',
	"SELECT pg_relation_filepath(i) FROM unnest('{fasthash,fastbtree}'::regclass[]) i");
$primary->stop('immediate');
is(unlink(map { $primary->data_dir . "/$_" } map { ($_, "${_}_init") } @files),
	4, "the indexes' files are lost in a crash");
$primary->start;
$standby->promote;

for my $node ($primary, $standby)
{
	for my $method (@methods)
	{
		my $name = $node->name . ", $method";

		is(check_index($node, $method), 0, "$name: the index is empty");
		$node->safe_psql('postgres',
			"INSERT INTO t_$method SELECT generate_series(1, 1000)");
		is(check_index($node, $method), 1000, "$name: it takes new rows");
		$node->safe_psql('postgres', "ALTER TABLE t_$method SET LOGGED");
	}
}

crash_and_recover($primary);
is(check_index($primary, $_), 1000, "$_: once logged, it keeps its rows") for @methods;

done_testing();
