# Keys that repeat as a foreign key does, where btree deduplicates and fasthash packs:
# the size of the index, reading a key's rows, COPY, and the WAL of new rows after a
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
for my $type (qw(int8 uuid))
{
	for my $order (qw(scattered together))
	{
		for my $times (2, 5, 20, 100, 450, 5000)
		{
			my $kind = "$type $order $times of $rows";

			compare(
				"$type $order, loaded, by rows a key",
				[qw(btree fasthash)],
				sub {
					my ($contender) = @_;
					my %loaded = measure_load($contender, $kind, $rows);
					my %built = measure_build($contender, table_of($contender), $rows);

					record("$type $order, built, by rows a key",
						$times, $contender, %built{bytes_per_row});

					# A btree gets its rows one by one anyway.
					my %singly =
						$contender eq 'btree'
					  ? %loaded
					  : measure_load('fasthash unbatched', $kind, $rows);
					record("$type $order, row by row, by rows a key",
						$times, $contender, %singly{bytes_per_row});
					return %loaded{bytes_per_row};
				},
				point => $times,
				repeats => 1);
		}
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

	compare(
		"$order, COPY of 20 rows a key",
		[ 'btree', 'fasthash not packed', 'fasthash' ],
		sub {
			my ($contender) = @_;

			return with_settings(
				[
					'fasthash.debug_pack = ' . ($contender =~ /not packed/ ? 'off' : 'on')
				],
				sub {
					measure_load($contender, "int8 $order 20 of $rows", $rows, copy => 1);
				});
		},
		repeats => 5);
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
