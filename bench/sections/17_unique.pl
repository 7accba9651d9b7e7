# Loads into tables with unique keys, and upserts, beside dropping the indexes
# and building them again.

use strict;
use warnings FATAL => 'all';

use Bench::Loads;
use Bench::Run;
use Bench::Server;

my ($rows, $half, $tenth) = (rows(), rows(1 / 2), rows(1 / 10));
my @btrees = ('btree', 'btree rebuilt', 'btree batch_unique');
my @others = (rows(1 / 20) . ' values', 'ascending timestamptz');
my $orders = [ 'ascending int8 PRIMARY KEY', 'random uuid UNIQUE', @others ];

compare(
	'a table with four indexes',
	[ 'no index', @btrees ],
	sub { measure_copies($_[0], $orders, $rows) },
	repeats => 1);

# These contenders all have btrees, so they take turns on one filled table.  Its
# indexes are freshly built for each.
create_loaded(
	'btree', $orders,
	copy_statement($orders, 1, $half),
	copy_statement($orders, $half + 1, $rows));
sql('VACUUM loaded');
compare(
	'10% more rows',
	\@btrees,
	sub {
		my ($contender) = @_;

		if (sql('SELECT max(k0) FROM loaded') > $rows)
		{
			sql("DELETE FROM loaded WHERE k0 > $rows", 'VACUUM loaded');
			sql('REINDEX TABLE loaded') unless $contender eq 'btree rebuilt';
		}
		measure_statements($contender, $orders, $tenth,
			copy_statement($orders, $rows + 1, $rows + $tenth));
	},
	repeats => 1);

for my $keys ([ UUIDs => 'random uuid' ], [ URLs => 'url' ])
{
	compare(
		"unique $keys->[0]",
		[ 'btree', 'btree rebuilt', 'fasthash batch_unique' ],
		sub { measure_copies($_[0], ["$keys->[1] UNIQUE"], $rows) },
		repeats => 1);
}

my $upserted = [ $orders->[0], 'random uuid', @others ];

create_loaded(
	'no index', $upserted,
	copy_statement($upserted, 1, $half),
	copy_statement($upserted, $half + 1, $rows));
sql('ALTER TABLE loaded RENAME TO source', 'VACUUM (ANALYZE) source');
compare(
	'upsert with four indexes',
	[ 'btree', 'btree rebuilt', 'mixed' ],
	sub {
		create_loaded($_[0], $upserted);
		measure_statements($_[0], $upserted, $rows,
			'INSERT INTO loaded SELECT * FROM source ON CONFLICT DO NOTHING');
	},
	repeats => 1);
