# Random transactions do the same with entries that wait as on plain btrees.
#
# One database has indexes of all three kinds and the settings; the other has btrees,
# and never loads the library.  Every statement must give the same rows and the same
# SQLSTATE in both.  Only under batch_unique may a duplicate be reported later, and
# then what commits must still be the same.
#
# FASTHASH_TEST_SEED chooses another sequence, and FASTHASH_TEST_ROUNDS its length.

use strict;
use warnings FATAL => 'all';

use Test::More;
use Waiting;

my $seed = $ENV{FASTHASH_TEST_SEED} // 1;
my $rounds = $ENV{FASTHASH_TEST_ROUNDS} // 5;
srand $seed;

my $node =
  start_server('main', 'max_locks_per_transaction = 10', 'shared_buffers = 16MB');
my ($host, $port) = ($node->host, $node->port);

$node->safe_psql('postgres', 'CREATE DATABASE model; CREATE ROLE loader');
for my $database (qw(postgres model))
{
	my ($sorted, $hashed) =
	  $database eq 'model' ? qw(btree btree) : qw(fastbtree fasthash);

	$node->safe_psql(
		$database, qq{
		CREATE TABLE t (id int PRIMARY KEY, u int, v int, a int, b int, c int);
		CREATE UNIQUE INDEX ON t USING $sorted (u);
		CREATE UNIQUE INDEX ON t USING $hashed (v);
		CREATE TABLE parted (LIKE t, PRIMARY KEY (id)) PARTITION BY HASH (id);
		CREATE TABLE part_0 PARTITION OF parted FOR VALUES WITH (MODULUS 2, REMAINDER 0);
		CREATE TABLE part_1 PARTITION OF parted FOR VALUES WITH (MODULUS 2, REMAINDER 1);
		CREATE TABLE child (LIKE t, FOREIGN KEY (a) REFERENCES t ON DELETE CASCADE,
							FOREIGN KEY (b) REFERENCES t ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED);
		SELECT format('CREATE INDEX %s_a ON %1\$s (a)', name),
			   format('CREATE INDEX %s_b ON %1\$s USING $sorted (b)', name),
			   format('CREATE INDEX %s_c ON %1\$s USING $hashed (c)', name)
		FROM unnest('{t, parted, child}'::text[]) name \\gexec

		CREATE EXTENSION postgres_fdw;
		CREATE SERVER loopback FOREIGN DATA WRAPPER postgres_fdw
			OPTIONS (host '$host', port '$port', dbname '$database');
		CREATE USER MAPPING FOR CURRENT_USER SERVER loopback;
		CREATE TABLE remote_rows (k int);
		CREATE FOREIGN TABLE remote (k int) SERVER loopback OPTIONS (table_name 'remote_rows');
		} . q{
		-- Run a query in the midst of an INSERT, and catch any error that is not a duplicate.
		CREATE TABLE meddling (query text, result bigint);
		CREATE FUNCTION meddle() RETURNS trigger LANGUAGE plpgsql AS $$
		BEGIN
			EXECUTE new.query INTO new.result;
			RETURN new;
		EXCEPTION WHEN division_by_zero THEN
			RETURN new;
		END $$;
		CREATE TRIGGER meddle BEFORE INSERT ON meddling FOR EACH ROW EXECUTE FUNCTION meddle();

		CREATE VIEW digest AS
		SELECT count(*), sum(hashtext(r)) FROM (
			SELECT t::text FROM t UNION ALL SELECT 'p' || p FROM parted p UNION ALL
			SELECT 'c' || c FROM child c UNION ALL SELECT 'm' || m FROM meddling m UNION ALL
			SELECT 'r' || r FROM remote_rows r) s(r);
		GRANT ALL ON ALL TABLES IN SCHEMA public TO loader});
}

sub pick
{
	my @choices = @_;

	return $choices[ rand @choices ];
}

# The keys that the running transaction has given to table t.
my @recent;
my $ascending = 200_000;

sub recent
{
	return @recent ? pick(@recent) : 0;
}

sub row
{
	my ($table, $rises) = @_;
	my $key = $rises ? $ascending++ : next_key();

	return sprintf '(%d, 0, 0, %s, %s, %d)', $key,
	  (map { @recent && rand() < 0.1 ? recent() : 'NULL' } 1, 2), $key % 500
	  if $table eq 'child';
	push @recent, $key if $table eq 't';
	return sprintf '(%d, %d, %d, %d, %d, %d)', ($key) x 4, $key % 5000, $key % 500;
}

# Return some INSERTs, of one row or of many.
sub load
{
	my $table = pick(qw(t t t parted child));
	my ($statements, $rows) =
	  @{ pick([ 3, 1 ], [ 20, 1 ], [ 40, 1 ], [ 4, 12 ], [ 2, 60 ]) };
	my $rises = rand() < 0.1;

	return map { "EXECUTE put " . row('t', $rises) } 1 .. $statements
	  if $table eq 't' && $rows == 1 && rand() < 0.3;
	return map {
		"INSERT INTO $table VALUES " . join ', ', map { row($table, $rises) } 1 .. $rows
	} 1 .. $statements;
}

sub duplicate
{
	my @keys = map { next_key() } 1 .. 3;

	$keys[ rand 3 ] = recent();
	return sprintf 'INSERT INTO t VALUES (%d, %d, %d)', @keys;
}

sub lookup
{
	my $key = recent();

	return sprintf 'SELECT count(*) FROM %s WHERE %s', pick(qw(t t parted child)),
	  pick(
		(map { "$_ = $key" } qw(id u v a)),
		'b = ' . $key % 5000,
		'c = ' . $key % 500,
		"a >= $key");
}

sub meddle
{
	my $query = pick(
		\&lookup,
		sub { lookup() . ' HAVING 1 / (count(*) - count(*)) = 0' },
		sub {
			'INSERT INTO t VALUES '
			  . join(', ', map { row('t') } 1 .. pick(1, 30))
			  . ' RETURNING 1';
		},
		sub { 'DELETE FROM t WHERE id = ' . recent() . ' RETURNING 1' })->();

	return "INSERT INTO meddling VALUES ('$query') RETURNING result";
}

# Have another session invalidate an index, and take a new lock so as to hear of it.
sub invalidate
{
	my $index = pick(qw(t_pkey t_a t_b t_c child_a));

	return "\\! psql -Xq -h $host -p $port -d DATABASE -c 'SET lock_timeout = 1' "
	  . "-c 'ALTER INDEX $index SET (fillfactor = 90)' 2>/dev/null",
	  'SELECT count(*) FROM pg_am WHERE false';
}

my $cancel = 'SELECT pg_cancel_backend(pg_backend_pid()), pg_sleep(100)';

sub failure
{
	return pick(
		duplicate(), duplicate(), 'SELECT 1 / 0',
		'INSERT INTO child (id, a) VALUES (1, -1)',
		'INSERT INTO child (id, b) VALUES (1, -1)', $cancel);
}

my $force_parallel =
  $node->pg_version >= 16 ? 'debug_parallel_query' : 'force_parallel_mode';
my @interludes = (
	\&lookup,
	\&lookup,
	\&meddle,
	\&meddle,
	\&invalidate,
	sub { 'SELECT 1' },
	sub { pick(\&failure, \&duplicate)->() },
	sub {
		sprintf 'UPDATE t SET %1$s = %1$s + 1 WHERE c = %2$d', pick(qw(a b c)),
		  recent() % 500;
	},
	sub { sprintf 'DELETE FROM %s WHERE c = %d', pick(qw(parted child)), recent() % 500 },
	sub {
		sprintf
		  'INSERT INTO t (id) VALUES (%d) ON CONFLICT (id) DO UPDATE SET b = 1 RETURNING b',
		  recent();
	},
	sub { ('SAVEPOINT s', load(), pick('RELEASE s', 'ROLLBACK TO s')) },
	sub { ('SAVEPOINT s', failure(), 'ROLLBACK TO s', 'RELEASE s') },
	sub { ('SAVEPOINT s', load(), $cancel, 'ROLLBACK TO s', 'RELEASE s') },
	sub { ('DECLARE c CURSOR FOR ' . lookup(), load(), 'FETCH c', 'CLOSE c') },
	sub { ('SET LOCAL ROLE loader', load(), 'RESET ROLE') },
	sub {
		map { ("SELECT set_config('role', '$_', true) IS NULL", load()) } qw(loader none);
	},
	sub {
		sprintf "SELECT set_config('fasthash.%s', '%s', true) IS NULL",
		  @{
			pick(
				[qw(batch_memory 8kB)], [qw(batch_memory 0)],
				[qw(batch_scope statement)], [qw(batch_unique off)],
				[qw(accelerate_btree off)])
		  };
	},
	sub { ("SET LOCAL $force_parallel = on", load(), lookup()) },
	sub { 'INSERT INTO remote VALUES (' . next_key() . ')' },
	sub {
		pick(
			'REINDEX INDEX t_' . pick(qw(pkey a b c)),
			'TRUNCATE parted',
			'ANALYZE t',
			'CREATE INDEX extra ON t (b, a); DROP INDEX extra',
			'CLUSTER t USING t_a');
	});

sub transaction
{
	@recent = ();
	my @steps = (
		pick('BEGIN', 'BEGIN', 'BEGIN ISOLATION LEVEL REPEATABLE READ'),
		(map { (load(), pick(@interludes)->()) } 0 .. rand 4), load());

	# postgres_fdw cannot prepare.
	my @prepare =
	  grep({ /remote/ } @steps)
	  ? 'COMMIT'
	  : ("PREPARE TRANSACTION 'p'", "COMMIT PREPARED 'p'");

	# A COMMIT that fails begins no new transaction.
	push @steps, 'COMMIT AND CHAIN', "\\if :ERROR\nBEGIN;\n\\endif", load()
	  if rand() < 0.1;
	push @steps, @{ pick(['COMMIT'], ['COMMIT'], ['COMMIT'], \@prepare, ['ROLLBACK']) };

	return join '', (map { /^\\/ ? "$_\n" : "$_;\n\\echo :SQLSTATE\n" } @steps),
	  "\\echo digest\nTABLE digest;\n\\echo end\n";
}

# Run a script, and return what each of its transactions has printed.
sub run
{
	my ($database, $script) = @_;
	my (undef, $output, $messages) =
	  $node->psql($database, $script =~ s/DATABASE/$database/gr, on_error_stop => 0);

	is_deeply([ $messages =~ /(?:WARNING|FATAL|error): .*/g ],
		[], "$database: no warning");
	return split /^end$ \n?/mx, $output;
}

my ($entries, $flushes, $late) = (0, 0, 0);
for my $round (1 .. $rounds)
{
	my $unique = $round % 4 ? 'on' : 'off';
	my $script = join '', "SET enable_seqscan = off;\n",
	  "PREPARE put (int, int, int, int, int, int) AS INSERT INTO t VALUES (\$1, \$2, \$3, \$4, \$5, \$6);\n",
	  map { transaction() } 1 .. 6;
	my @model = run('model', $script);
	my @ours = run(
		'postgres', qq{
		LOAD 'fasthash';
		SET fasthash.accelerate_btree = on;
		SET fasthash.batch_scope = transaction;
		SET fasthash.batch_unique = $unique;
		$script
		CALL verify();
		\\echo :SQLSTATE
		TABLE counts;});

	my ($verdict, @counts) = pop(@ours) =~ /^(\w+)\n(\d+) entries, (\d+) flushes$/;
	is($verdict, '00000', "round $round of seed $seed leaves sound indexes");
	$entries += $counts[0];
	$flushes += $counts[1];

	for my $i (grep { $unique eq 'on' && $model[$_] =~ /^23505$/m } 0 .. $#model)
	{
		$late++ if $ours[$i] ne $model[$i];
		s/.*^digest$//ms for $ours[$i], $model[$i];
	}
	is_deeply(\@ours, \@model, 'and does as on plain btrees');

	$node->safe_psql($_, 'TRUNCATE t, parted, child')
	  for $round % 20 ? () : qw(postgres model);
}
note "$entries entries in $flushes flushes, and $late duplicates reported late";
cmp_ok($entries, '>', 1000 * $rounds, 'entries were batched');

done_testing();
