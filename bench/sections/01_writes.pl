# Each way of writing to a table with four btrees, in memory.

use strict;
use warnings FATAL => 'all';

use Bench::Keys;
use Bench::Loads;
use Bench::Measure;
use Bench::Pipeline;
use Bench::Run;
use Bench::Server;
use List::Util qw(max);

my $size = max(10_000, rows(1 / 2));
my $columns = four_indexes($size);

compare(
	'COPY',
	[ 'no index', 'btree', 'btree rebuilt', 'btree batch_unique' ],
	sub { measure_copies($_[0], $columns, $size) });

# The rest write to copies of a full table, most of them a tenth as many rows as it has.
my $tenth = 1000 * max(5, int($size / 10_000));

fill_loaded($columns, $size);
sql('ALTER TABLE loaded ADD added int8',
	'CREATE TABLE source AS ' . row_query(kinds_of($columns), $size + 1, $size + $tenth),
	'VACUUM (FREEZE, ANALYZE) source');

sub compare_on_copies
{
	my ($workload, $ours, $measure, @preparation) = @_;

	compare(
		$workload,
		[ 'no index', 'btree', $ours ],
		sub { on_copy($_[0], $columns, $measure, @preparation) });
}

compare_on_copies(
	'upsert',
	'btree batch_unique',
	sub {
		my $target = $_[0] eq 'no index' ? '' : '(k0)';

		measure_insert($_[0],
			"INSERT INTO loaded TABLE source ON CONFLICT $target DO NOTHING",
			$tenth, batch_entries => 2.9);
	});

my $backfill = 'UPDATE loaded SET added = k2';
my $prewarm = "SELECT pg_prewarm('loaded')";

compare_on_copies(
	'backfill',
	'btree accelerated',
	sub { measure_insert($_[0], $backfill, $size, batch_entries => 3.5) }, $prewarm);

# A table with no index has to find its chunks by their position.
my $chunk = $tenth / 10;
my @starts =
  sql_list("SELECT ctid FROM loaded WHERE k0 % $chunk = 1 ORDER BY k0 LIMIT 11");

compare_on_copies(
	'backfill in chunks',
	'btree accelerated',
	sub {
		my ($contender) = @_;
		my @updates = map {
			$contender eq 'no index'
			  ? "$backfill WHERE ctid >= '$starts[$_]' AND ctid < '$starts[$_ + 1]'"
			  : "$backfill WHERE k0 > $_ * $chunk AND k0 <= ($_ + 1) * $chunk"
		} 0 .. 9;

		measure_insert($contender, \@updates, $tenth, batch_entries => 3.5);
	},
	$prewarm);

# Each is a name, the rows in all, in a statement and in a transaction, and the least
# number of a row's entries that must be batched.
for my $shape (
	[ '20 rows a statement, long transactions', $tenth, 20, $tenth / 2, 2.4 ],
	[ 'one row a statement, 1,000 a transaction', $tenth / 5, 1, 1000, 2.4 ],
	[ '20 rows a transaction', $tenth / 5, 20, 20, 0 ],
	[ 'one row a transaction', $tenth / 5, 1, 1, 0 ])
{
	my ($workload, $rows, $statement, $transaction, $batched) = @$shape;
	my $insert = sub {
		measure_pipeline(
			$_[0], $columns, $size + 1, $size + $rows,
			statement => $statement,
			transaction => $transaction,
			required => { batch_entries => $batched });
	};

	# With one row a transaction, the difference is no larger than the noise.
	compare(
		$workload,
		[ 'no index', 'btree', 'btree batch_scope' ],
		sub { on_copy($_[0], $columns, $insert) },
		repeats => $transaction == 1 ? 5 : 3);
}
