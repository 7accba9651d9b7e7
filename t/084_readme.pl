# The SQL blocks of README.md run, in order, in one session on a new database.

use strict;
use warnings FATAL => 'all';

use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = PostgreSQL::Test::Cluster->new('main');
$node->init;
$node->start;

my @blocks = slurp_file('README.md') =~ /^ *```sql\n(.*?)^ *```$/gms;
cmp_ok(scalar @blocks, '>', 0, 'the README has SQL blocks');

my ($status, undef, $errors) = $node->psql('postgres', join "\n", @blocks);
is($status, 0, 'they run without an error') or diag $errors;

cmp_ok(
	$node->safe_psql(
		'postgres', "SELECT count(*) FROM pg_indexes WHERE indexdef ~ 'USING fasthash'"),
	'>', 0,
	'they create a fasthash index');

done_testing();
