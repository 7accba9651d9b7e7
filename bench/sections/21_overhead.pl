# Instructions a row on the table with four indexes: what the settings cost small
# statements that they cannot help.

use strict;
use warnings FATAL => 'all';

use Bench::Contenders;
use Bench::Instructions;
use Bench::Keys;
use Bench::Loads;
use Bench::Run;
use Bench::Server;
use List::Util qw(pairkeys pairvalues);

my ($rows, $singles) = (rows(1 / 100), rows(1 / 10_000));
my $columns = four_indexes($rows);
my @values =
  sql_list(row_query(kinds_of($columns), $rows + 1, $rows + 3 * $singles + 130));

sub inserts
{
	my ($first, $count) = @_;

	return
	  map { "EXECUTE add('" . join("', '", @values[ 4 * $_ .. 4 * $_ + 3 ]) . "')" }
	  $first .. $first + $count - 1;
}

sub insert_twenty
{
	my ($first) = @_;

	return
	  "EXECUTE add_twenty('"
	  . join("', '", @values[ 4 * $first .. 4 * $first + 79 ]) . "')";
}

# Return statements that insert $singles rows from the given one on, $size in each transaction.
sub transactions
{
	my ($first, $size) = @_;

	return
	  map { ('BEGIN', inserts($first + $_ * $size, $size), 'COMMIT') }
	  0 .. $singles / $size - 1;
}

# Each is a name => [rows, statements].  The table's pages are full, so no update is HOT.
my @workloads = (
	'one-row UPDATE' => [
		$singles,
		map { 'EXECUTE change(' . $_ * int($rows / $singles) . ')' } 1 .. $singles
	],
	'transactions of one row' => [ $singles, transactions(0, 1) ],
	'transactions of ten rows' => [ $singles, transactions($singles, 10) ],

	# Each index begins a batch, and gives it only four entries.
	'transactions of one INSERT of twenty rows' => [
		$singles,
		map { ('BEGIN', insert_twenty(2 * $singles + 20 * $_), 'COMMIT') }
		  0 .. $singles / 20 - 1
	]);
my %workloads = @workloads;

sub count_contender
{
	my ($contender) = @_;
	my @settings = settings_of($contender);
	my @warm_up = (
		@settings ? "LOAD 'fasthash'" : (),
		map({ "SET $_" } @settings),
		'PREPARE add AS INSERT INTO loaded VALUES ($1, $2, $3, $4)',
		'PREPARE add_twenty AS INSERT INTO loaded VALUES '
		  . join(', ',
			map { sprintf '($%d, $%d, $%d, $%d)', 4 * $_ + 1 .. 4 * $_ + 4 } 0 .. 19),
		'PREPARE change(int8) AS UPDATE loaded SET added = 1 WHERE k0 = $1',
		"SELECT pg_prewarm(oid) FROM pg_class WHERE relname LIKE 'loaded%'",
		'BEGIN',
		inserts(3 * $singles, 10),
		map({ insert_twenty(3 * $singles + 10 + 20 * $_) } 0 .. 5),
		map({ "EXECUTE change($_)" } 1 .. 10),
		'COMMIT');
	my @counts;

	create_loaded(
		$contender, $columns,
		copy_statement($columns, 1, $rows),
		'ALTER TABLE loaded ADD added int8');
	sql('VACUUM (FREEZE, ANALYZE) loaded');
	while_stopped(
		sub {
			(undef, undef, @counts) =
			  count_instructions(\@warm_up,
				map { [ @$_[ 1 .. $#$_ ] ] } pairvalues @workloads);
		});
	record($_, '', $contender, instructions_per_row => shift(@counts) / $workloads{$_}[0])
	  for pairkeys @workloads;
	return;
}

compare('instructions', [ 'btree', 'btree accelerated', 'btree batch_scope' ],
	\&count_contender, repeats => 1);
