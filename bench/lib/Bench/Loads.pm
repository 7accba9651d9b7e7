# Loads into a table, named loaded, whose columns k0, k1 and so on each have a btree.
#
# A column is a kind of key, which may be followed by "UNIQUE", "PRIMARY KEY" or
# "UNINDEXED".  The contender "btree rebuilt" drops its indexes, loads, and builds
# them again.

package Bench::Loads;

use strict;
use warnings FATAL => 'all';

use Bench::Keys;
use Bench::Measure;
use Bench::Server;
use Exporter 'import';

our @EXPORT = qw(four_indexes kinds_of create_loaded fill_loaded on_copy copy_statement
  measure_copies);

# Return the columns of a table of $rows rows with four indexes: two are unique,
# and three have random keys.
sub four_indexes
{
	my ($rows) = @_;

	return [
		'ascending int8 PRIMARY KEY',
		'random uuid UNIQUE',
		int($rows / 20) . ' values',
		'random int8'
	];
}

sub kinds_of
{
	my ($columns) = @_;

	return [ map { s/ (UNIQUE|PRIMARY KEY|UNINDEXED)$//r } @$columns ];
}

# Return the statements that create the btrees.
sub creations
{
	my ($columns) = @_;

	return map {
			$columns->[$_] =~ /UNINDEXED$/ ? ()
		  : $columns->[$_] =~ /PRIMARY KEY$/
		  ? "ALTER TABLE loaded ADD CONSTRAINT loaded_k$_ PRIMARY KEY (k$_)"
		  : $columns->[$_] =~ /UNIQUE$/ ? "CREATE UNIQUE INDEX loaded_k$_ ON loaded (k$_)"
		  : "CREATE INDEX loaded_k$_ ON loaded (k$_)"
	} 0 .. $#$columns;
}

# Return the statements that drop them.
sub removals
{
	my ($columns) = @_;

	return map {
			$columns->[$_] =~ /UNINDEXED$/ ? ()
		  : $columns->[$_] =~ /PRIMARY KEY$/
		  ? "ALTER TABLE loaded DROP CONSTRAINT loaded_k$_"
		  : "DROP INDEX loaded_k$_"
	} 0 .. $#$columns;
}

# Replace the table with one that has the contender's indexes, after running
# the given statements on it.
sub create_loaded
{
	my ($contender, $columns, @fill) = @_;
	my $kinds = kinds_of($columns);
	my $definition = join ', ', map { "k$_ " . key_type($kinds->[$_]) } 0 .. $#$kinds;

	sql('DROP TABLE IF EXISTS loaded', "CREATE TABLE loaded ($definition)", @fill);
	sql(creations($columns)) unless $contender eq 'no index';
}

# Replace the table with one of $rows rows, whose btrees are as plain inserts leave them.
sub fill_loaded
{
	my ($columns, $rows) = @_;

	create_loaded('btree', $columns);
	sql('INSERT INTO loaded ' . row_query(kinds_of($columns), 1, $rows),
		'VACUUM (FREEZE, ANALYZE) loaded');
}

# Call a function with the contender, on a fresh copy of the table, so that every
# measurement starts from the same pages.  The given statements run first.  Then all is
# read into shared_buffers but the table itself, which inserts only extend.
sub on_copy
{
	my ($contender, $columns, $measure, @preparation) = @_;

	return in_database_copy(
		sub {
			sql(@preparation, $contender eq 'no index' ? removals($columns) : (),
				<<~'SQL');
				SELECT count(pg_prewarm(oid)) FROM pg_class
				WHERE relnamespace = 'bench'::regnamespace AND relname <> 'loaded'
				SQL
			return $measure->($contender);
		});
}

sub copy_statement
{
	my ($columns, $first, $last) = @_;

	return "COPY loaded FROM '" . row_file(kinds_of($columns), $first, $last) . "'";
}

# Measure a load of $rows rows into a new table.  It takes two COPYs, so that
# the second meets indexes that are not empty.
sub measure_copies
{
	my ($contender, $columns, $rows) = @_;
	my $half = int($rows / 2);
	my @load =
	  (copy_statement($columns, 1, $half), copy_statement($columns, $half + 1, $rows));

	@load = (removals($columns), @load, creations($columns))
	  if $contender eq 'btree rebuilt';
	create_loaded($contender, $columns);
	sql('CHECKPOINT');
	return (
		measure_insert($contender, \@load, $rows, batch_entries => 0.9 * @$columns),
		bytes_per_row => sql("SELECT pg_indexes_size('loaded')") / $rows);
}

1;
