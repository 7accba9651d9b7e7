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
	sub { measure_load($_[0], 'ascending int8', rows()) });

my $rows = rows(1 / 4);
for my $kind ('ascending timestamptz', 'time-ordered uuid', 'nearly sorted int8')
{
	compare($kind, \@indexes, sub { measure_load($_[0], $kind, $rows) }, repeats => 1);
}

my $higher = key_query('ascending int8', $rows + 1, $rows + rows(1 / 100));
compare(
	'ascending in mid-tree',
	\@indexes,
	sub { measure_load($_[0], 'ascending int8', $rows, preload => $higher) },
	repeats => 1);

compare('random int8', \@indexes, sub { measure_load($_[0], 'random int8', $rows) });

my $count = rows(1 / 8);
my $probes = probe_table('random int8', $rows, $count);
sql('VACUUM (ANALYZE)');
compare(
	'lookup', [qw(btree fastbtree)],
	sub { measure_lookups($_[0], $probes, $count) },
	repeats => 9);
