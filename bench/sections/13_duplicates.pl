# Keys that repeat as a foreign key does, where btree deduplicates and fasthash packs:
# the size of the index, reading a key's rows, and the WAL of new rows after a
# checkpoint.

use strict;
use warnings FATAL => 'all';

use Bench::Contenders;
use Bench::Keys;
use Bench::Measure;
use Bench::Run;
use Bench::Server;

my $rows = rows(1 / 8);

# Sizes do not vary, and a single time would say little, so only sizes are kept.
for my $order (qw(scattered together))
{
	for my $times (2, 5, 20, 100, 450, 5000)
	{
		compare(
			"int8 $order, row by row, by rows a key",
			[qw(btree fasthash)],
			sub {
				my ($contender) = @_;
				my $loader = $contender =~ s/fasthash/fasthash unbatched/r;
				my %loaded = measure_load($loader, "int8 $order $times of $rows", $rows);
				my %built = measure_build($loader, table_of($loader), $rows);

				record("int8 $order, built, by rows a key",
					$times, $contender, %built{bytes_per_row});
				return %loaded{bytes_per_row};
			},
			point => $times,
			repeats => 1);
	}
}

for my $order (qw(scattered together))
{
	for my $times (20, 5000)
	{
		my $kind = "int8 $order $times of $rows";
		my $probes = key_table('ascending int8', 1, int($rows / $times));

		for my $contender (qw(btree fasthash))
		{
			my $table = create_table($contender, 'int8');

			sql("INSERT INTO $table SELECT k FROM " . key_table($kind, 1, $rows),
				"VACUUM (FREEZE, ANALYZE) $table");
			create_index($contender);
		}
		compare(
			"$order, reading all rows, by rows a key",
			[qw(btree fasthash)],
			sub {
				my %result = measure_lookups($_[0], $probes, $rows);

				return (ns_per_row => $result{ns_per_row} / $times);
			},
			point => $times,
			repeats => 5);
	}
}

# Each parent has 20 children, which arrive together.  btree puts the new ones
# on its last page, and a hash index on a page for each parent.
my ($old, $new) = (rows(1 / 2), rows(1 / 200));
my $children = key_table('runs of 20', 1, $old);

compare(
	'foreign key to a bigserial, 1% more after a checkpoint',
	[ 'btree', 'fasthash unbatched', 'fasthash' ],
	sub {
		my ($contender) = @_;
		my %result = measure_load($contender, 'runs of 20', $new,
			preload => "SELECT k - $old / 20 FROM $children");

		return %result{wal_per_row};
	},
	repeats => 1);
