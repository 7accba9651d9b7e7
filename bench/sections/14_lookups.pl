# Lookups that are hard on a hash index: long arrays, and a product of two arrays.

use strict;
use warnings FATAL => 'all';

use Bench::Contenders;
use Bench::Keys;
use Bench::Measure;
use Bench::Run;
use Bench::Server;
use POSIX qw(ceil);

my @indexes = qw(btree fasthash);
my $rows = rows();

# Measure a count of $found rows by an index, $times over.
sub measure_query
{
	my ($query, $index, $found, $times, @settings) = @_;

	return with_settings(
		[ 'enable_seqscan = off', @settings ],
		sub {
			check_plan($query, $index);
			my ($ns, $count) = timed(($query) x $times);

			$count == $found or die "$index found $count rows, not $found\n";
			return (ns_per_row => $ns / $times / $found);
		});
}

# Fill a table for each contender, with its index on k.
sub create_tables
{
	my ($query) = @_;

	for my $contender (@indexes)
	{
		my $table = table_of($contender);

		sql("DROP TABLE IF EXISTS $table", "CREATE UNLOGGED TABLE $table AS $query");
		create_index($contender);
		sql("VACUUM (ANALYZE) $table");
	}
}

create_tables(
	'SELECT k, k / 2 AS half FROM (' . key_query('random int8', 1, $rows) . ') AS keys');

for my $scan (qw(index bitmap))
{
	for my $count (map { rows($_) } 1 / 2000, 1 / 20)
	{
		my $probes = probe_table('random int8', $rows, $count);

		compare(
			"= ANY, $scan scan, by keys",
			\@indexes,
			sub {
				my $table = table_of($_[0]);

				measure_query(
					"SELECT count(half) FROM $table WHERE k = ANY (ARRAY(SELECT k FROM $probes))",
					index_of($_[0]),
					$count,
					ceil(rows(1 / 40) / $count),
					$scan eq 'index'
					? 'enable_bitmapscan = off'
					: 'enable_indexscan = off');
			},
			point => $count,
			repeats => 5);
	}
}

# As many rows match as each array has values, among the square of that many
# combinations.
for my $contender (@indexes)
{
	my ($table, $index) = (table_of($contender), index_of($contender));

	sql("DROP INDEX $index", "CREATE INDEX $index ON $table USING $contender (k, half)");
}
for my $count (32, 1025)
{
	my $probes = probe_table('random int8', $rows, $count);

	compare(
		'a product of two arrays, by values in each',
		\@indexes,
		sub {
			my $table = table_of($_[0]);

			measure_query(
				"SELECT count(ctid) FROM $table WHERE k = ANY (ARRAY(SELECT k FROM $probes))"
				  . " AND half = ANY (ARRAY(SELECT k / 2 FROM $probes))",
				index_of($_[0]), $count, $count < 100 ? 50 : 1);
		},
		point => $count);
}
