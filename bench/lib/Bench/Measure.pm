# The measurements that sections share.  Each returns a list of metric => value.

package Bench::Measure;

use strict;
use warnings FATAL => 'all';

use Bench::Contenders;
use Bench::Keys;
use Bench::Server;
use Exporter 'import';

our @EXPORT = qw(with_nested_loops measure_insert measure_load measure_lookups
  measure_build);

# Call a function while the planner joins by index scans in nested loops.
sub with_nested_loops
{
	my ($function) = @_;
	my @others = map { "enable_$_" } qw(hashjoin mergejoin memoize material bitmapscan);

	sql(map { "SET $_ = off" } @others);
	my @result = $function->();
	sql(map { "RESET $_" } @others);
	return @result;
}

# Return this backend's counters, if the contender has any.
sub activity
{
	my ($contender) = @_;

	return () unless method_of($contender) =~ /^fast/;
	return split /[|\n]/, sql('SELECT counter, value FROM fasthash_activity()');
}

# Measure a statement that inserts $rows rows into the contender's table.
sub measure_insert
{
	my ($contender, $statement, $rows) = @_;

	sql('SET fasthash.batch_memory = 0') unless is_batched($contender);
	my %before = activity($contender);
	my $lsn = sql('SELECT pg_current_wal_insert_lsn()');
	my %result = (ns_per_row => timed($statement) / $rows);
	$result{wal_per_row} = sql("SELECT pg_current_wal_insert_lsn() - '$lsn'") / $rows;
	my %after = activity($contender);
	sql('RESET fasthash.batch_memory') unless is_batched($contender);

	my %percent = map { $_ => 100 * ($after{$_} - $before{$_}) / $rows } keys %after;
	$result{metapage_locks} = $percent{metapage_locks}
	  if method_of($contender) eq 'fasthash';
	$result{cache_hits} = $percent{cache_hits} if method_of($contender) eq 'fastbtree';
	return %result;
}

# Measure a load of $rows keys into a new table that is already indexed.
#
# Options: unique; copy, to use COPY and not INSERT ... SELECT; and preload, a
# query for rows that the table holds beforehand.
sub measure_load
{
	my ($contender, $kind, $rows, %options) = @_;
	my $keys = key_table($kind, 1, $rows);
	my $table = create_table($contender, key_type($kind));
	my $statement = "INSERT INTO $table SELECT k FROM $keys";

	if ($options{copy})
	{
		my $file = "$ENV{PGDATA}/$keys.copy";

		sql("COPY $keys TO '$file'") unless -e $file;
		$statement = "COPY $table FROM '$file'";
	}
	sql("INSERT INTO $table $options{preload}") if $options{preload};
	create_index($contender, unique => $options{unique});
	sql('CHECKPOINT');

	my %result = measure_insert($contender, $statement, $rows);
	$result{bytes_per_row} = index_size($contender) / $rows
	  unless method_of($contender) eq 'none';
	return %result;
}

# Measure a lookup of each key of the table $probes, of which $hits must be
# found.  Each match is fetched from the table, unless index_only is set.
sub measure_lookups
{
	my ($contender, $probes, $hits, %options) = @_;
	my $table = $options{table} // table_of($contender);
	my $index = index_of($contender);
	my $count = sql("SELECT count(*) FROM $probes");
	my $fetched = "SELECT pg_stat_get_xact_blocks_fetched('$index'::regclass)";
	my $query = sprintf 'SELECT count(t.k) FROM %s p LEFT JOIN %s t ON %s = %s',
	  $probes, $table, key_of($contender, 't.k'), key_of($contender, 'p.k');

	return with_nested_loops(
		sub {
			sql('BEGIN');
			sql('SET LOCAL enable_indexonlyscan = off') unless $options{index_only};
			sql("EXPLAIN $query") =~ /Scan using $index /
			  or die "the planner does not use $index\n";

			my $pages = sql($fetched);
			my ($ns, $found) = timed($query);
			$pages = sql($fetched) - $pages;
			sql('COMMIT');

			$found == $hits or die "$index found $found rows, not $hits\n";
			return (ns_per_row => $ns / $count, pages_per_lookup => $pages / $count);
		});
}

# Measure CREATE INDEX on a table of $rows rows.  The index is kept.
sub measure_build
{
	my ($contender, $table, $rows) = @_;

	sql('DROP INDEX IF EXISTS ' . index_of($contender));
	return (
		ns_per_row => create_index($contender, table => $table) / $rows,
		bytes_per_row => index_size($contender) / $rows);
}

1;
