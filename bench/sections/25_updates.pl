# Backfills, and the kinds of INSERT that are not plain, on a table with four indexes.

use strict;
use warnings FATAL => 'all';

use Bench::Contenders;
use Bench::Keys;
use Bench::Loads;
use Bench::Measure;
use Bench::Run;
use Bench::Server;

my $columns = four_indexes(rows());

sql(<<~'SQL');
	CREATE FUNCTION touch() RETURNS trigger LANGUAGE plpgsql
	AS 'BEGIN NEW.updated_at := now(); RETURN NEW; END'
	SQL

# Measure the filling of a new column in a table of $rows rows, $chunk rows a transaction.
sub measure_backfill
{
	my ($contender, $rows, $chunk, @preparation) = @_;
	my @updates =
	  $chunk == $rows
	  ? 'UPDATE loaded SET added = k2'
	  : map {
		"UPDATE loaded SET added = k2 WHERE k0 > $_ * $chunk AND k0 <= ($_ + 1) * $chunk"
	  } 0 .. $rows / $chunk - 1;

	create_loaded(
		$contender, $columns,
		copy_statement($columns, 1, $rows),
		'ALTER TABLE loaded ADD added int8, ADD updated_at timestamptz', @preparation);
	sql('VACUUM (ANALYZE) loaded', 'CHECKPOINT');
	return (
		measure_insert($contender, \@updates, $rows, batch_entries => 3.5),
		bytes_per_row => sql("SELECT pg_indexes_size('loaded')") / $rows);
}

my @accelerated = ('no index', 'btree', 'btree accelerated');

compare('a backfill', \@accelerated, sub { measure_backfill($_[0], rows(), rows()) });
compare(
	'a backfill in transactions of 10,000 rows',
	[ @accelerated[ 1, 2 ] ],
	sub { measure_backfill($_[0], rows(1 / 4), 10_000) });
compare(
	'a backfill under an updated_at trigger',
	[ 'btree', 'btree batch_unique' ],
	sub {
		measure_backfill($_[0], rows(), rows(),
			'CREATE TRIGGER touch BEFORE UPDATE ON loaded FOR EACH ROW EXECUTE FUNCTION touch()'
		);
	});

my @inserts = (
	'INSERT' => 'INSERT INTO loaded TABLE source',
	'WITH ... INSERT' =>
	  'WITH new AS (INSERT INTO loaded TABLE source RETURNING k0) SELECT count(*) FROM new',
	'MERGE' => 'MERGE INTO loaded l USING source s ON l.k0 = s.k0'
	  . ' WHEN NOT MATCHED THEN INSERT VALUES (s.k0, s.k1, s.k2, s.k3)',
	'ON CONFLICT DO NOTHING' =>
	  'INSERT INTO loaded TABLE source ON CONFLICT (k0) DO NOTHING');

sql('CREATE UNLOGGED TABLE source AS ' . row_query(kinds_of($columns), 1, rows()),
	'VACUUM (FREEZE, ANALYZE) source');
while (my ($name, $statement) = splice @inserts, 0, 2)
{
	compare(
		$name,
		[ 'btree', 'btree batch_unique' ],
		sub {
			create_loaded($_[0], $columns);
			sql('CHECKPOINT');
			measure_insert($_[0], $statement, rows(), batch_entries => 2.9);
		});
}

# Eight updates of every row, none of them HOT, with no VACUUM.
compare(
	'eight rounds of updates',
	[ @accelerated[ 1, 2 ] ],
	sub {
		my $rows = rows(1 / 40);
		my $small = four_indexes($rows);

		create_loaded(
			$_[0], $small,
			copy_statement($small, 1, $rows),
			'ALTER TABLE loaded ADD round int DEFAULT 0',
			'CREATE INDEX ON loaded (round)');
		return (
			measure_insert(
				$_[0], [ ('UPDATE loaded SET round = round + 1') x 8 ],
				8 * $rows, batch_entries => 4.5),
			bytes_per_row => sql("SELECT pg_indexes_size('loaded')") / $rows);
	},
	repeats => 1);
