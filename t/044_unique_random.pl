# The same random loads, upserts and deletions give the same rows and the same
# errors with every kind of batching on as on plain btrees.  Then loaders race
# with each other and with single rows, and no key gets in twice.
#
# FASTHASH_TEST_SEED chooses another sequence, and FASTHASH_TEST_ROUNDS its length.

use strict;
use warnings FATAL => 'all';

use Faults;
use List::Util qw(shuffle);
use Test::More;

my $seed = $ENV{FASTHASH_TEST_SEED} // 1;
my $rounds = $ENV{FASTHASH_TEST_ROUNDS} // 4;
srand $seed;

my $node = new_primary(
	'main',
	'session_preload_libraries = fasthash',
	'client_min_messages = warning',
	'deadlock_timeout = 20ms',
	'jit = off');
my $batching = 'SET fasthash.batch_unique = on; SET fasthash.accelerate_btree = on;';
my @methods = qw(btree fastbtree fasthash);

$node->safe_psql('postgres', 'CREATE EXTENSION amcheck');

# Make a schema with a table whose unique index is of the given method.
sub create_table
{
	my ($schema, $method, $nulls) = @_;

	$node->safe_psql(
		'postgres', qq{
		DROP SCHEMA IF EXISTS $schema CASCADE;
		CREATE SCHEMA $schema;
		CREATE TABLE $schema.t (k numeric, v int);
		CREATE UNIQUE INDEX t_k ON $schema.t USING $method (k) $nulls;
		CREATE INDEX t_v ON $schema.t USING $method (v);
		CREATE FUNCTION $schema.meddle(key int) RETURNS boolean LANGUAGE plpgsql AS \$\$
		BEGIN
			DELETE FROM t WHERE k = key;
			RETURN 1 / (key % 2) = 1;
		EXCEPTION WHEN OTHERS THEN
			RETURN true;
		END \$\$});
	return;
}

sub check_indexes
{
	my ($schema, $method) = @_;
	my $function = $method eq 'btree' ? 'bt_index_parent_check' : "${method}_verify";

	return
	  "SELECT count($function(i, true)) FROM unnest('{$schema.t_k, $schema.t_v}'::regclass[]) i;";
}

sub pick
{
	my @choices = @_;
	return $choices[ rand @choices ];
}

my $highest = 0;

# Return fresh keys in some order.  Some places may instead have an older key, one
# of the same load, or a null; spelled so that an error tells which row failed.
sub keys_of_load
{
	my $count = pick(10, 40, 300, 1500);
	my @keys = map { ++$highest } 1 .. $count;

	@keys = shuffle @keys if rand() < 0.7;
	for my $strays (1 .. pick(0, 0, 1, 1, 3))
	{
		$keys[ rand $count ] =
		  pick(int(rand $highest) . '.0', ($highest - int rand $count) . '.00', 'NULL');
	}
	return @keys;
}

sub source
{
	my @keys = keys_of_load();
	my $meddling = pick('', '',
		'WHERE n <> ' . (1 + int rand @keys) . ' OR meddle(' . int(rand $highest) . ')');

	local $" = ',';
	return
	  "SELECT k, n % 50 FROM unnest('{@keys}'::numeric[]) WITH ORDINALITY s(k, n) $meddling";
}

my @statements = (
	sub { 'INSERT INTO t ' . source() . ';' },
	sub { 'INSERT INTO t ' . source() . ';' },
	sub { "COPY t (k) FROM STDIN (NULL 'NULL');\n" . join("\n", keys_of_load(), '\.') },
	sub { 'INSERT INTO t ' . source() . ' ON CONFLICT (k) DO NOTHING;' },
	sub { 'INSERT INTO t ' . source() . ' ON CONFLICT (k) DO UPDATE SET v = t.v + 1;' },

	# The space that this frees is reused out of order.
	sub {
		sprintf 'DELETE FROM t WHERE k %% 7 < %d OR k IS NULL; %s', rand 4,
		  pick('', 'VACUUM t;');
	},
	sub { "SET fasthash.batch_memory = '" . pick(qw(1kB 16kB 32MB 32MB)) . "';" });

for my $round (1 .. $rounds)
{
	my $nulls = $round % 2 ? '' : 'NULLS NOT DISTINCT';
	my $script = join "\n", '\set SHOW_CONTEXT never',
	  (map { pick(@statements)->() } 1 .. 30),
	  q{SELECT count(*), md5(string_agg(t::text, '' ORDER BY k, v)) FROM t;};

	create_table('model', 'btree', $nulls);
	my (undef, $rows, $errors) =
	  $node->psql('postgres', "SET search_path = model;\n$script", on_error_stop => 0);
	like($errors, qr/duplicate key/, "round $round of seed $seed has duplicates");

	for my $method (@methods)
	{
		create_table('ours', $method, $nulls);
		my (undef, $our_rows, $our_errors) = $node->psql(
			'postgres',
			"SET search_path = ours, public; $batching\n$script"
			  . check_indexes('ours', $method)
			  . "SELECT value > 1000 FROM fasthash_activity() WHERE counter = 'batch_entries'",
			on_error_stop => 0);

		is($our_rows, "$rows\n2\nt", "$method batches, and ends with the same rows");
		is($our_errors, $errors, 'and the same errors');
	}
}

for my $method (@methods)
{
	create_table('race', $method, '');
	$node->safe_psql(
		'postgres', q{
		CREATE SEQUENCE race.clock;
		CREATE FUNCTION race.try(statement text) RETURNS void LANGUAGE plpgsql AS $$
		BEGIN
			EXECUTE statement USING nextval('race.clock') / 3 * 1000;
		EXCEPTION WHEN unique_violation OR deadlock_detected THEN
		END $$});

	# Three statements in a row draw from one range, and mostly share one key.
	my $load =
	  'INSERT INTO race.t SELECT $1 + g * 3 + CASE g WHEN 70 THEN 0 ELSE :client_id / 10.0 END, g
		FROM generate_series(100, 1, -1) g';
	$load =~ s/\s+/ /g;
	local $ENV{PGOPTIONS} = '-c fasthash.batch_unique=on -c fasthash.accelerate_btree=on';
	$node->pgbench(
		'--no-vacuum --client=4 --transactions=60',
		0,
		[qr{processed: 240/240}],
		[qr/^$/],
		"loaders race on $method",
		{
			"044_${method}_load\@4" => "SELECT race.try('$load')",
			"044_${method}_upsert\@2" =>
			  "SELECT race.try('$load ON CONFLICT (k) DO NOTHING')",
			"044_${method}_row\@2" =>
			  q{SELECT race.try('INSERT INTO race.t VALUES ($1 + 210)')},
			"044_${method}_vacuum\@1" =>
			  'SET client_min_messages = error; VACUUM (SKIP_LOCKED, TRUNCATE OFF) race.t'
		});
	is( $node->safe_psql(
			'postgres',
			check_indexes('race', $method)
			  . 'SELECT count(*) > 3000, count(*) - count(DISTINCT k + 0) FROM race.t'),
		"2\nt|0",
		'no key is there twice');
}

done_testing();
