# Errors, cancellation and crashes, before and in the middle of writing a batch.

use strict;
use warnings FATAL => 'all';

use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = PostgreSQL::Test::Cluster->new('main');
$node->init;
$node->append_conf(
	'postgresql.conf', q{
	search_path = 'batch_test, public'
	jit = off
	max_prepared_transactions = 1
	session_preload_libraries = fasthash
});
$node->start;
$node->safe_psql('postgres', 'CREATE EXTENSION fasthash');
$node->safe_psql('postgres', slurp_file('sql/batch_setup.psql'));

my $rows = 'SELECT hashint4(g) / 2, hashint4(g) / 2 FROM generate_series(1, 3000) g';

# Check that each index has one entry for each row, and empty the table.
sub audit
{
	my ($expected, $name) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;

	is($node->safe_psql('postgres', 'TABLE audit; TRUNCATE t'),
		join('|', ($expected) x 5), $name);
	return;
}

my (undef, undef, $error) = $node->psql(
	'postgres', qq{
	INSERT INTO t $rows;
	INSERT INTO t SELECT g, g FROM generate_series(1, 3000) g
	WHERE g <> 2000 OR pg_cancel_backend(pg_backend_pid());
	VACUUM (INDEX_CLEANUP ON) t;
	INSERT INTO t $rows;
}, on_error_stop => 0);
like($error, qr/canceling statement/, 'a load is canceled');
audit(6000, 'its entries do not come back with the next');

# A committed and a prepared load survive a crash; a running one leaves nothing.
$node->safe_psql('postgres', "INSERT INTO t $rows");
my $running = $node->background_psql('postgres');
$running->query_until(qr/started/,
	"\\echo started\nINSERT INTO t $rows WHERE g < 3000 OR pg_sleep(3600) IS NULL;\n");
$node->poll_query_until('postgres',
	"SELECT count(*) = 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep'")
  or die 'the load did not start';
$node->safe_psql('postgres', "BEGIN; INSERT INTO t $rows; PREPARE TRANSACTION 'load'");
$node->stop('immediate');
$running->{run}->finish;
$node->start;
$node->safe_psql('postgres', "COMMIT PREPARED 'load'; VACUUM (INDEX_CLEANUP ON) t");
audit(6000, 'recovery keeps the committed and the prepared load');

SKIP:
{
	skip 'this build has no fault points',
	  1
	  unless $node->safe_psql('postgres',
		"SELECT count(*) FROM pg_settings WHERE name = 'fasthash.fault_point'");

	# The query makes the calling statement's batches be written, inside a
	# subtransaction that the fault then aborts.  The assignment is no query.
	$node->safe_psql(
		'postgres', q{
		CREATE FUNCTION disturb(point text) RETURNS boolean LANGUAGE plpgsql AS $$
		BEGIN
			point := set_config('fasthash.fault_point', point, true);
			PERFORM FROM t LIMIT 1;
			point := set_config('fasthash.fault_point', '', true);
			RETURN true;
		EXCEPTION WHEN internal_error OR query_canceled THEN
			RAISE WARNING 'caught: %', SQLERRM;
			RETURN true;
		END $$;
	});

	foreach
	  my $point (qw(batch-start hash-flush btree-flush btree-split btree-split-filled))
	{
		(undef, undef, $error) = $node->psql(
			'postgres', qq{
			SET fasthash.fault_skip = 1;
			INSERT INTO t $rows WHERE g % 499 <> 0 OR disturb('$point');
		});
		like($error, qr/caught: fault point "$point"/, "an error at $point is caught");
		audit(3000, 'the outer statement loses and doubles nothing');
	}

	# Of the errors in a unique flush, only a cancel can be caught.
	(undef, my $entries, $error) = $node->psql(
		'postgres', q{
		CREATE TABLE keys (k int);
		CREATE UNIQUE INDEX keys_k ON keys USING fasthash (k);
		SET fasthash.batch_unique = on;
		SET fasthash.fault_skip = 1;
		SET fasthash.fault_action = sleep;
		SET statement_timeout = '1s';
		INSERT INTO keys SELECT g FROM generate_series(1, 3000) g WHERE g <> 2500 OR disturb('hash-flush');
		RESET ALL;
		SELECT entries FROM fasthash_stats('keys_k'), fasthash_verify('keys_k', true, true);
	});
	like($error, qr/caught: .*statement timeout/, 'a unique flush is canceled halfway');
	is($entries, 3000, 'and goes on with the other half');

	# The fault sleeps for longer than the timeout.
	(undef, undef, $error) = $node->psql(
		'postgres', qq{
		SET fasthash.fault_point = 'hash-flush';
		SET fasthash.fault_action = sleep;
		SET statement_timeout = '500ms';
		INSERT INTO t $rows;
		RESET ALL;
		VACUUM (INDEX_CLEANUP ON) t;
	}, on_error_stop => 0);
	like($error, qr/statement timeout/, 'writing a batch can be canceled');
	audit(0, 'VACUUM removes what it had written');

	# A COPY that loads the library has missed its hook, and must fail all the same.
	$node->append_conf('postgresql.conf', "session_preload_libraries = ''");
	$node->restart;
	(undef, undef, $error) = $node->psql('postgres',
			"SET fasthash.fault_point = 'hash-flush'; COPY t FROM STDIN;\n"
		  . join('', map { "$_\t$_\n" } 1 .. 100)
		  . "\\.\n");
	like($error, qr/fault point "hash-flush"/, 'an error in a first COPY is reported');
	$node->safe_psql('postgres', 'VACUUM (INDEX_CLEANUP ON) t');
	audit(0, 'and the load is rolled back');
}

done_testing();
