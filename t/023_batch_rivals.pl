# A batch waits for other transactions, and conflicts with them, as its rows would have.

use strict;
use warnings FATAL => 'all';

use lib 't/lib';
use Batching;
use Faults;
use Test::More;

my $node = new_primary('main', 'deadlock_timeout = 50ms');

$node->safe_psql(
	'postgres', q{
	CREATE TABLE rate AS SELECT 1 AS r;
	CREATE SEQUENCE rows_run;
	CREATE SEQUENCE caught MINVALUE -1 START -1;

	CREATE FUNCTION careless() RETURNS boolean LANGUAGE plpgsql SET lock_timeout = 0 AS $$
	BEGIN
		RETURN (SELECT r > 0 FROM rate);
	EXCEPTION WHEN OTHERS THEN
		RETURN nextval('caught') > 0;
	END $$;
	CREATE FUNCTION impatient() RETURNS boolean LANGUAGE plpgsql SET lock_timeout = '1ms' AS
		'BEGIN RETURN (SELECT r > 0 FROM rate); END';
});

my ($loader, $rival, $observer) =
  map { $node->background_psql('postgres', on_error_stop => 0) } 1 .. 3;
my %pids = map { $_ => $_->query_safe('SELECT pg_backend_pid()') } $loader, $rival;

sub start
{
	my ($session, $sql) = @_;

	$session->query_until(qr/started\n/, "\\echo started\n$sql;\n");
}

# Wait for the session's last statement to end, and return its SQLSTATE.
sub outcome
{
	my ($session) = @_;
	my ($state) =
	  $session->query_until(qr/state \w+\r?\n/, "\\echo state :SQLSTATE\n") =~
	  /state (\w+)/;

	$session->{stderr} = '';
	return $state;
}

sub run
{
	my ($session, $sql) = @_;

	start($session, $sql);
	return outcome($session);
}

# Start a statement, and return once it has waited for a lock for a while, or has ended.
sub start_waiting
{
	my ($session, $sql) = @_;
	my $mark = 'statement ' . rand;

	start($session, "$sql /* $mark */");
	wait_until(
		'the statement waits',
		sub {
			$observer->query_safe(
				qq{
				SELECT count(*) FROM pg_stat_activity a
				WHERE pid = $pids{$session} AND query ~ '$mark' AND
				      (state ~ '^idle' OR EXISTS (SELECT FROM pg_locks WHERE pid = a.pid AND
				                                  waitstart < now() - interval '20ms'))});
		});
}

# Make a new table t(k, v) with indexes on some columns, and have only the loader batch.
sub prepare
{
	my ($kind, $unique, @columns) = @_;

	$loader->query_safe(
			settings_of($kind)
		  . 'SET client_min_messages = error; DROP TABLE IF EXISTS t; CREATE TABLE t (k int, v int);'
		  . join('',
			map { "CREATE $unique INDEX ON t USING ${\ method_of($kind)} ($_);" }
			  @columns)
		  . "SELECT setval('rows_run', 1, false), setval('caught', 0)");
	$rival->query_safe(settings_of('plain'));
}

# A fasthash is written in the order of its hashes, and makes no such promise.
for my $kind (qw(plain accelerated fastbtree))
{
	for my $end (qw(COMMIT ROLLBACK))
	{
		prepare($kind, 'UNIQUE', 'k');
		$rival->query_safe('BEGIN; INSERT INTO t VALUES (50)');
		start_waiting($loader, 'INSERT INTO t SELECT generate_series(1, 1000)');
		is(run($rival, 'INSERT INTO t VALUES (51), (60), (450), (900)'),
			'00000', "$kind: a bystander goes on with higher keys");
		run($rival, $end);
		is( outcome($loader),
			$end eq 'COMMIT' ? '23505' : '00000',
			"$kind: the loader follows its $end");
	}

	# The rival stops with its first keys written, and the next ones pending.
	prepare($kind, 'UNIQUE', 'k');
	$rival->query_safe(settings_of($kind));
	$observer->query_safe('SELECT pg_advisory_lock(1)');
	start_waiting($rival,
		'INSERT INTO t SELECT g FROM generate_series(251, 750) g WHERE g <> 300 OR pg_advisory_xact_lock(1) IS NOT NULL'
	);
	start_waiting($loader, 'INSERT INTO t SELECT generate_series(1, 500)');
	$observer->query_safe('SELECT pg_advisory_unlock(1)');
	is(outcome($rival) . ' ' . outcome($loader),
		'00000 23505', "$kind: two loaders in key order do not deadlock");

	# The loader has a duplicate in k at row 90, and looks for an earlier one in v.
	prepare($kind, 'UNIQUE', 'k', 'v');
	$rival->query_safe(
		'INSERT INTO t VALUES (90, 0); BEGIN; INSERT INTO t VALUES (-1, 50)');
	start_waiting($loader, 'INSERT INTO t SELECT g, g FROM generate_series(1, 100) g');
	is(run($rival, 'INSERT INTO t VALUES (-2, 60)'),
		'00000', "$kind: a statement that is lost writes no higher key before it waits");
	run($rival, 'COMMIT');
	is(outcome($loader), '23505', "$kind: it fails with a duplicate");
	like($loader->query_safe('\echo :LAST_ERROR_MESSAGE'),
		qr/"t_v_idx"/, "$kind: which is the earlier one");
}

for my $kind (all_kinds())
{
	my $load = 'INSERT INTO t SELECT g FROM generate_series(1, 40) g WHERE g <> 30 OR';

	prepare($kind, 'UNIQUE', 'k');
	$rival->query_safe('BEGIN; INSERT INTO t VALUES (20)');
	$loader->query_safe("SET lock_timeout = '10ms'");
	is(run($loader, "$load careless()"),
		'55P03', "$kind: the statement's lock_timeout holds");
	is($loader->query_safe('RESET lock_timeout; SELECT last_value FROM caught'),
		0, "$kind: a function does not catch that");

	start_waiting($loader, "$load impatient()");
	run($rival, 'ROLLBACK');
	is(outcome($loader), '00000', "$kind: a function's lock_timeout does not hold");
}

# Make the loader a pivot, which fails as it writes where the rival has looked for a key.
sub prepare_conflict
{
	my ($kind, $key) = @_;
	my $begin = 'BEGIN ISOLATION LEVEL SERIALIZABLE;';

	prepare($kind, '', 'k');
	$loader->query_safe(
		"INSERT INTO t SELECT g * 1000 FROM generate_series(1, 2000) g;
		 REINDEX TABLE t; $begin TABLE rate");
	$observer->query_safe("$begin UPDATE rate SET r = r + 1; COMMIT");
	$rival->query_safe(
		"$begin SET LOCAL enable_seqscan = off; SELECT * FROM t WHERE k = $key");
}

sub end_conflict
{
	run($_, 'ROLLBACK') for $loader, $rival;
}

for my $kind (all_kinds())
{
	prepare_conflict($kind, 5_000_000);
	is( run($loader, q{
			INSERT INTO t SELECT CASE g WHEN 25 THEN 5000000 ELSE -g END,
			                     nextval('rows_run') + (g <> 30 OR careless())::int
			FROM generate_series(1, 50) g}),
		'40001',
		"$kind: a serialization failure is the statement's");
	end_conflict();
	is( $loader->query_safe(
			'SELECT r.last_value, c.last_value FROM rows_run r, caught c'),
		$kind eq 'plain' ? '25|0' : '30|0',
		"$kind: the function that forced the flush does not catch it");
	next if $kind eq 'fasthash';

	# The rows that are written at once go to the last leaf, and the batch overfills the first.
	prepare_conflict($kind, 1);
	my $size = $observer->query_safe("SELECT pg_relation_size('t_k_idx')");

	is( run($loader,
			'INSERT INTO t SELECT CASE WHEN g <= 20 THEN 5000000 + g ELSE g END FROM generate_series(1, 400) g'
		),
		'40001',
		"$kind: a conflict on a full leaf fails the statement");
	end_conflict();
	is($observer->query_safe("SELECT pg_relation_size('t_k_idx')"),
		$size, "$kind: no split was begun");
}

$_->quit for $loader, $rival, $observer;
done_testing();
