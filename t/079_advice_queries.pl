# fasthash_advice() keeps a btree whose order any statement or definition may need,
# however rarely, and switches one that is only searched by equality.

use strict;
use warnings FATAL => 'all';

use IPC::Run;
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = PostgreSQL::Test::Cluster->new('main');
$node->init;
$node->append_conf('postgresql.conf',
	"jit = off\nautovacuum = off\nshared_preload_libraries = pg_stat_statements");
$node->start;
$node->safe_psql(
	'postgres', q{
	CREATE EXTENSION fasthash;
	CREATE EXTENSION pg_stat_statements;
	CREATE TABLE other (k text, ref text)});

my ($sort, $range, $extreme) = (qr/may sort/, qr/more than equality/, qr/min or max/);
my $switch = qr/^fasthash/;

# In each case, @ stands for a table of its own with a unique index on k.  The
# statements are run without that index, so that only their text tells of them.
my @cases = (
	[ 'SELECT * FROM @ ORDER BY k LIMIT 1', $sort ],
	[
		'select * from public.@ x order /* from */ by -- select' . "\n n, X.K desc",
		$sort
	],
	[ 'SELECT n, k FROM @ ORDER BY 2 LIMIT 1', $sort ],
	[ 'SELECT * FROM @ ORDER BY 1 LIMIT 1', $sort ],
	[ 'SELECT k AS a FROM @ ORDER BY a LIMIT 1', $sort ],
	[ 'SELECT * FROM (SELECT k a FROM @) other ORDER BY other.a', $sort ],
	[ 'WITH other AS (TABLE @) SELECT (SELECT k FROM other ORDER BY k LIMIT 1)', $sort ],
	[ 'SELECT DISTINCT k FROM @', $sort ],
	[ 'SELECT k FROM @ GROUP BY k', $sort ],
	[ 'SELECT rank() OVER (PARTITION BY k) FROM @', $sort ],
	[ 'SELECT FROM @ a JOIN other b ON a.k = b.ref ORDER BY b.ref LIMIT 1', $sort ],
	[ 'SELECT FROM @ JOIN other b USING (k) ORDER BY b.k LIMIT 1', $sort ],
	[ 'SELECT max(k) FROM @', $extreme ],
	[ 'SELECT FROM other WHERE ref = (SELECT pg_catalog.min(x."k") FROM @ x)', $extreme ],
	[ q{SELECT FROM @ WHERE k>'f' LIMIT 1}, $range ],
	[ q{SELECT FROM @ WHERE n = 1 AND 'f' <= @.k::text}, $range ],
	[ q{SELECT FROM @ WHERE (k, n) > ('f', 1)}, $range ],
	[
		q{SELECT FROM @ WHERE k BETWEEN 'a' AND 'b' AND now() > now() - interval '1 day'},
		$range
	],
	[ q{SELECT FROM @ WHERE k LIKE 'ab%'}, $range ],
	[ q{SELECT FROM @ WHERE starts_with(k, 'ab')}, $range ],
	[ q{SELECT FROM @ WHERE k OPERATOR(pg_catalog.<) 'a'}, $range ],
	[ q{DELETE FROM @ WHERE n IS DISTINCT FROM 1 AND k < ''}, $range ],
	[ 'SELECT FROM @ x(a, b) ORDER BY a', qr/renames columns/ ],
	[ 'WITH c(a) AS (SELECT k FROM @) SELECT min(a) FROM c', qr/renames columns/ ],

	# What views, functions and policies do is not in the text of a statement.
	[
		q{CREATE VIEW @_1(a) AS SELECT k FROM @; CREATE VIEW "@ 2" AS SELECT a AS "The Key" FROM @_1;
		  SELECT FROM "@ 2" ORDER BY "The Key" LIMIT 1}, qr/statement.*may sort/
	],
	[ 'CREATE VIEW @_v AS SELECT min(k) FROM @', qr/view public.*min or max/ ],
	[
		q{CREATE FUNCTION @_f() RETURNS SETOF @ LANGUAGE sql STABLE AS 'TABLE @';
		  SELECT FROM @_f() ORDER BY k LIMIT 1}, qr/statement.*may sort/
	],
	[
		'CREATE FUNCTION @_f() RETURNS text RETURN (SELECT max(k) FROM @)',
		qr/function.*min or max/
	],
	[
		q{CREATE FUNCTION @_f(a text) RETURNS void LANGUAGE plpgsql AS $$
		  BEGIN EXECUTE 'SELECT FROM @ WHERE n <> ''--'' ' || E'AND\nk > $1' USING a; END $$},
		qr/function.*more than equality/
	],
	[
		q{CREATE FUNCTION @_f(a text) RETURNS void LANGUAGE plpgsql AS $$
		  BEGIN EXECUTE format('SELECT FROM @ ORDER BY %I', a); END $$},
		qr/chosen when it runs/
	],
	[
		q{CREATE FUNCTION @_f() RETURNS TABLE (a text, b int) LANGUAGE sql STABLE AS 'TABLE @';
		  SELECT min(a) FROM @_f()}, qr/statement.*min or max/
	],
	[
		q{CREATE FUNCTION @_f() RETURNS SETOF text LANGUAGE sql STABLE AS 'SELECT k FROM @';
		  SELECT min(x) FROM @_f() x}, qr/statement.*min or max/
	],
	[
		q{CREATE FUNCTION @_f() RETURNS SETOF @ LANGUAGE sql STABLE AS 'TABLE @';
		  SELECT min(a) FROM @_f() x(a, b)}, qr/renames columns/
	],
	[ q{CREATE POLICY p ON @ USING (k > 'f')}, qr/policy.*more than equality/ ],
	[
		'CREATE TABLE @_p (k text); ALTER TABLE @ INHERIT @_p; SELECT min(k) FROM @_p',
		$extreme
	],
	[
		q{CREATE TABLE @_p (LIKE @) PARTITION BY LIST (n); ALTER TABLE @_p ATTACH PARTITION @ DEFAULT;
		  SELECT min(k) FROM @_p},
		$node->pg_version >= 18 ? $extreme : qr/Before PostgreSQL 18/
	],

	[
		q{INSERT INTO @ VALUES ('a') ON CONFLICT DO NOTHING},
		$node->pg_version >= 18 ? $switch : qr/ON CONFLICT without columns/
	],
	[
		q{ALTER TABLE @ ADD CONSTRAINT @_n UNIQUE (n);
		  INSERT INTO @ VALUES ('a') ON CONFLICT ON CONSTRAINT @_n DO NOTHING},
		$node->pg_version >= 18 ? $switch : qr/ON CONFLICT without columns/
	],
	[ q{SELECT FROM @ WHERE (n, n) IN ((1, 2), (3, 4), (5, 6)) AND k > 'f'}, $range ],

	# None of these needs the order.
	[
		q{CREATE UNIQUE INDEX ON @ (n); INSERT INTO @ VALUES ('a') ON CONFLICT (n) DO NOTHING},
		$switch
	],
	[
		q{CREATE FUNCTION @_f() RETURNS SETOF @ LANGUAGE sql STABLE AS 'TABLE @';
		  SELECT FROM @_f() x WHERE x.k = 'a' ORDER BY x.n}, $switch
	],
	[
		q{SELECT k, n FROM @ WHERE k = 'a' OR 'b' = k OR k IN ('c', 'd') OR k = ANY ('{e}') OR k IS NULL},
		$switch
	],
	[
		q{SELECT k FROM @ WHERE k OPERATOR(pg_catalog.=) 'a' AND n > 1 ORDER BY n},
		$switch
	],
	[ q{UPDATE @ SET k = k || 'x' WHERE k = '' RETURNING k}, $switch ],
	[
		'SELECT FROM @ a JOIN other b ON a.k = b.ref WHERE b.k > $$a$$ ORDER BY b.k',
		$switch
	],
	[ 'SELECT FROM @ WHERE k = (SELECT ref FROM other ORDER BY k LIMIT 1)', $switch ],
	[ 'SELECT n, count(*) FROM @ GROUP BY 1 /* ORDER BY k */', $switch ],
	[
		q{CREATE VIEW @_v AS SELECT * FROM @ WHERE k <> ''; SELECT FROM @_v WHERE k = 'a'},
		$switch
	],
	[
		q{CREATE FUNCTION @_f() RETURNS void LANGUAGE plpgsql AS $f$ )) @ ((k . /* $x$ "' E'\\$f$},
		$switch
	]);

my $script = 'SET check_function_bodies = off;';
foreach my $i (0 .. $#cases)
{
	$script .= qq{
		CREATE TABLE @ AS SELECT md5(g::text) AS k, g AS n FROM generate_series(1, 1000) g;
		SET pg_stat_statements.track_utility = off;
		$cases[$i][0];
		RESET pg_stat_statements.track_utility;
		CREATE UNIQUE INDEX \@_k ON @ (k);
		ANALYZE @;
		SELECT count((SELECT n FROM @ WHERE k = md5(g::text))) FROM generate_series(1, 1000) g;
		} =~ s/@/t$i/gr;
}
$node->safe_psql('postgres', "$script SELECT pg_stat_force_next_flush(); SELECT");

my %advice = map { split /\|/, $_, 2 } split /\n/,
  $node->safe_psql('postgres', 'SELECT index, choice, reason FROM fasthash_advice(0)');

foreach my $i (0 .. $#cases)
{
	my ($sql, $expected) = @{ $cases[$i] };

	like(
		$advice{"t${i}_k"},
		$expected eq $switch ? $switch : qr/^keep.*$expected/,
		$sql =~ s/\s+/ /gr);
}

like(
	$node->safe_psql(
		'postgres', q{
		CREATE TABLE pairs AS SELECT md5(g::text) AS a, g AS b FROM generate_series(1, 1000) g;
		SELECT FROM pairs WHERE a = '' LIMIT 1;
		CREATE UNIQUE INDEX pairs_key ON pairs (a, b);
		ANALYZE pairs;
		SELECT reason FROM fasthash_advice(0) WHERE index = 'pairs_key'::regclass}),
	qr/only some of its columns/,
	'a search by the first of two columns');

foreach my $case (
	[ 1, 'JOIN other u ON u.k = m.c WHERE m.a = $$x$$' ],
	[ 1, 'JOIN other u ON u.k = $$y$$ WHERE m.a = $$x$$' ],
	[ 1, 'JOIN other u ON lower(ref) = m.k WHERE m.a = $$x$$' ],
	[ 1, 'WHERE a = $$x$$ AND k IN (SELECT ref FROM other)' ],
	[ 0, 'JOIN other u ON u.k = m.c WHERE m.a = $$x$$ AND m.k IN ($$y$$, $$z$$)' ])
{
	my ($partly, $rest) = @$case;
	my $table = 'members' . unpack '%32C*', $rest;

	is( $node->safe_psql(
			'postgres', qq{
			CREATE TABLE $table AS SELECT md5(g::text) AS a, g::text AS k, '' AS c FROM generate_series(1, 1000) g;
			SELECT FROM $table m $rest LIMIT 1;
			CREATE UNIQUE INDEX ${table}_key ON $table (a, k);
			ANALYZE $table;
			SELECT (reason ~ 'only some of its columns')::int FROM fasthash_advice(0)
			WHERE index = '${table}_key'::regclass}),
		$partly,
		"both columns are given, or not: $rest");
}

like(
	$node->safe_psql(
		'postgres', q{
		CREATE TABLE jobs AS SELECT md5(g::text) AS id, 'pending' AS state FROM generate_series(1, 1000) g;
		CREATE UNIQUE INDEX jobs_pending ON jobs (id) WHERE state = 'pending';
		ANALYZE jobs;
		SELECT choice, unproven_statements <> '{}', reason, loses FROM fasthash_advice(0)
		WHERE index = 'jobs_pending'::regclass}),
	qr/^keep\|t\|.*predicate alone.*\|.*predicate alone/,
	'a partial btree may be scanned without a key');

my $nested = 'SELECT 1';
$nested = "\$q$_\$ $nested \$q$_\$" for 1 .. 1000;
like(
	$node->safe_psql(
		'postgres', qq{
		BEGIN;
		CREATE FUNCTION nested() RETURNS text LANGUAGE sql AS 'SELECT $nested';
		SELECT reason FROM fasthash_advice(0) WHERE index = 't$#{cases}_k'::regclass}),
	qr/cannot be read in full/,
	'strings that are nested too deeply may hide anything');
$node->safe_psql('postgres',
	"SELECT pg_stat_statements_reset(0, 0, queryid) FROM pg_stat_statements WHERE query ~ 'nested'"
);

$node->safe_psql('postgres', 'CREATE VIEW doomed AS SELECT id FROM jobs, other');
is( $node->safe_psql(
		'postgres', q{
		BEGIN;
		SELECT count(*) > 0 FROM fasthash_advice(0);
		SELECT count(*) FROM pg_locks WHERE relation IN ('doomed'::regclass, 'other'::regclass)}
	),
	"t\n0",
	'printing a view leaves no lock');

# The view goes while the advice waits to print it.
my ($input, $output) = ("BEGIN; DROP VIEW doomed; SELECT 'dropped';\n", '');
my $dropper = IPC::Run::start([ 'psql', '-XAtq', $node->connstr('postgres') ],
	'<', \$input, '&>', \$output,
	IPC::Run::timeout($PostgreSQL::Test::Utils::timeout_default));
$dropper->pump until $output =~ /dropped/;
like(
	(   $node->psql(
			'postgres', "SET lock_timeout = '10ms'; SELECT FROM fasthash_advice(0)"))[2],
	qr/lock timeout/,
	'a timeout still ends the call');
$input = q{
	DO $$ BEGIN
		WHILE NOT EXISTS (SELECT FROM pg_locks WHERE NOT granted) LOOP PERFORM pg_sleep(0.01); END LOOP;
	END $$;
	COMMIT;
};
$dropper->pump_nb while length $input;
like(
	$node->safe_psql(
		'postgres',
		"SELECT reason FROM fasthash_advice(0) WHERE index = 'jobs_pending'::regclass"),
	qr/predicate alone/,
	'a view that is dropped meanwhile is passed over');
$dropper->finish;

# Analyzing this statement would run the domain's check.
$node->safe_psql(
	'postgres', q{
	CREATE FUNCTION loud(text) RETURNS boolean IMMUTABLE LANGUAGE plpgsql AS $$
	BEGIN RAISE WARNING 'it ran'; RETURN true; END $$;
	CREATE DOMAIN checked AS text CHECK (loud(VALUE));
	SET client_min_messages = error;
	CREATE VIEW loud AS SELECT '{a}'::checked[], loud('a') FROM pairs;
	TABLE loud});
is(($node->psql('postgres', 'SELECT FROM fasthash_advice(0)'))[2],
	'', 'no code in a text is run');

done_testing();
