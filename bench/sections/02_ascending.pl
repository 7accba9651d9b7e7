# fastbtree beside btree: keys that arrive in order, and keys that do not.

use strict;
use warnings FATAL => 'all';

use Bench::Keys;
use Bench::Measure;
use Bench::Run;
use Bench::Server;

my @indexes = ('btree', 'fastbtree unbatched', 'fastbtree');

compare(
	'ascending int8',
	[ 'no index', @indexes ],
	sub { measure_load($_[0], 'ascending int8', rows()) },
	repeats => 9);

my $rows = rows(1 / 4);
for my $kind ('ascending timestamptz', 'time-ordered uuid', 'nearly sorted int8')
{
	compare($kind, \@indexes, sub { measure_load($_[0], $kind, $rows) }, repeats => 5);
}

# Unbatched, the cache serves only while few higher keys share the run's page.
for my $count (10, rows(1 / 100))
{
	my $higher = key_query('ascending int8', $rows + 1, $rows + $count);

	compare(
		'ascending in mid-tree, by higher keys',
		\@indexes,
		sub { measure_load($_[0], 'ascending int8', $rows, preload => $higher) },
		point => $count,
		repeats => 5);
}

compare(
	'random int8', \@indexes,
	sub { measure_load($_[0], 'random int8', $rows) },
	repeats => 9);

my $count = rows(1 / 8);
my $probes = probe_table('random int8', $rows, $count);
sql('VACUUM (ANALYZE)');
compare(
	'lookup', [qw(btree fastbtree)],
	sub { measure_lookups($_[0], $probes, $count) },
	repeats => 9);
