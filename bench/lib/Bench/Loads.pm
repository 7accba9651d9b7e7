# Loads into a table, named loaded, that has an index on each of its columns.
#
# A column is a kind of key, which may be followed by "UNIQUE" or "PRIMARY KEY".
# Two contenders are special.  "btree rebuilt" drops its indexes, loads, and
# builds them again.  "mixed" has a btree as its primary key, a fasthash on
# UUIDs, and a fastbtree on the rest.

package Bench::Loads;

use strict;
use warnings FATAL => 'all';

use Bench::Contenders;
use Bench::Keys;
use Bench::Measure;
use Bench::Server;
use Exporter 'import';

our @EXPORT = qw(four_indexes kinds_of create_loaded index_loaded copy_statement
  measure_statements measure_copies);

# The share of a load's entries that must take the path that is being measured.
my $most = 0.8;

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

	return [ map { s/ (UNIQUE|PRIMARY KEY)$//r } @$columns ];
}

# Return the statements that create and that drop the index on column number $i.
sub index_statements
{
	my ($contender, $columns, $i) = @_;
	my ($column, $index) = ($columns->[$i], "loaded_k$i");
	my $method =
		$contender ne 'mixed' ? method_of($contender)
	  : $column =~ /uuid/ ? 'fasthash'
	  : 'fastbtree';
	my $unique = $column =~ /UNIQUE$/ ? 'UNIQUE' : '';

	return ("ALTER TABLE loaded ADD CONSTRAINT $index PRIMARY KEY (k$i)",
		"ALTER TABLE loaded DROP CONSTRAINT $index")
	  if $column =~ /PRIMARY KEY$/;
	return ("CREATE $unique INDEX $index ON loaded USING $method (k$i)",
		"DROP INDEX $index");
}

# Replace the table with one that has the contender's indexes, after running
# the given statements on it.
sub create_loaded
{
	my ($contender, $columns, @fill) = @_;
	my $kinds = kinds_of($columns);
	my $definition = join ', ', map { "k$_ " . key_type($kinds->[$_]) } 0 .. $#$kinds;

	sql('DROP TABLE IF EXISTS loaded', "CREATE TABLE loaded ($definition)", @fill);
	return if $contender eq 'no index';
	index_loaded($contender, $columns);
}

sub index_loaded
{
	my ($contender, $columns) = @_;

	sql((index_statements($contender, $columns, $_))[0]) for 0 .. $#$columns;
}

sub copy_statement
{
	my ($columns, $first, $last) = @_;

	return "COPY loaded FROM '" . row_file(kinds_of($columns), $first, $last) . "'";
}

# Return the counters that show that the contender took its fast path, each with
# the least that it must rise by for a row.
sub required_counters
{
	my ($contender, $columns) = @_;
	my $settings = join ' ', settings_of($contender);
	my $batched =
	  grep { $settings =~ /batch_unique/ || !/(UNIQUE|PRIMARY KEY)$/ } @$columns;
	my $accelerated =
	  $settings !~ /accelerate/ ? 0 : $contender eq 'mixed' ? 1 : @$columns;

	return (
		batch_entries => $most * $batched,
		accelerated_entries => $most * $accelerated);
}

# Measure statements that add $rows rows to the table, after a checkpoint.
sub measure_statements
{
	my ($contender, $columns, $rows, @statements) = @_;

	if ($contender eq 'btree rebuilt')
	{
		# An upsert cannot do without its arbiter.
		my @indexes = map { [ index_statements($contender, $columns, $_) ] }
		  grep { "$columns->[$_] @statements" !~ /PRIMARY KEY .*ON CONFLICT/ }
		  0 .. $#$columns;

		@statements = (map({ $_->[1] } @indexes), @statements, map { $_->[0] } @indexes);
	}
	sql('CHECKPOINT');
	my %result = measure_insert($contender, \@statements, $rows,
		required_counters($contender, $columns));

	$result{bytes_per_row} =
	  sql("SELECT pg_indexes_size('loaded')::float8 / count(*) FROM loaded")
	  unless $contender eq 'no index';
	return %result;
}

# Measure a load of $rows rows into a new table.  It takes two COPYs, so that
# the second meets indexes that are not empty.
sub measure_copies
{
	my ($contender, $columns, $rows) = @_;
	my $half = int($rows / 2);

	create_loaded($contender, $columns);
	return measure_statements(
		$contender, $columns, $rows,
		copy_statement($columns, 1, $half),
		copy_statement($columns, $half + 1, $rows));
}

1;
