# COPY into a full table that has what tables usually have besides btrees: each
# thing alone, and then all of them.  "no index" lacks only the btrees.

use strict;
use warnings FATAL => 'all';

use Bench::Contenders;
use Bench::Loads;
use Bench::Measure;
use Bench::Run;
use Bench::Server;
use List::Util qw(max pairkeys);

my $size = rows(1 / 2);
my $rows = max(2000, int($size / 25));
my $columns = [
	@{ four_indexes($size) },
	map { "$_ UNINDEXED" } '1000 values',
	'ascending timestamptz',
	'document', 'title'
];

# What each step has: statements to run first, or a GIN index to keep.
my @steps = (
	'two foreign keys' => {
		statements => [
			'ALTER TABLE loaded ADD FOREIGN KEY (k2) REFERENCES customers NOT VALID',
			'ALTER TABLE loaded ADD FOREIGN KEY (k4) REFERENCES products NOT VALID'
		]
	},
	'an updated_at trigger' => {
		statements => [
			'CREATE TRIGGER touch BEFORE INSERT OR UPDATE ON loaded FOR EACH ROW EXECUTE FUNCTION touch()'
		]
	},
	'a publication' =>
	  { statements => ['CREATE PUBLICATION everything FOR TABLE loaded'] },
	'a jsonb GIN' => { gin => 'loaded_documents' },
	'a trigram GIN' => { gin => 'loaded_titles' });
my %steps = @steps;

restart('wal_level=logical');
fill_loaded($columns, $size);
sql('CREATE EXTENSION pg_trgm',
	'CREATE INDEX loaded_documents ON loaded USING gin (k6)',
	'CREATE INDEX loaded_titles ON loaded USING gin (k7 gin_trgm_ops)',
	'CREATE TABLE customers (id int8 PRIMARY KEY)',
	'CREATE TABLE products (id int8 PRIMARY KEY)',
	'INSERT INTO customers SELECT DISTINCT k2 FROM loaded ORDER BY 1',
	'INSERT INTO products SELECT generate_series(0, 999)',
	'VACUUM (FREEZE, ANALYZE) customers, products',
	<<~'SQL');
	CREATE FUNCTION touch() RETURNS trigger LANGUAGE plpgsql
	AS 'BEGIN NEW.k5 := now(); RETURN NEW; END'
	SQL

my $copy = copy_statement($columns, $size + 1, $size + $rows);

sub measure_steps
{
	my ($contender, @names) = @_;
	my %taken = map { $_ => 1 } @names;
	my @gins = map { $steps{$_}{gin} // () } @names;
	my @preparation = (
		(map { @{ $steps{$_}{statements} // [] } } @names),
		map { "DROP INDEX $_" }
		  map { $steps{$_}{gin} // () } grep { !$taken{$_} } keys %steps);

	# What is left in a GIN's pending list is work that the load has only put off.
	my @load = ($copy, map { "SELECT gin_clean_pending_list('$_')" } @gins);
	my %result = on_copy($contender, $columns,
		sub { measure_insert($contender, \@load, $rows) }, @preparation);

	# GIN is never batched, nor are the two unique keys of a published table.
	my $expected = !is_ours($contender) ? 0 : $taken{'a publication'} ? 2 : 4;

	abs($result{batched_per_row} - $expected) < 0.1
	  or die "$contender batched $result{batched_per_row} entries a row, not $expected\n";
	return %result;
}

for my $case (
	['four btrees'],
	(map { [ $_, $_ ] } pairkeys @steps),
	[ 'all together', pairkeys @steps ])
{
	my ($workload, @names) = @$case;

	# A load takes about a second, and a step's cost is the difference of two.
	compare(
		$workload,
		[ 'no index', 'btree', 'btree batch_unique' ],
		sub { measure_steps($_[0], @names) },
		repeats => 5);
}
restart();
