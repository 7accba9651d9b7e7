# Measurements of the write buffer, on unique indexes of random UUIDs.

package Bench::Buffer;

use strict;
use warnings FATAL => 'all';

use Bench::Contenders;
use Bench::Keys;
use Bench::Measure;
use Bench::Run;
use Bench::Server;
use Bench::Wal;
use Exporter 'import';

our @EXPORT = qw(check_steady fill_table compare_reads compare_rate);

my ($kind, $buffered) = ('random uuid', 'fasthash buffered');

# Call a function that inserts, and die unless the buffers passed on nearly as
# many entries as they took: one that is still filling spares the buckets more
# than it can keep up.  Return how many they passed on, as a percentage.
sub check_steady
{
	my ($function) = @_;
	my %before = counters();

	$function->();
	my %after = counters();
	my ($in, $out) = map { $after{$_} - $before{$_} } qw(entries_buffered entries_moved);

	die "the write buffer is not in its steady state: $in entries in, $out out\n"
	  if $in == 0 || $out < 0.85 * $in;
	return 100 * $out / $in;
}

# Make a table of $rows keys, with an index for each of the contenders.  The last
# fifth of the keys go through the write buffer, to bring it to its steady state.
# The other indexes are built afterwards, and a btree as full as a grown one.
sub fill_table
{
	my ($table, $rows, @contenders) = @_;
	my ($built, $warm) = map { int($rows * $_) } 0.8, 0.95;
	my $insert = sub { sql("INSERT INTO $table " . key_query($kind, @_)) };

	sql("DROP TABLE IF EXISTS $table", "CREATE TABLE $table (k uuid)");
	if (grep { $_ eq $buffered } @contenders)
	{
		$insert->(1, $built);
		create_index($buffered, table => $table, unique => 1);
		with_settings(
			['fasthash.batch_memory = 0'],
			sub {
				$insert->($built + 1, $warm);
				check_steady(sub { $insert->($warm + 1, $rows) });
			});
	}
	else
	{
		$insert->(1, $rows);
	}
	create_index(
		$_,
		table => $table,
		unique => $_ ne 'hash',
		$_ eq 'btree' ? (with => 'fillfactor = 70') : ()
	) for grep { $_ ne $buffered } @contenders;
	sql("VACUUM (ANALYZE, INDEX_CLEANUP off) $table");
}

# Insert $count new keys, each in a transaction of its own.
sub insert_singly
{
	my ($table, $count) = @_;

	sql(<<~"SQL");
		DO \$\$ BEGIN
			FOR i IN 1 .. $count LOOP
				INSERT INTO $table VALUES (gen_random_uuid());
				COMMIT;
			END LOOP;
		END \$\$
		SQL
}

# Compare the sizes and the lookups of the indexes on a table from fill_table().
sub compare_reads
{
	my ($table, $rows, @contenders) = @_;
	my $count = rows(1 / 10);
	my $probes = probe_table($kind, $rows, $count);
	my $indexes = "indrelid = '$table'::regclass";

	compare(
		'size', \@contenders,
		sub { (bytes_per_row => index_size($_[0]) / $rows) },
		repeats => 1);
	compare(
		'lookup',
		\@contenders,
		sub {
			my $index = index_of($_[0]);

			# Hide the other indexes from the planner, and read the pages in.
			sql("UPDATE pg_index SET indisvalid = (indexrelid = '$index'::regclass) WHERE $indexes"
			);
			reconnect();
			measure_lookups($_[0], $probes, $count, table => $table);
			return measure_lookups($_[0], $probes, $count, table => $table);
		},
		repeats => 5);
	sql("UPDATE pg_index SET indisvalid = true WHERE $indexes");
	reconnect();
}

# Compare what the indexes log and dirty when $percent of $rows rows are inserted
# after a checkpoint.  The same inserts serve all of them.
sub compare_rate
{
	my ($table, $rows, $percent, @contenders) = @_;
	my $count = int($rows * $percent / 100) || 1;
	my ($costs, %moved);

	compare(
		'one-row inserts, by percent between checkpoints',
		\@contenders,
		sub {
			my ($contender) = @_;
			my $index = index_of($contender);

			unless ($costs->{$index})
			{
				sql('CHECKPOINT');
				my ($mark, %before) = (wal_mark(), counters());
				insert_singly($table, $count);
				my %after = counters();

				%moved =
				  (moved => 100 *
					  ($after{entries_moved} - $before{entries_moved}) /
					  $count);
				$costs = wal_by_relation($mark);
			}
			my $cost = delete $costs->{$index};

			return (
				index_wal_per_row => $cost->{bytes} / $count,
				dirtied_per_100 => 100 * $cost->{pages} / $count,
				$contender eq $buffered ? %moved : ());
		},
		point => $percent,
		repeats => $percent <= 0.3 ? 3 : 1);
}

1;
