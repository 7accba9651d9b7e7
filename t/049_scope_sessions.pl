# What other sessions make of entries that wait for the end of their transaction.

use strict;
use warnings FATAL => 'all';

use Faults qw(wait_until);
use Holding;
use Test::More;
use Waiting;

my $node = start_server(
	'main',
	'session_preload_libraries = fasthash',
	'fasthash.accelerate_btree = on',
	'fasthash.batch_unique = on',
	'fasthash.batch_scope = transaction',
	'enable_seqscan = off',
	'enable_bitmapscan = off');
$node->safe_psql('postgres', 'CREATE TABLE other (k int)');

my ($loader, $rival) = map { start_session($node, '') } 1, 2;

sub start
{
	my ($session, $sql) = @_;

	$session->{psql}->query_until(qr/started/, "\\echo started\n$sql;\n");
}

# Wait for the session's last statement, and return its SQLSTATE.
sub finish
{
	my ($session) = @_;
	my ($state) =
	  $session->{psql}->query_until(qr/state \w{5}/, "\\echo state :SQLSTATE\n") =~
	  /state (\w{5})/;

	return $state;
}

sub step
{
	my ($session, $sql) = @_;

	start($session, $sql);
	return finish($session);
}

# Insert rows, the last with the key 0, and check that a batch is left waiting.
sub load
{
	local $Test::Builder::Level = $Test::Builder::Level + 1;

	step($loader, inserts(20, 'INSERT INTO t VALUES (KEY)') . 'INSERT INTO t VALUES (0)');
	is( $node->safe_psql(
			'postgres', "SELECT count(*) FROM pg_locks WHERE relation = 't_k'::regclass
			             AND pid = $loader->{pid} AND mode = 'RowExclusiveLock'"),
		1,
		'entries wait');
}

sub create
{
	my ($method, $unique) = @_;

	$node->safe_psql(
		'postgres', qq{
		DROP TABLE IF EXISTS t;
		CREATE TABLE t (k int);
		INSERT INTO t VALUES (-1);
		CREATE $unique INDEX t_k ON t USING $method (k)});
}

sub outcome
{
	return $node->safe_psql('postgres', 'CALL verify(); SELECT count(*) FROM t');
}

my $begin = 'BEGIN ISOLATION LEVEL SERIALIZABLE;';

# A reader's predicate locks move to the table when its index is marked as dead.
sub conflict_while_dropping
{
	my ($method, $insert, $name) = @_;

	create($method, '');
	step($rival, "$begin DECLARE c CURSOR FOR SELECT * FROM t WHERE k = 0");
	my $dropper = start_session($node, 'DROP INDEX CONCURRENTLY t_k');
	wait_for_event($dropper, "wait_event = 'virtualxid'");
	step($loader, "$begin SELECT count(*) FROM other");
	$insert->();
	step($rival, 'FETCH ALL c; INSERT INTO other VALUES (1); COMMIT');
	wait_until(
		'the index is dead',
		sub {
			$node->safe_psql('postgres',
				"SELECT count(*) FROM pg_index WHERE indexrelid = 't_k'::regclass AND NOT indislive"
			);
		});
	is(step($loader, 'COMMIT'),
		'40001', "$name: a reader conflicts, though its index is being dropped");
	is(finish($dropper), '00000', "$name: which then goes");
	$dropper->{psql}->quit;
}

conflict_while_dropping('btree', sub { step($loader, 'INSERT INTO t VALUES (0)') },
	'row by row');

for my $method (qw(btree fastbtree fasthash))
{
	for my $ending ([ 'COMMIT', '23505', 2 ], [ 'ROLLBACK', '00000', 22 ])
	{
		my ($command, $state, $rows) = @$ending;

		create($method, 'UNIQUE');
		step($loader, 'BEGIN');
		load();
		is(step($rival, 'BEGIN; INSERT INTO t VALUES (0)'),
			'00000', "$method: a rival takes a key that waits");
		start($loader, 'COMMIT');
		wait_for_event($loader, "wait_event = 'transactionid'");
		step($rival, $command);
		is(finish($loader), $state, "$method: our COMMIT waits for its $command");
		is(outcome(), $rows, "$method: one row has the key");
	}

	create($method, 'UNIQUE');
	step($loader, 'BEGIN');
	load();
	start($rival, 'REINDEX INDEX CONCURRENTLY t_k');
	wait_for_event($rival, "wait_event = 'virtualxid'");
	step($loader, inserts(10, 'INSERT INTO t VALUES (KEY)') . 'COMMIT');
	is(finish($rival), '00000', "$method: REINDEX CONCURRENTLY waits for us");
	is(outcome(), 32, "$method: and its index has our rows");

	# Each transaction reads what the other writes, so one of them has to fail.
	create($method, '');
	step($loader, "$begin SELECT count(*) FROM other");
	load();
	step($rival,
		"$begin SELECT * FROM t WHERE k = 0; INSERT INTO other VALUES (1); COMMIT");
	is(step($loader, 'COMMIT'),
		'40001', "$method: a reader that missed a waiting entry conflicts");

	conflict_while_dropping($method, \&load, $method);
}

$_->{psql}->quit for $loader, $rival;
done_testing();
