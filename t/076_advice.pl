# fasthash_advice() tells apart the indexes of an application, its statements
# run, the indexes that they make have the sizes that it gave, and its other
# statements bring the schema back.

use strict;
use warnings FATAL => 'all';

use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = PostgreSQL::Test::Cluster->new('main');
$node->init;
$node->append_conf('postgresql.conf',
	"jit = off\nautovacuum = off\nshared_preload_libraries = pg_stat_statements");
$node->start;
$node->safe_psql('template1',
	'CREATE SCHEMA "Ext"; CREATE EXTENSION fasthash SCHEMA "Ext"; CREATE EXTENSION pg_stat_statements SCHEMA "Ext"'
);
$node->safe_psql('postgres', 'CREATE DATABASE shop; CREATE DATABASE keys');

# The advice's statements may not call an overload that somebody else has added.
$node->safe_psql(
	$_, q{
	SELECT format('CREATE FUNCTION "Ext".%I(%s) RETURNS void LANGUAGE plpgsql AS %L', proname,
	              replace(oidvectortypes(proargtypes), 'regclass', type), 'BEGIN RAISE ''overload''; END')
	FROM pg_proc, unnest('{oid,text}'::text[]) type
	WHERE proname = 'fasthash_replace_index' AND 'regclass'::regtype = ANY (proargtypes) \gexec
}) foreach qw(shop keys);

my $keys_can_switch = $node->pg_version >= 18;

sub schema_of
{
	my ($database) = @_;
	my ($dump) = run_command([ 'pg_dump', '--schema-only', $node->connstr($database) ]);

	return [ grep { !/^\\(un)?restrict/ } split /\n/, $dump ];
}

# Look up a thousand keys in each index that the application searches by equality.
sub look_up
{
	my ($database, @searches) = @_;

	return $node->safe_psql(
		$database,
		join ';',
		'SET enable_seqscan = off',
		(   map {
				"SELECT count((SELECT count(t.*) FROM $_)) FROM generate_series(1, 1000) g"
			} @searches),
		'SELECT pg_stat_force_next_flush(); SELECT');
}

# Follow the advice.  Each index must become a fasthash of about the size that was given.
sub follow
{
	my ($database, $arguments, $name) = @_;
	my $rows = $node->safe_psql(
		$database, qq{
		CREATE TEMP TABLE advice AS
		SELECT index::text, write_buffer, estimated_size, statements
		FROM "Ext".fasthash_advice($arguments) WHERE choice = 'fasthash';
		SELECT unnest(statements) FROM advice \\gexec
		SELECT a.index, estimated_size, sum(size), bool_and(
		           method = 'fasthash' AND valid AND write_buffer = ('write_buffer' = ANY (features)))
		FROM advice a JOIN "Ext".fasthash_indexes i
		  ON i.index = a.index::regclass OR pg_partition_root(i.index) = a.index::regclass
		GROUP BY 1, 2 ORDER BY 1});
	my @rows = grep { length } split /\n/, $rows;

	foreach (@rows)
	{
		my ($index, $estimate, $size, $switched) = split /\|/;

		note sprintf '%s: estimate / size = %.3f', $index, $estimate / $size;
		ok($switched eq 't' && abs($estimate / $size - 1) <= 0.15, "$name: $index")
		  or diag $_;
	}
	is( $node->safe_psql(
			$database, qq{
			SELECT count(*) FROM "Ext".fasthash_advice($arguments) WHERE choice <> 'keep' UNION ALL
			SELECT count(*) FROM "Ext".fasthash_verify_all(true) WHERE verdict <> 'ok'}),
		"0\n0",
		"$name: nothing is left to switch, and all is sound");
	return scalar @rows;
}

$node->safe_psql('shop', slurp_file('t/data/shop.sql'));
look_up(
	'shop',
	q{"Odd Schema"."it's" t WHERE "The Token" COLLATE "POSIX" = md5(g::text) AND state = 'open'},
	"events t WHERE subject = key('subject', g)",
	"orders t WHERE id = key('order', g)",
	'orders t WHERE shop = g',
	"orders t WHERE user_id = key('user', g)",
	'requests t WHERE (tenant, token) = (g % 50, md5(g::text))',
	"users t WHERE lower(email) = md5(g::text) || '\@example.com'",
	"users t WHERE id = key('user', g)",
	"users t WHERE g = 1 AND name > 'f'",
	"users t WHERE referrer = key('user', g)",
	"users t WHERE mentor = key('user', g)");

my $random = qr/^fasthash.*random order/;
my $key = $keys_can_switch ? $random : qr/^keep.*Before PostgreSQL 18/;
my $prefix = $keys_can_switch ? qr/^keep.*first columns/ : $key;
my %expected = (
	'"Odd Schema"."by token"' => qr/^fasthash.*work of hash/,
	events_pkey => $keys_can_switch ? qr/^keep.*arrive in order/ : $key,
	events_subject => $random,
	items_code => qr/^fasthash.*work of hash.*Nothing$/,
	items_pkey => $prefix,
	orders_history => qr/^keep.*first columns/,
	orders_number_key => $keys_can_switch
	? qr/^keep.*arrive in order.*accelerate_btree/
	: $key,
	orders_pkey => $key,
	orders_placed => qr/^keep.*by range/,
	orders_shop => $random,
	orders_user => qr/$random.*ORDER BY/,
	requests_token => qr/$random.*lack a column/,
	users_email => $random,
	users_name => qr/^keep.*scans read/,
	users_pkey => $key,
	users_prefix => qr/^keep.*operator class/,
	users_mentored => $random,
	users_referrer => $random,
	users_score => qr/^keep.*by range/);
my %advice = map { split /\|/, $_, 2 } split /\n/,
  $node->safe_psql('shop',
	'SELECT index, choice, reason, loses FROM "Ext".fasthash_advice(100000)');

is_deeply(
	[ sort keys %advice ],
	[ sort keys %expected ],
	'a row for each index, and none for a partition');
like($advice{$_}, $expected{$_}, "advice on $_") foreach sort keys %expected;
is($node->safe_psql('shop', 'SELECT count(*) FROM "Ext".fasthash_advice(10000000)'),
	0, 'small indexes are left out');

is( $node->safe_psql(
		'shop', q{
		CREATE ROLE stranger;
		GRANT USAGE ON SCHEMA "Ext" TO stranger;
		GRANT SELECT ON orders, users TO stranger;
		ALTER TABLE users ENABLE ROW LEVEL SECURITY;
		SET ROLE stranger;
		SELECT string_agg(index::text, ',' ORDER BY index::text) FROM "Ext".fasthash_advice(100000)
		WHERE reason !~ 'no statistics|operator class' AND index::text !~ 'key$'}),
	'orders_history,orders_placed,orders_shop,orders_user',
	'statistics that pg_stats hides from a role are not used for it');

my $schema = schema_of('shop');
my $undo = $node->safe_psql('shop',
	q{SELECT unnest(undo_statements) || ';' FROM "Ext".fasthash_advice(100000)});

is( follow('shop', 100000, 'application'),
	$keys_can_switch ? 11 : 9,
	'the application has its indexes switched');
ok( (grep { /USING fasthash/ } @{ schema_of('shop') })
	  && (grep { /FOREIGN KEY/ } @$schema),
	'which a dump shows');
$node->safe_psql('shop', "SET search_path = ''; $undo");

# The server prints varchar IN (...) in another way once it has read its own output.
my $undone = schema_of('shop');
s/ANY .*'new'.*'open'.*/ANY (new, open)/ for @$schema, @$undone;
is_deeply($undone, $schema, 'undoing gives the same dump as before');

# The kinds of keys in the benchmarks.  A hash index is switched whatever its keys.
my %kinds = (
	random_int8 => [ btree => 'hashint8extended(i, 0)' ],
	random_uuid => [ btree => 'md5(i::text)::uuid' ],
	url => [ btree => q{'https://www.example.com/items/' || md5(i::text)} ],
	ascending => [ hash => 'i' ],
	half_one_key => [ hash => 'CASE WHEN i % 2 = 0 THEN 0 ELSE i END' ],
	ten_keys => [ hash => 'i % 10' ],
	scattered_20 => [ hash => 'abs(hashint8(i)) % 3000' ],
	runs_of_20 => [ hash => 'i / 20' ],
	runs_of_200 => [ hash => 'i / 200' ],
	runs_of_500 => [ hash => 'i / 500' ]);
my $columns = join ', ', map { "$kinds{$_}[1] AS $_" } sort keys %kinds;

$node->safe_psql(
	'keys',
	join ';',
	"CREATE TABLE t AS SELECT $columns FROM generate_series(1, 60000::int8) i",
	(map { "CREATE INDEX $_ ON t USING $kinds{$_}[0] ($_)" } sort keys %kinds),
	'SET default_statistics_target = 200; ANALYZE t');
look_up('keys',
	map { "t WHERE $_ = (SELECT $kinds{$_}[1] FROM int8(g) i)" }
	grep { $kinds{$_}[0] eq 'btree' } keys %kinds);
is(follow('keys', '', 'benchmark'), scalar keys %kinds, 'each kind of key is switched');

# Of a large table's btrees, only the one on random keys changes, and it gets a buffer.
$node->safe_psql(
	'keys', q{
	CREATE TABLE large AS
	SELECT md5(i::text)::uuid AS random, i * 16 + (hashint8extended(i, 0) & 255) AS nearly_sorted,
	       (lpad(to_hex(1735689600000 + i / 4), 12, '0') || left(md5(i::text), 20))::uuid AS timed
	FROM generate_series(1, 300000::int8) i;
	CREATE UNIQUE INDEX large_random ON large (random);
	CREATE INDEX ON large (nearly_sorted);
	CREATE INDEX ON large (timed);
	ANALYZE large});
look_up('keys', 'large t WHERE random = md5(g::text)::uuid');
is(follow('keys', 'buffer_rows => 250000', 'large'),
	1, 'keys that are nearly in order stay');
is( $node->safe_psql(
		'keys', q{
		SELECT index, size <= 17 * 300000 FROM "Ext".fasthash_indexes WHERE 'write_buffer' = ANY (features)}
	),
	'large_random|t',
	'and the random ones take at most 17 bytes each, with a write buffer');

# Return the advice on hash indexes, which are switched unless something forbids it.
sub advice_on
{
	my ($setup, @tables) = @_;
	my $indexes = join '',
	  map { "CREATE INDEX ON $_ USING hash (k); ANALYZE $_;" } @tables;

	return $node->safe_psql(
		'postgres', qq{
		BEGIN; CREATE EXTENSION fasthash; CREATE EXTENSION citext; $setup; $indexes
		SELECT index, choice, reason FROM fasthash_advice(0) ORDER BY index::text});
}

like(
	advice_on(
		q{CREATE TABLE t AS SELECT 'a'::citext AS k;
		  CREATE TABLE u AS SELECT 'a'::text AS k;
		  UPDATE pg_operator SET oprcanhash = false WHERE oid = '=(citext,citext)'::regoperator},
		qw(t u)),
	qr/\At_k_idx\|keep\|.*not declared HASHES.*\nu_k_idx\|fasthash\|/,
	'an index stays if its equality is not declared HASHES');

# TimescaleDB is played by its list of hypertables.
like(
	advice_on(
		q{UPDATE pg_extension SET extname = 'timescaledb' WHERE extname = 'citext';
		  CREATE SCHEMA _timescaledb_catalog;
		  CREATE TABLE _timescaledb_catalog.hypertable AS SELECT 'public'::name AS schema_name, 'hyper'::name AS table_name;
		  ALTER EXTENSION timescaledb ADD TABLE _timescaledb_catalog.hypertable;
		  CREATE TABLE hyper AS SELECT 1 AS k; CREATE TABLE chunk AS TABLE hyper; CREATE TABLE plain AS TABLE hyper;
		  ALTER TABLE chunk INHERIT hyper},
		qw(chunk hyper plain)),
	qr/\A((chunk|hyper)_k_idx\|keep\|Extension "timescaledb" manages.*\n){2}plain_k_idx\|fasthash\|/,
	'and if another extension manages its table');

# Whatever is advised, the replacement accepts.
my $emails = q{
	CREATE DOMAIN email AS citext;
	CREATE TABLE t AS SELECT md5(g::text)::email AS k FROM generate_series(1, 100) g;
	CREATE INDEX on_column ON t (k text_ops);
	CREATE INDEX on_expression ON t ((k::citext) text_ops);
	CREATE INDEX in_view ON t USING hash (k);
	CREATE VIEW v AS SELECT 'in_view'::regclass};
my $on_emails = advice_on($emails, 't');

like(
	$on_emails,
	qr/^on_$_\|keep\|.*operator class/m,
	"an index stays if its $_ has the class of another type") for qw(column expression);
like(
	$on_emails,
	qr/^in_view\|keep\|.*needed by rule _RETURN on view public.v/m,
	'or if the replacement would be refused for a view');
like($on_emails, qr/^t_k_idx\|fasthash/m, 'but not for its domain alone');

# A restore can give a foreign key any unique index on its columns.
$node->safe_psql('postgres', 'CREATE DATABASE twins; CREATE DATABASE twins_copy');
$node->safe_psql(
	'twins', q{
	CREATE TABLE p AS SELECT md5(g::text)::uuid AS k FROM generate_series(1, 5000) g;
	CREATE UNIQUE INDEX z_first ON p (k);
	CREATE TABLE c (k uuid REFERENCES p (k));
	CREATE UNIQUE INDEX m_second ON p (k);
	ANALYZE p});
is( $node->safe_psql(
		'twins', q{
		SELECT reason ~ 'foreign key refers', unproven_statements <> '{}'
		FROM "Ext".fasthash_advice(0) WHERE index = 'm_second'::regclass}),
	$keys_can_switch ? 'f|t' : 't|f',
	'before 18, the twin of a referenced key stays');
$node->safe_psql('twins',
	'SELECT unnest(statements || unproven_statements) FROM "Ext".fasthash_advice(0) \gexec'
);
$node->safe_psql('twins_copy', 'DROP SCHEMA "Ext" CASCADE');
is($node->psql('twins_copy', join "\n", @{ schema_of('twins') }),
	0, 'and the dump restores');

# A better match for a built-in function, on the path of whoever runs the statements.
is( $node->safe_psql(
		'twins', q{
		CREATE TABLE tagged (k int, tags text[]) PARTITION BY LIST (k);
		CREATE TABLE tagged_all PARTITION OF tagged DEFAULT;
		INSERT INTO tagged SELECT g, '{a}' FROM generate_series(1, 100) g;
		CREATE INDEX tagged_k ON tagged USING hash (k) WHERE array_length(tags, 1) > 0;
		CREATE INDEX tagged_sum ON tagged USING hash ((k + array_length(tags, 1)));
		ANALYZE tagged;
		CREATE FUNCTION public.array_length(text[], int) RETURNS int IMMUTABLE
		LANGUAGE plpgsql AS 'BEGIN RAISE ''overload''; END';
		SET search_path = "Ext", public;
		CREATE TEMP TABLE saved AS SELECT * FROM fasthash_advice(0) WHERE index::text ~ '^tagged';
		SELECT unnest(statements) FROM saved \gexec
		SELECT count(*) FROM fasthash_indexes WHERE table_name = 'tagged_all'::regclass;
		SELECT unnest(undo_statements) FROM saved \gexec
		SELECT count(*) FROM fasthash_indexes WHERE table_name = 'tagged_all'::regclass;
		SHOW search_path}) =~ s/^\n+//gmr,
	qq{2\n0\n"Ext", public},
	'the statements call no overload, and leave the search path as it was');

is( $node->safe_psql(
		'twins', q{
		CREATE TABLE tree (k text) PARTITION BY LIST (k);
		CREATE TABLE leaf PARTITION OF tree DEFAULT;
		INSERT INTO tree SELECT md5(g::text) FROM generate_series(1, 100) g;
		CREATE INDEX ON leaf (k DESC);
		CREATE INDEX tree_k ON tree (k);
		ANALYZE tree;
		SELECT reason FROM "Ext".fasthash_advice(0) WHERE index = 'tree_k'::regclass}),
	'It is declared with an order.',
	'the order of a partition counts');

done_testing();
