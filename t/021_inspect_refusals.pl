# The verify functions refuse what they cannot judge: another session's temporary
# index, and an index that is newer than the transaction's snapshot.

use strict;
use warnings FATAL => 'all';

use Faults;
use Test::More;

my $node = new_primary('main');

for my $method (qw(fasthash fastbtree))
{
	my $other = $node->background_psql('postgres', on_error_stop => 0);
	my $schema = $other->query_safe(
		qq{CREATE TEMP TABLE mine (k int); CREATE INDEX mine_k ON mine USING $method (k);
		   SELECT pg_my_temp_schema()::regnamespace});
	my (undef, undef, $errors) =
	  $node->psql('postgres', "SELECT ${method}_verify('$schema.mine_k')");
	like($errors, qr/temporary indexes of other sessions/, "$method: a temporary index");

	# The snapshot still sees the old version of a row, which the build leaves out.
	$node->safe_psql('postgres', "CREATE TABLE t_$method AS SELECT 1 AS k");
	$other->query_safe('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1');
	$node->safe_psql('postgres',
		"UPDATE t_$method SET k = 2; CREATE INDEX i_$method ON t_$method USING $method (k)"
	);
	my $offset = -s $node->logfile;
	$other->query("SELECT ${method}_verify('i_$method', true); ROLLBACK;");
	like(
		log_since($node, $offset),
		qr/40001 ERROR: .*newer than the transaction's snapshot/,
		"$method: an old snapshot");
	$other->quit;
}

done_testing();
