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

# Run a load on a table that has one index, and check the index.  A backend that
# spins under a page lock ignores statement_timeout, so psql gets the timeout.
sub load
{
	my ($method, $name, $sql, $rows, %options) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;
	my $unique = $options{unique} ? 'UNIQUE' : '';
	my $memory = $options{memory} // '32MB';
	my $verify = $method eq 'btree' ? 'bt_index_parent_check' : "${method}_verify";

	is( $node->safe_psql(
			'postgres', qq{
			CREATE TABLE t (k int);
			CREATE $unique INDEX i ON t USING $method (k);
			INSERT INTO t SELECT 1000000 + g FROM generate_series(1, 1000) g;
			SET fasthash.accelerate_btree = on;
			SET fasthash.batch_unique = on;
			SET fasthash.batch_memory = '$memory';
			$sql;
			SELECT value >= 2 ^ 17 - 1 FROM fasthash_activity() WHERE counter = 'batch_entries';
			SELECT count(*) - 1000 FROM t, $verify('i', true);
			DROP TABLE t},
			timeout => $PostgreSQL::Test::Utils::timeout_default),
		"t\n$rows",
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

done_testing();
