# Random mixes of batching statements, nested statements, savepoints, errors
# and maintenance leave indexes that agree with a sequential scan.
#
# FASTHASH_TEST_SEED chooses another sequence, and FASTHASH_TEST_ROUNDS its length.

use strict;
use warnings FATAL => 'all';

use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my $seed = $ENV{FASTHASH_TEST_SEED} // 1;
my $rounds = $ENV{FASTHASH_TEST_ROUNDS} // 20;
srand $seed;

my $node = PostgreSQL::Test::Cluster->new('main');
$node->init;
$node->append_conf(
	'postgresql.conf', qq{
	search_path = 'batch_test, public'
	jit = off
	max_prepared_transactions = 1
	autovacuum = off
	fasthash.debug_seed = $seed
});
$node->start;
$node->safe_psql('postgres', 'CREATE EXTENSION fasthash');
$node->safe_psql('postgres', slurp_file('sql/batch_setup.psql'));
$node->safe_psql(
	'postgres', q{
	-- Look, write and perhaps fail, in the midst of the caller's statement.
	CREATE FUNCTION meddle(key int, depth int) RETURNS boolean LANGUAGE plpgsql AS $$
	BEGIN
		IF key % 3 = 0 THEN
			ASSERT (SELECT (hash, btree) = (count(*) FILTER (WHERE h + 0 = key),
											count(*) FILTER (WHERE b + 0 = key))
					FROM found(key) LEFT JOIN t ON true GROUP BY hash, btree);
		END IF;
		INSERT INTO t SELECT key, key + g FROM generate_series(1, 40) g
		WHERE g <> 30 OR (depth = 0 OR meddle(key / 2, depth - 1)) AND 1 / (key % 4) >= 0;
		RETURN 1 / (key % 5) >= 0;
	EXCEPTION WHEN division_by_zero THEN
		RETURN true;
	END $$;
});

sub pick
{
	my @choices = @_;
	return $choices[ rand @choices ];
}

# Return an expression of g: ascending, scattered or much repeated.
sub key
{
	my $base = int rand 2000;
	return pick("$base + g", "(g * 7919 + $base) % 3000", 'g % 3');
}

sub source
{
	my $count = pick(1, 17, 40, 300, 1200);
	my $at = 1 + int rand $count;
	my $event = pick('true', 'true', 'meddle(' . int(rand 2000) . ', 2)',
		'meddle(g, 0)', "1 / (g - $at) = 0");

	return sprintf 'SELECT %s, %s FROM generate_series(1, %d) g WHERE g <> %d OR %s',
	  key(), key(), $count, $at, $event;
}

sub copy
{
	my $base = int rand 2000;
	return
		"COPY t FROM STDIN;\n"
	  . join('', map { int(rand 3000) . "\t" . ($base + $_) . "\n" } 1 .. pick(20, 500))
	  . '\.';
}

my @statements = (
	\&copy,
	sub { 'INSERT INTO t ' . source() . ';' },
	sub { 'INSERT INTO t ' . source() . ' ON CONFLICT DO NOTHING;' },
	sub { 'WITH w AS (INSERT INTO t ' . source() . ') INSERT INTO t ' . source() . ';' },
	sub {
		sprintf 'UPDATE t SET %1$s = %1$s + 1 WHERE h %% 7 = %2$d;', pick('h', 'b'),
		  rand 7;
	},
	sub { sprintf 'DELETE FROM t WHERE (h + b) %% 3 = %d;', rand 3 },
	sub {
		sprintf 'MERGE INTO t USING generate_series(%d, 3000, 17) g ON h = g '
		  . 'WHEN MATCHED THEN UPDATE SET b = g WHEN NOT MATCHED THEN INSERT VALUES (g, g);',
		  rand 100;
	},
	sub { "SET fasthash.batch_memory = '" . pick(qw(0 1kB 16kB 32MB)) . "';" },
	sub {
		pick('REINDEX TABLE t;', 'TRUNCATE t;', ('SAVEPOINT s;', 'ROLLBACK TO s;') x 4);
	});

# psql rolls a failed statement back to a savepoint of its own.
sub transaction
{
	my $body = join "\n", map { pick(@statements)->() } 0 .. rand 6;

	return pick(
		pick(@statements[ 0 .. 3 ])->(),
		map { "BEGIN; SAVEPOINT s;\n$body\n$_" } 'COMMIT;',
		'COMMIT;', 'ROLLBACK;', "PREPARE TRANSACTION 'p'; COMMIT PREPARED 'p';");
}

# Each round is a new session, so its first statement loads the library.
my $batched = 0;
foreach my $round (1 .. $rounds)
{
	my $script = join "\n", '\set ON_ERROR_ROLLBACK on', (map { transaction() } 1 .. 4),
	  "SELECT counter('batch_entries');";
	my (undef, $entries, $errors) = $node->psql('postgres', $script, on_error_stop => 0);

	$batched += $entries;
	is_deeply([ grep { !/division by zero/ } split /\n/, $errors ],
		[], "round $round of seed $seed has only the planted errors");

	if ($round % 8 == 0)
	{
		$node->stop('immediate');
		$node->start;
	}

	# Once dead entries are gone, the counts of entries must agree as well.
	my $vacuum = $round % 2 == 0 ? 'VACUUM (INDEX_CLEANUP ON, FREEZE) t;' : '';
	my ($rows, @counts) = split /\|/, $node->safe_psql('postgres', "$vacuum TABLE audit");
	splice @counts, 2 unless $vacuum;
	is_deeply(\@counts, [ ($rows) x @counts ], "the indexes have its $rows rows");
}
cmp_ok($batched, '>', 100 * $rounds, 'entries were batched');

done_testing();
