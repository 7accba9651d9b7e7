# What others can do while a backend stands still in the midst of an operation.

use strict;
use warnings FATAL => 'all';

use Faults;
use Holding;
use Operations;
use Test::More;

my $node = new_primary('node');
need_fault_points($node);
$node->safe_psql('postgres', define_neighbors());

sub counter
{
	my ($psql, $name) = @_;

	return $psql->query_safe(
		"SELECT value FROM fasthash_activity() WHERE counter = '$name'");
}

# The buckets have room to spare, and the inserter has the metapage cached.
my $inserter = $node->background_psql('postgres');
$inserter->query_safe(
	setup_sql(
		{
			before => 'INSERT INTO t SELECT generate_series(1, 2000);',
			fillfactor => 10
		})
	  . 'SET fasthash.batch_memory = 0; INSERT INTO t VALUES (0)');

my $holder =
  hold_at($node, 'step-added', 'INSERT INTO t SELECT generate_series(2001, 2500)');
$inserter->query_safe('INSERT INTO t SELECT generate_series(3001, 5000)');
cmp_ok(counter($inserter, 'credits_deferred'),
	'>', 0, 'inserts go past a locked metapage');
is( $inserter->query_safe(
		'SET enable_seqscan = off; SELECT count(*) FROM t WHERE k = 4000'),
	1,
	'so do lookups');

release($holder);
$holder->{psql}->quit;
$inserter->query_safe('INSERT INTO t VALUES (0)');
$inserter->quit;

# Each session's share is off by less than one credit of 128.
cmp_ok(abs(stats($node, 'i')->{counted_entries} - 4502),
	'<', 2 * 128, 'and they are counted afterwards');
is(check_index($node, 'i'), 4502, 'every row is found');

# VACUUM has walked the buckets, and freed a posting tree, when an insert claims
# one of those pages.  To VACUUM it is in use yet unreachable, as a leak is.
for my $case (
	[
		'an overflow page',
		'SELECT k FROM neighbors, generate_series(1, 300) WHERE n <= 3'
	],
	[ 'a posting page', 'SELECT 7 FROM generate_series(1, 900)' ])
{
	my ($kind, $rows) = @$case;

	$node->safe_psql(
		'postgres',
		setup_sql(
			{
				before => 'INSERT INTO t SELECT -1 FROM generate_series(1, 5000);',
				after =>
				  'DELETE FROM t; VACUUM t; INSERT INTO t VALUES (-1); DELETE FROM t;'
			}));

	my $vacuum =
	  hold_at($node, 'vacuum-walked', 'VACUUM (INDEX_CLEANUP ON, TRUNCATE OFF) t');
	my $claimer = hold_at($node, 'page-claimed', "INSERT INTO t $rows");

	release($vacuum);
	ok(waits_for_page($vacuum),
		"VACUUM waits for the bucket of $kind that is not linked yet");

	release($claimer);
	$claimer->{psql}->quit;
	is(counter($vacuum->{psql}, 'leaks_reclaimed'), 0, 'and then leaves the page alone');
	$vacuum->{psql}->quit;
	is(check_index($node, 'i'), 900, 'every row is found');
}

done_testing();
