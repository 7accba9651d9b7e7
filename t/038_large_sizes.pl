# More than 2^17 entries for one leaf, one key, one hash and one batch.  Each
# load must end, and leave an index that agrees with its table.

use strict;
use warnings FATAL => 'all';

use Faults;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = new_primary('main', 'session_preload_libraries = fasthash', 'jit = off');
$node->safe_psql('postgres', 'CREATE EXTENSION amcheck');

# The first 16 rows of a statement are not batched, so this is 2^17 that are.
my $boundary = 2**17 + 16;

# Run a load on a table that has one index, and check the index, and the number of
# flushes if that is given.  A backend that spins under a page lock ignores
# statement_timeout, so psql gets the timeout.
sub load
{
	my ($method, $name, $sql, $rows, %options) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;
	my $unique = $options{unique} ? 'UNIQUE' : '';
	my $memory = $options{memory} // '32MB';
	my $few_flushes = $options{flushes} ? "value - :before = $options{flushes}" : 'true';
	my $verify = $method eq 'btree' ? 'bt_index_parent_check' : "${method}_verify";

	is( $node->safe_psql(
			'postgres', qq{
			CREATE TABLE t (k int);
			CREATE $unique INDEX i ON t USING $method (k);
			INSERT INTO t SELECT 1000000 + g FROM generate_series(1, 1000) g;
			SET fasthash.accelerate_btree = on;
			SET fasthash.batch_unique = on;
			SET fasthash.batch_memory = '$memory';
			SELECT value AS before FROM fasthash_activity() WHERE counter = 'batch_flushes' \\gset
			$sql;
			SELECT value >= 2 ^ 17 - 1 FROM fasthash_activity() WHERE counter = 'batch_entries';
			SELECT $few_flushes FROM fasthash_activity() WHERE counter = 'batch_flushes';
			SELECT count(*) - 1000 FROM t, $verify('i', true);
			DROP TABLE t},
			timeout => $PostgreSQL::Test::Utils::timeout_default),
		"t\nt\n$rows",
		"$method: $name");
	return;
}

for my $rows ($boundary - 1, $boundary, $boundary + 1)
{
	load(
		'fastbtree',
		"$rows descending keys for one leaf",
		"INSERT INTO t SELECT generate_series($rows, 1, -1)", $rows);
}
load(
	'btree',
	'an UPDATE that reverses the keys',
	'INSERT INTO t SELECT generate_series(1, 150000); UPDATE t SET k = -k', 150_000);

# One key is also one hash.  The batch has all the memory that it can be given.
my $rows = $boundary + 5000;
my $most = $node->safe_psql('postgres',
	"SELECT max_val || unit FROM pg_settings WHERE name = 'fasthash.batch_memory'");

for my $method (qw(btree fastbtree fasthash))
{
	load(
		$method, 'one key, below the others',
		"INSERT INTO t SELECT CASE g WHEN 17 THEN 2 ELSE 1 END FROM generate_series(1, $rows) g",
		$rows,
		memory => $most,
		flushes => 1);
	load(
		$method, 'scattered keys',
		"INSERT INTO t SELECT g * 7919 % $rows FROM generate_series(1, $rows) g",
		$rows,
		memory => $most,
		flushes => 1);

	# Unique keys are checked after 2^10, 2^13 and 2^16 entries.
	load(
		$method, 'descending unique keys',
		'INSERT INTO t SELECT generate_series(200000, 1, -1)',
		200_000,
		memory => $most,
		unique => 1,
		flushes => 4);
}

done_testing();
