# Keys that repeat as a foreign key does, where btree's deduplication shines:
# the size of the index, and the WAL of new rows after a checkpoint.

use strict;
use warnings FATAL => 'all';

use Bench::Contenders;
use Bench::Keys;
use Bench::Measure;
use Bench::Run;
use Bench::Server;

my $rows = rows(1 / 8);

# Sizes do not vary, and a single time would say little, so only sizes are kept.
for my $times (1, 2, 5, 20, 100, 450, 1000)
{
	my $kind = int($rows / $times) . ' values';

	compare(
		'loaded, by rows a key',
		[qw(btree hash fasthash)],
		sub {
			my ($contender) = @_;
			my %loaded = measure_load($contender, $kind, $rows);
			my %built = measure_build($contender, table_of($contender), $rows);

			record('built, by rows a key', $times, $contender, %built{bytes_per_row});
			return %loaded{bytes_per_row};
		},
		point => $times,
		repeats => 1);
}

# Each parent has 20 children, which arrive together.  btree puts the new ones
# on its last page, and a hash index on a page for each parent.
my ($old, $new) = (rows(1 / 2), rows(1 / 200));
my $children = key_table('runs of 20', 1, $old);

compare(
	'foreign key to a bigserial, 1% more after a checkpoint',
	[ 'no index', 'btree', 'fasthash unbatched', 'fasthash', 'fastbtree' ],
	sub {
		my ($contender) = @_;
		my %result = measure_load($contender, 'runs of 20', $new,
			preload => "SELECT k - $old / 20 FROM $children");

		return %result{wal_per_row};
	},
	repeats => 1);
