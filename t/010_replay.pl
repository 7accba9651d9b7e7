# Every kind of record replays to the page that the primary had, both on a
# streaming standby and in crash recovery.

use strict;
use warnings FATAL => 'all';

use Faults;
use Operations;
use Test::More;

my $primary = new_primary('primary', "wal_consistency_checking = 'generic,btree'");
$primary->safe_psql('postgres', define_neighbors());
my $standby = new_standby($primary, 'standby');
my %rows;

# Check index i on the standby, and put it aside for the crash at the end.
sub keep_and_check
{
	my ($name, $rows) = @_;
	my $number = keys %rows;

	$primary->safe_psql('postgres',
		"ALTER TABLE t RENAME TO t$number; ALTER INDEX i RENAME TO i$number");
	catch_up($primary, $standby);
	is(check_index($standby, "i$number"), $rows, "$name: the standby finds every row");
	$rows{"i$number"} = [ $name, $rows ];
	return "i$number";
}

for my $operation (operations())
{
	my $name = $operation->{name};

	$primary->safe_psql('postgres', setup_sql($operation));
	my $counters = activity($primary, $operation->{action});

	is_deeply([ grep { !$counters->{$_} } @{ $operation->{counters} } ],
		[], "$name: took place");
	keep_and_check($name, $operation->{rows}[1]);
}

# Row by row, up to where a step has several slots and a batch several pages.
my $counters = activity(
	$primary,
	setup_sql({ fillfactor => 10 }) . q{
	SET fasthash.batch_memory = 0;
	INSERT INTO t SELECT g, g FROM generate_series(1, 4000) g;
	INSERT INTO t SELECT 0, g FROM generate_series(1, 1500) g});
cmp_ok($counters->{splits}, '>', 64, 'single rows: the index grew');
is($counters->{batch_entries}, 0, 'single rows: none was batched');
keep_and_check('single rows', 5500);

# VACUUM closes a few gaps in each bucket, then many, and then empties them.
for my $case ([ 50, 4900 ], [ 2, 2500 ], [ 1, 0 ])
{
	my ($every, $left) = @$case;

	$primary->safe_psql(
		'postgres',
		setup_sql(
			{ before => 'INSERT INTO t SELECT g, g FROM generate_series(1, 5000) g;' })
		  . "DELETE FROM t WHERE v % $every = 0; VACUUM (INDEX_CLEANUP ON) t");
	is(stats($primary, 'i')->{entries},
		$left, "one in $every deleted: the entries are gone");
	keep_and_check("one in $every deleted", $left);
}

# A root over 677 full leaves is full, so this takes a third level and splits
# an inner page.  VACUUM then merges inner pages and lowers the root twice.
$primary->safe_psql(
	'postgres',
	setup_sql({}) . q{
	INSERT INTO t SELECT 7, g FROM generate_series(1, 677 * 1327 + 5000) g});
catch_up($primary, $standby);
is(stats($standby, 'i')->{posting_pages}, 681 + 2 + 1, 'high tree: it has three levels');
$primary->safe_psql('postgres', 'DELETE FROM t WHERE v % 1000 <> 0; VACUUM t');
my $index = keep_and_check('high tree', 903);
is(stats($standby, $index)->{posting_pages}, 1, 'high tree: it has shrunk to a leaf');

my $before = stats($primary, $index);
crash_and_recover($primary);
is(check_index($primary, $_), $rows{$_}[1], "$rows{$_}[0]: recovery finds every row")
  for sort keys %rows;
is_deeply(stats($primary, $index), $before, 'recovery restores the statistics');

done_testing();
