# Statements of 20 to 20,000 rows into a table of ten times the standard size,
# where a batch has hardly two entries for the same leaf.
#
# Both contenders are ordinary btrees, so they take turns on one index.  It is
# built as full as a grown one, or its pages would all split in the same turn.
# No checkpoint follows, whose full-page images would drown all other WAL.

use strict;
use warnings FATAL => 'all';

use Bench::Keys;
use Bench::Measure;
use Bench::Run;
use Bench::Server;
use List::Util qw(max);

my $last = rows(10);

sql('CHECKPOINT',
	'CREATE TABLE large AS ' . key_query('random int8', 1, $last),
	'CREATE INDEX large_k ON large (k) WITH (fillfactor = 70)',
	'CREATE EXTENSION pg_prewarm',
	"SELECT pg_prewarm('large_k')");

for my $width (20, 200, 2000, 20000)
{
	my $statements = max(1, int(rows(1 / 50) / $width));
	my $rows = $statements * $width;

	compare(
		'into a large table, by rows a statement',
		[ 'btree', 'btree accelerated' ],
		sub {
			my @inserts =
			  map { 'INSERT INTO large ' . key_query('random int8', $_ + 1, $_ + $width) }
			  map { $last + $_ * $width } 0 .. $statements - 1;

			$last += $rows;
			return measure_insert($_[0], \@inserts, $rows,
				accelerated_entries => 1 / $width);
		},
		point => $width,
		repeats => 7);
}
