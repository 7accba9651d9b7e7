# The same random updates, merges and upserts give the same rows and the same errors
# when they are batched as on plain btrees, whatever the shape of the table.  Crashes
# then leave those rows, and sound indexes.
#
# FASTHASH_TEST_SEED chooses another sequence, and FASTHASH_TEST_ROUNDS its length.

use strict;
use warnings FATAL => 'all';

use Faults;
use List::Util qw(shuffle);
use Test::More;

my $seed = $ENV{FASTHASH_TEST_SEED} // 1;
my $rounds = $ENV{FASTHASH_TEST_ROUNDS} // 6;
srand $seed;

# Which row comes first decides which fails, so each statement follows its source.
my $node = new_primary(
	'main',
	'session_preload_libraries = fasthash',
	'client_min_messages = warning',
	"fasthash.debug_seed = $seed",
	'enable_hashjoin = off',
	'enable_mergejoin = off',
	'enable_seqscan = off',
	'enable_material = off',
	'jit = off');
my @methods = qw(btree fastbtree fasthash);
my $first_rows = 600;

$node->safe_psql(
	'postgres', q{
	CREATE EXTENSION amcheck;

	-- Change what the statement does not assign to, if it has a wish.
	CREATE FUNCTION obey() RETURNS trigger LANGUAGE plpgsql AS $$
	BEGIN
		CASE WHEN NEW.wish = 0 THEN NEW.live := NOT NEW.live;
			 WHEN NEW.wish < 0 THEN NEW.part := 1;
			 ELSE NEW.k := coalesce(NEW.wish, NEW.k);
		END CASE;
		NEW.wish := NULL;
		RETURN NEW;
	END $$;

	-- Force a flush in a subtransaction, which may then abort.
	CREATE FUNCTION meddle(key int) RETURNS int LANGUAGE plpgsql AS $$
	BEGIN
		UPDATE t SET v = v + 1 WHERE id BETWEEN -40 AND -1;
		RETURN 1 / (key % 2);
	EXCEPTION WHEN OTHERS THEN
		RETURN 0;
	END $$;

	-- As an index expression, force one between a row's update and its entries.
	CREATE FUNCTION peek(v int) RETURNS int LANGUAGE plpgsql IMMUTABLE AS
		'BEGIN IF v < 0 THEN PERFORM FROM pg_am; END IF; RETURN v; END';

	-- Verify the indexes of t, and sum up its rows.
	CREATE FUNCTION audit() RETURNS text LANGUAGE plpgsql AS $$
	DECLARE
		i record;
	BEGIN
		FOR i IN SELECT c.oid, amname FROM pg_class c JOIN pg_am a ON a.oid = relam
				 WHERE relnamespace = current_schema::regnamespace AND relkind = 'i' AND amname <> 'hash'
		LOOP
			EXECUTE format('SELECT %s($1, true)', CASE i.amname WHEN 'btree' THEN 'bt_index_parent_check'
												  ELSE i.amname || '_verify' END) USING i.oid;
		END LOOP;
		RETURN (SELECT count(*) || ' ' || md5(string_agg(t::text, '' ORDER BY t::text)) FROM t);
	END $$});

sub pick
{
	my @choices = @_;
	return $choices[ rand @choices ];
}

# The first rounds have these shapes, and any others random ones.
my @keys =
  ('(k)', '(k) WHERE live', '((k + 0))', '(generated)', '(k) NULLS NOT DISTINCT');
my @shapes = (
	{ key => $keys[0] },
	{ key => $keys[1], trigger => 1 },
	{ key => $keys[2], deferrable => 1 },
	{ key => $keys[3], partitioned => 1 },
	{ key => $keys[4], trigger => 1 },
	{ key => $keys[0], trigger => 1, partitioned => 1 });

sub random_shape
{
	return {
		key => pick($keys[0], @keys),
		trigger => rand() < 0.5,
		partitioned => rand() < 0.3,
		deferrable => rand() < 0.15
	};
}

# Return SQL that makes a schema with a table t, and enters it.
sub create_table
{
	my ($schema, $method, $shape) = @_;
	my @leaves = $shape->{partitioned} ? qw(t_0 t_1) : 't';
	my $sql = qq{
		DROP SCHEMA IF EXISTS $schema CASCADE;
		CREATE SCHEMA $schema;
		SET search_path = $schema, public;
		CREATE TABLE t (id int, k int, part int DEFAULT 0, v int DEFAULT 0, live boolean DEFAULT true, d int, wish int,
						generated int GENERATED ALWAYS AS (k * 2) STORED)};

	$sql .= $shape->{partitioned}
	  ? q{ PARTITION BY LIST (part);
		CREATE TABLE t_0 PARTITION OF t FOR VALUES IN (0);
		CREATE TABLE t_1 PARTITION OF t FOR VALUES IN (1);
		CREATE UNIQUE INDEX t_id ON t (id, part);}
	  : "; CREATE UNIQUE INDEX t_id ON t USING $method (id);";
	for my $leaf (@leaves)
	{
		$sql .= qq{
			CREATE INDEX ON $leaf USING hash (peek(v)) WHERE v < 0;
			CREATE UNIQUE INDEX ${leaf}_k ON $leaf USING $method $shape->{key};
			CREATE INDEX ON $leaf USING $method ((k % 40));};
		$sql .= "ALTER TABLE $leaf ADD UNIQUE (d) DEFERRABLE;" if $shape->{deferrable};
	}
	$sql .=
	  "CREATE TRIGGER obey BEFORE UPDATE ON $leaves[0] FOR EACH ROW EXECUTE FUNCTION obey();"
	  if $shape->{trigger};

	return $sql . qq{
		INSERT INTO t (id, k, d, part, live)
		SELECT g, g, g, (g > 0 AND g % 3 = 0)::int * $#leaves, g % 10 <> 0 FROM generate_series(-40, $first_rows) g;
		ANALYZE t;\n};
}

# A row starts with its id as its key.  Numbers above this have not been used as either.
my $highest;

sub some_ids
{
	my $count = pick(10, 60, 200, 500);
	my @ids = (shuffle 1 .. $first_rows)[ 0 .. $count - 1 ];

	return rand() < 0.3 ? sort { $a <=> $b } @ids : @ids;
}

# Return a source s(id, x) of the given pairs.
sub source
{
	my @pairs = @_;

	return sprintf q{unnest('{%s}'::int[], '{%s}'::int[]) s(id, x)},
	  join(',', map { $_->[0] } @pairs), join(',', map { $_->[1] } @pairs);
}

# Return an UPDATE in which some rows get a fresh value, and perhaps a few one that may be taken.
sub update
{
	my ($assignment, $share, @strays) = @_;
	my @pairs = map { [ $_, rand() < $share ? ++$highest : 'NULL' ] } some_ids();

	$pairs[ rand @pairs ][1] = pick(@strays, pick(@pairs)->[0]) for 1 .. pick(0, 0, 1, 3);
	return
		"UPDATE t SET v = abs(v) + 1, $assignment FROM "
	  . source(@pairs)
	  . ' WHERE t.id = s.id';
}

# Return new and old rows.  One new row may take the key of an old one, whose x is then -1.
# With more duplicates than that, the error could name any of them.
sub mixed_source
{
	my @old = map { [ $_, 0 ] } some_ids();
	my @new = map { [ ++$highest, $highest ] } 1 .. pick(30, 200);

	if (rand() < 0.5)
	{
		my $holder = pick(@old);

		$new[ rand @new ][1] = $holder->[0];
		$holder->[1] = -1;
	}
	return source(rand() < 0.5 ? shuffle(@old, @new) : (@new, @old));
}

sub merge
{
	my $action = pick(
		('UPDATE SET v = s.x') x 3,
		'UPDATE SET wish = 100000 * nullif(-s.x, 0) + s.id',
		'UPDATE SET k = CASE s.x WHEN -1 THEN -100 - s.id ELSE k END',
		'DO NOTHING');
	my $deletion = pick('', '', '', 'WHEN MATCHED AND s.x = -1 THEN DELETE');

	return
	  sprintf "MERGE INTO t USING %s ON t.id = s.id $deletion WHEN MATCHED THEN $action "
	  . 'WHEN NOT MATCHED THEN INSERT (id, k) VALUES (s.id, s.x)', mixed_source();
}

sub upsert
{
	my ($shape) = @_;
	my $action = pick(('UPDATE SET v = excluded.v') x 3,
		'UPDATE SET wish = 100000 * nullif(-excluded.v, 0) + t.id', 'NOTHING');

	# Before 18, the server routes an upsert only to partitions whose unique indexes are btrees.
	my $table = $shape->{partitioned} && $node->pg_version < 18 ? 't_0' : 't';
	my $arbiter = $shape->{partitioned} ? 'id, part' : 'id';

	return
	  sprintf
	  "INSERT INTO $table AS t (id, k, v) SELECT id, CASE WHEN x > 0 THEN x ELSE 200000 + id END, x "
	  . "FROM %s ON CONFLICT ($arbiter) DO $action", mixed_source();
}

my @statements = (
	sub { 'UPDATE t SET v = abs(v) + 1' },
	sub {
		sprintf
		  'UPDATE t SET v = CASE id WHEN %d THEN meddle(%d) ELSE 1 END WHERE id > 0',
		  1 + rand $first_rows, rand 2;
	},
	sub { update('k = coalesce(x, k)', 0.5) },
	sub { update('d = coalesce(x, d)', 0.5) },
	sub { update('wish = x', pick(0, 0.02, 0.5), 0, -1) },
	sub { update('wish = x', 0, 0, -1) },
	sub { update('live = (x IS NULL) = live', 0.2) },
	sub { update('part = CASE WHEN x IS NULL THEN part ELSE 1 - part END', 0.3) },
	sub {
		sprintf
		  'WITH u AS (%s RETURNING t.id, k) INSERT INTO t (id, k) SELECT %d, k FROM u OFFSET 30 LIMIT 1',
		  update('d = d', 0), ++$highest;
	},
	\&merge,
	\&merge,
	\&upsert,
	\&upsert,
	sub { sprintf 'UPDATE t SET k = NULL WHERE id = %d', 1 + rand $first_rows },
	sub { pick('VACUUM t', "DELETE FROM t WHERE id > $first_rows") },
	sub { "SET fasthash.batch_memory = '" . pick(qw(1kB 4kB 32MB 32MB)) . "'" },
	sub { 'SET fasthash.batch_unique = ' . pick(qw(on on on off)) });

# Return a statement, or a block of several in which psql rolls back those that fail.
sub transaction
{
	my ($shape) = @_;
	my @body = grep { !/^VACUUM/ } map { pick(@statements)->($shape) } 1 .. 3;

	return pick(@statements)->($shape) . ';' if rand() < 0.75;
	return join ";\n", 'BEGIN', @body, pick('COMMIT;', 'COMMIT;', 'ROLLBACK;');
}

my $rows;
my $duplicates = 0;
for my $round (1 .. $rounds)
{
	my $shape = $shapes[ $round - 1 ] // random_shape();

	$highest = $first_rows;
	my $script = join "\n", '\set SHOW_CONTEXT never', '\set ON_ERROR_ROLLBACK on',
	  'SET fasthash.batch_unique = on;', (map { transaction($shape) } 1 .. 24),
	  'SELECT audit();';
	my $run = sub {
		my ($schema, $method, $accelerate, $more) = @_;

		$node->safe_psql('postgres', create_table($schema, $method, $shape));
		my (undef, $output, $errors) = $node->psql(
			'postgres',
			"SET search_path = $schema, public; SET fasthash.accelerate_btree = $accelerate;\n$script$more",
			on_error_stop => 0);
		return ($output, $errors);
	};

	($rows, my $errors) = $run->('model', 'btree', 'off', '');
	$duplicates += () = $errors =~ /duplicate key/g;
	is_deeply([ grep { /ERROR/ && !/duplicate key/ } split /\n/, $errors ],
		[], "round $round of seed $seed has no error but duplicates");

	for my $method (@methods)
	{
		my ($our_rows, $our_errors) = $run->(
			$method, $method, 'on',
			"SELECT value > 1000 FROM fasthash_activity() WHERE counter = 'batch_entries'"
		);

		is($our_rows, "$rows\nt", "$method batches, and ends with the same rows");
		is($our_errors, $errors, 'and the same errors');
	}
}
cmp_ok($duplicates, '>', $rounds, "$duplicates statements have met a duplicate");

sub audit
{
	my ($when) = @_;

	is($node->safe_psql('postgres', "SET search_path = $_, public; SELECT audit()"),
		$rows, "$_ is the same after $when")
	  for @methods;
	return;
}

crash_and_recover($node);
audit('a crash');

# The update's entries are then partly written, and its rows dead.
my %points = (btree => 'btree-flush', fasthash => 'hash-flush');
for my $method (has_fault_points($node) ? sort keys %points : ())
{
	my $offset = -s $node->logfile;

	isnt(
		scalar $node->psql(
			'postgres',
			arm($points{$method}, 'crash', 2)
			  . "SET fasthash.accelerate_btree = on; SET fasthash.batch_unique = on;
				 UPDATE $method.t SET v = abs(v) + 1"),
		0,
		"$method crashes in a flush");
	wait_for_recovery($node, $offset);
	audit('that');
}

done_testing();
