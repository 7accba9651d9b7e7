# However a row type comes to change under a fasthash index, no scan misses a
# row and no duplicate gets in: either the change or the index is refused.

use strict;
use warnings FATAL => 'all';

use Faults;
use Holding;
use IndexFile;
use IO::Uncompress::Gunzip qw(gunzip $GunzipError);
use PostgreSQL::Test::Utils;
use Test::More;

# The frozen file has no checksums.
my $node = new_primary(
	'node',
	'ignore_checksum_failure = on',
	'client_min_messages = error',
	'enable_seqscan = off',
	'jit = off');
my $standby = new_standby($node, 'standby');

sub sql { return $node->safe_psql('postgres', shift) }

# Return all that statements print in a new session, going on after errors.
sub run
{
	my ($sql, $server) = @_;
	my (undef, $output, $messages) =
	  ($server // $node)->psql('postgres', $sql, on_error_stop => 0);

	return $output . $messages;
}

sub create_table
{
	sql(q{DROP TABLE IF EXISTS t;
		  DROP TYPE IF EXISTS nest, pair;
		  CREATE TYPE pair AS (x int, y int);
		  CREATE TYPE nest AS (pairs pair[]);
		  CREATE TABLE t (k nest, v varchar(10));
		  INSERT INTO t SELECT ROW(ARRAY[ROW(g, g)::pair])::nest, 'v' FROM generate_series(1, 100) g}
	);
	return;
}

my $index = 'CREATE UNIQUE INDEX i ON t USING fasthash (k, v)';
my $add = 'ALTER TYPE pair ADD ATTRIBUTE z int';
my $drop = 'ALTER TYPE pair DROP ATTRIBUTE y';
my $fifth = 'SELECT * FROM t WHERE (k).pairs[1].x = 5';
my $lookup = "SELECT count(*) FROM t WHERE k = (SELECT k FROM ($fifth) f) AND v = 'v'";
my $stale = qr/ERROR: +a row type in index "i" has changed.*HINT: +REINDEX/s;

sub index_is_right
{
	my ($name) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;

	return like(
		run("$lookup; INSERT INTO t $fifth; SELECT FROM fasthash_verify('i', true)"),
		qr/\A1[^\n]*ERROR: +duplicate key[^\n]*\nDETAIL:[^\n]*\z/,
		"$name: the index finds a row, and refuses its duplicate");
}

# Run $first in a transaction that commits once $second waits for it, and return
# the errors of $second.
sub race
{
	my ($first, $second) = @_;
	my $holder = $node->background_psql('postgres');

	# The second session has the types in its cache, and so does not lock them to read them.
	my $waiter = start_session($node, 'SELECT',
		'DO $$ BEGIN PERFORM hash_record(k) FROM t LIMIT 1; END $$;');

	$holder->query_safe("BEGIN; $first");
	$waiter->{psql}->query_until(qr/racing/, "\\echo racing\n$second;\n");
	wait_for_event($waiter, "wait_event = 'relation'");
	$holder->query_safe('COMMIT');
	$holder->quit;

	my ($error) = $waiter->{psql}->query('\echo :LAST_ERROR_MESSAGE');
	$waiter->{psql}->quit;
	return $error;
}

create_table();
like(race($index, $add), qr/cannot add a field/, 'a new field waits for a build');
index_is_right('build, then new field');

create_table();
like(race($index, $drop), qr/cannot drop a field/, 'so does a dropped field');
index_is_right('build, then dropped field');

create_table();
is(race($add, $index), '', 'a build waits for a new field');
index_is_right('new field, then build');

create_table();
like(
	race('ALTER TYPE pair ADD ATTRIBUTE z money', $index),
	qr/does not compare values as their type does/,
	'and the new field is examined');

# These give the old entries a new index, or a new file.
create_table();
sql($index);
my $widen = 'ALTER TABLE t ALTER v TYPE varchar(20)';
sql("SET allow_in_place_tablespaces = on; CREATE TABLESPACE elsewhere LOCATION ''");
foreach my $step ($widen, 'ALTER INDEX i SET TABLESPACE elsewhere')
{
	like(
		run("BEGIN; $drop; $step; COMMIT"),
		qr/ERROR: +cannot drop a field of type pair because index "i"/,
		"$step does not pass for a rebuild");
}
index_is_right('after the refusals');
is(run("BEGIN; $drop; REINDEX INDEX i; $widen; COMMIT"),
	'', 'a rebuilt file may be handed on');
index_is_right('after the rebuild');

create_table();
sql($index);
like(
	run(qq{BEGIN;
		   SET enable_hashjoin = off; SET enable_mergejoin = off; SET enable_material = off;
		   DECLARE c CURSOR FOR
		   SELECT (SELECT v FROM t WHERE k = o.k AND v = o.v) FROM t o;
		   FETCH c; $drop; FETCH c}),
	qr/\Av[^\n]*$stale/,
	'a scan that is under way notices a change');

# Without the event trigger, a new session changes the type unseen.
sub unseen
{
	my (@commands) = @_;

	sql('ALTER EVENT TRIGGER fasthash_command_start DISABLE');
	sql($_) foreach @commands;
	sql('ALTER EVENT TRIGGER fasthash_command_start ENABLE ALWAYS');
	return;
}

my %changes = (
	'a new field' => [$add],
	'a dropped field' => [$drop],
	'as many fields as before' => [ $drop, $add ],
	'a field of the outer type' => ['ALTER TYPE nest ADD ATTRIBUTE z int']);
foreach my $name (sort keys %changes)
{
	create_table();
	sql($index);
	my $session = $node->background_psql('postgres', on_error_stop => 0);
	$session->query_safe($lookup);
	unseen(@{ $changes{$name} });

	like(
		$session->query("INSERT INTO t $fifth;\n\\echo :LAST_ERROR_MESSAGE") . '',
		qr/a row type in index "i" has changed/,
		"$name: a session that has used the index refuses an insert");
	$session->quit;
	like(run($lookup), $stale, "$name: a new session refuses a scan");
}
like(run("SELECT fasthash_verify('i')"), $stale, 'the verify function reports it');
is( run('DELETE FROM t WHERE (k).pairs[1].x > 50; VACUUM t; SELECT index FROM fasthash_indexes'
	),
	'i',
	'VACUUM and monitoring go on');
catch_up($node, $standby);
like(run($lookup, $standby), $stale, 'a standby refuses the index too');

sql('REINDEX INDEX i');
index_is_right('after REINDEX');
catch_up($node, $standby);
is(run($lookup, $standby), 1, 'and so is the standby mended');
$standby->stop;

unseen($add =~ s/ z / w /r, 'ALTER TYPE pair DROP ATTRIBUTE w');
index_is_right('a field that came and went');

# From 16 on, the server lets a field change if the index does not name its row type.
my $has_icu = run("CREATE COLLATION probe (provider = icu, locale = 'und')") eq '';
my %retypings = (
	'the type of a field' =>
	  [ '(as_row(a))', 'ALTER TYPE result ALTER ATTRIBUTE a TYPE numeric' ],
	'the type of a column' => [ '((source.*))', 'ALTER TABLE source ALTER b TYPE bpchar' ]
);
$retypings{'a collation'} = [
	'((source.*))', q{
	CREATE COLLATION ci (provider = icu, locale = '@colStrength=secondary', deterministic = false);
	ALTER TABLE source ALTER b TYPE text COLLATE ci}
] if $has_icu;
foreach my $name (sort keys %retypings)
{
	my ($key, $change) = @{ $retypings{$name} };
	my $retyped = qq{
		BEGIN;
		CREATE TYPE result AS (a int);
		CREATE FUNCTION as_row(a int) RETURNS result IMMUTABLE LANGUAGE plpgsql AS 'DECLARE r public.result; BEGIN r.a := a; RETURN r; END';
		CREATE TABLE source AS SELECT 1 AS a, 'x ' AS b;
		CREATE UNIQUE INDEX retyped ON source USING fasthash ($key);
		$change;};

	if ($node->pg_version < 16)
	{
		like(
			run($retyped),
			qr/ERROR: +cannot alter .* because column/,
			"the server refuses to change $name");
		next;
	}
	like(
		run("$retyped INSERT INTO source TABLE source"),
		qr/\A[^\n]*a row type in index "retyped" has changed/,
		"$name is noticed");
	like(
		run("$retyped REINDEX TABLE source; INSERT INTO source TABLE source"),
		qr/\A[^\n]*duplicate key/,
		'and REINDEX mends it');
}

# Files: one as 1.1 wrote them, without a shape, and the frozen one.
sql(    slurp_file('t/data/row_shape/tables.sql')
	  . 'SET fasthash.debug_seed = 1; REINDEX TABLE shaped;'
	  . 'CREATE INDEX plain ON shaped USING fasthash (id, (ARRAY[id]))');
my %paths = map { $_ => $node->data_dir . '/' . sql("SELECT pg_relation_filepath('$_')") }
  qw(i plain shaped_key);
my $frozen_fits = pack('S', 1) eq pack('v', 1) && sql('SHOW block_size') == 8192;

SKIP:
{
	skip 'the files are little-endian, with 8 kB blocks', 5 unless $frozen_fits;

	$node->stop;
	is(IndexFile->load($paths{plain})->get(0, 'extras'),
		0, 'an index without row types records no shape');
	my $file = IndexFile->load($paths{i});
	$file->set(0, $_, 0) foreach qw(extras row_shape);
	$file->save;
	gunzip('t/data/row_shape/shaped_key.gz' => $paths{shaped_key}) or die $GunzipError;
	is(IndexFile->load($paths{shaped_key})->get(0, 'extras'),
		1, 'a shape is an extra, which older libraries ignore');
	$node->start;

	index_is_right('without a shape');
	like(
		run(q{SELECT FROM fasthash_verify('shaped_key', true);
			  INSERT INTO shaped SELECT * FROM shaped WHERE id = 7}),
		qr/\A[^\n]*ERROR: +duplicate key/,
		'the frozen file fits its types');
	unseen('ALTER TYPE inner_row ADD ATTRIBUTE c int');
	like(
		run("SELECT fasthash_verify('shaped_key')"),
		qr/a row type in index "shaped_key" has changed/,
		'and no others');
}

done_testing();
