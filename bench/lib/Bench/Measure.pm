# The measurements that sections share.  Each returns a list of metric => value.

package Bench::Measure;

use strict;
use warnings FATAL => 'all';

use Bench::Contenders;
use Bench::Keys;
use Bench::Server;
use Exporter 'import';

our @EXPORT =
  qw(nested_loop_settings with_settings counters wal_since check_plan measure_insert measure_load measure_lookups
  measure_build);

# Return the settings under which the planner joins by index scans in nested loops.
sub nested_loop_settings
{
	return map { "enable_$_ = off" } qw(hashjoin mergejoin memoize material bitmapscan);
}

# Call a function under a list of settings, each "name = value".
sub with_settings
{
	my ($settings, $function) = @_;

	sql(map { "SET $_" } @$settings);
	my @result = $function->();
	sql(map { 'RESET ' . s/ =.*//r } @$settings);
	return @result;
}

# Return this backend's counters, as name => value.
sub counters
{
	return sql_list('SELECT counter, value FROM fasthash_activity()');
}

# Return the bytes of WAL after a position, or with no argument the position.
sub wal_since
{
	my ($position) = @_;

	return sql("SELECT pg_current_wal_insert_lsn() - '0/0'") - ($position // 0);
}

sub check_plan
{
	my ($query, $index) = @_;

	grep { /Scan (?:using|on) $index / } sql_list("EXPLAIN $query")
	  or die "the planner does not use $index\n";
}

# Measure a statement, or a list of them, that inserts $rows rows into the
# contender's table.  Further arguments, counter => share, say by what share of
# $rows a counter must rise if the contender is ours: a figure for a path that
# did not run would mislead.
sub measure_insert
{
	my ($contender, $statements, $rows, %required) = @_;
	my %before = counters();
	my $position = wal_since();
	my ($ns) = with_settings([ settings_of($contender) ],
		sub { timed(ref $statements ? @$statements : $statements) });
	my %result = (ns_per_row => $ns / $rows, wal_per_row => wal_since($position) / $rows);
	my %after = counters();
	my %share = map { $_ => ($after{$_} - $before{$_}) / $rows } keys %after;

	for my $counter (is_ours($contender) ? sort keys %required : ())
	{
		$share{$counter} >= $required{$counter}
		  or die
		  "$contender: $counter rose by $share{$counter} a row, not $required{$counter}\n";
	}
	$result{batched_per_row} = $share{batch_entries};
	return %result;
}

# Measure a load of $rows keys into a new table that is already indexed.
#
# Options: unique; copy, to use COPY and not INSERT ... SELECT; and preload, a
# query for rows that the table holds beforehand.
sub measure_load
{
	my ($contender, $kind, $rows, %options) = @_;
	my $table = create_table($contender, key_type($kind));
	my $statement =
	  $options{copy}
	  ? "COPY $table FROM '" . row_file([$kind], 1, $rows) . "'"
	  : "INSERT INTO $table SELECT k FROM " . key_table($kind, 1, $rows);

	sql("INSERT INTO $table $options{preload}") if $options{preload};
	create_index($contender, unique => $options{unique});
	sql('CHECKPOINT');

	my %result = measure_insert($contender, $statement, $rows);
	$result{bytes_per_row} = index_size($contender) / $rows
	  unless method_of($contender) eq 'none';
	return %result;
}

# Measure a lookup of each key of the table $probes, of which $hits must be
# found.  Each match is fetched from the table.
#
# Options: table, if it is not the contender's own.
sub measure_lookups
{
	my ($contender, $probes, $hits, %options) = @_;
	my $table = $options{table} // table_of($contender);
	my $index = index_of($contender);
	my $count = sql("SELECT count(*) FROM $probes");
	my $query = "SELECT count(t.k) FROM $probes p LEFT JOIN $table t ON t.k = p.k";

	return with_settings(
		[ nested_loop_settings() ],
		sub {
			sql('BEGIN');
			sql('SET LOCAL enable_indexonlyscan = off');
			check_plan($query, $index);

			my ($ns, $found) = timed($query);
			sql('COMMIT');

			$found == $hits or die "$index found $found rows, not $hits\n";
			return (ns_per_row => $ns / $count);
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
