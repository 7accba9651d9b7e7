# An unprivileged owner of the database plants namesakes of all that our code
# names, in each schema that it could search.  A superuser then installs, updates
# and uses the extension, and none of the planted code runs.

use strict;
use warnings FATAL => 'all';

use File::Find;
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = PostgreSQL::Test::Cluster->new('main');
$node->init;
$node->append_conf('postgresql.conf', "jit = off\nclient_min_messages = warning");
$node->start;

my $superuser = $node->safe_psql('postgres', 'SELECT current_user');
my $alarm = qr/planted code ran/;

# The words of the scripts, and of the strings in the library.
my @texts = map { slurp_file($_) =~ s/--.*|\/\*(?s:.*?)\*\///gr } glob 'fasthash--*.sql*';
find(sub { push @texts, slurp_file($_) =~ /"((?:[^"\\\n]|\\.)*)"/g if /\.c$/ }, 'src');
my %words = map { lc $_ => 1 } map { /\b[a-z]\w+/gi } @texts;
my $words = '{' . join(',', map { qq{"$_"} } sort keys %words) . '}';
ok($words{fasthash_mirror_place} && $words{pg_opfamily}, 'the names to plant are found');

sub as_owner
{
	my ($database, $sql) = @_;

	return $node->safe_psql($database, "SET SESSION AUTHORIZATION owner; $sql");
}

sub plant
{
	my ($database, $schema) = @_;

	return as_owner($database,
		"\\set schema $schema\n\\set words '$words'\n"
		  . slurp_file('t/data/namesakes.sql'));
}

# Run statements with pg_catalog last on the search path, and return their messages.
sub as_superuser
{
	my ($database, $sql) = @_;

	return (
		$node->psql(
			$database, "SET search_path = \"\$user\", public, moved, pg_catalog; $sql")
	)[2];
}

# A call of each of the extension's functions that SQL can call.
my @calls = (
	(   map {
			(   "fasthash_int$_('1'::pg_catalog.int$_)",
				"fasthash_int${_}_extended('1'::pg_catalog.int$_, 1::bigint)")
		} 2,
		4,
		8),
	(   map {
			my $index = "'t_$_'::pg_catalog.regclass";
			(   "${_}_verify($index, true)",
				"${_}_verify($index, true, true)",
				"${_}_stats($index)")
		} qw(fasthash fastbtree)),
	"fasthash_buffer_stats('t_fasthash'::pg_catalog.regclass)",
	"fasthash_index_summary('t_fasthash'::pg_catalog.regclass::pg_catalog.oid)",
	'fasthash_activity()',
	"fasthash_batching('t'::pg_catalog.regclass)",
	'fasthash_suspect_indexes()',
	'fasthash_sync_opclasses(false)',
	'fasthash_verify_all(true, true)',
	'fasthash_advice(0::bigint, 1000000::bigint)',
	"fasthash_replace_index('t_fasthash'::pg_catalog.regclass, 't_other'::pg_catalog.regclass)"
);

# Before 17 this one only fails.
my @late_calls = ('fasthash_server_activity()');

my $key =
  $node->pg_version >= 18
  ? 'PRIMARY KEY (e) WITH (method = fasthash)'
  : 'PRIMARY KEY (e)';
my $commands = qq{
	CREATE UNIQUE INDEX t_fasthash ON t USING fasthash (e);
	CREATE UNIQUE INDEX t_other ON t USING fasthash (e) WITH (write_buffer = on);
	CREATE INDEX t_fastbtree ON t USING fastbtree (e citext_pattern_ops);
	CREATE TABLE u (e moved.citext, n integer, $key, EXCLUDE USING fasthash (n WITH OPERATOR(pg_catalog.=)));
	ALTER TABLE u ALTER n TYPE bigint;
	SET fasthash.accelerate_btree = on;
	SET fasthash.batch_unique = on;
	INSERT INTO u SELECT e, n FROM t;
	REINDEX TABLE u;
	VACUUM ANALYZE u;};

$node->safe_psql('postgres', 'CREATE ROLE owner');
foreach my $version (qw(1.0 1.1 1.2))
{
	my $database = "from_$version" =~ tr/./_/r;

	$node->safe_psql('postgres', "CREATE DATABASE $database OWNER owner");
	$node->safe_psql($database, "CREATE EXTENSION fasthash VERSION '$version'")
	  if $version ne '1.2';
	as_owner(
		$database, qq{
		CREATE EXTENSION citext;
		CREATE TABLE t AS SELECT md5(g::text)::citext AS e, md5(g::text) AS k, g AS n FROM generate_series(1, 2000) g;
		CREATE INDEX t_switched ON t USING hash (lower(k)) WHERE n > 0;
		ANALYZE t});
	plant($database, 'public');
	is(as_superuser($database, 'CREATE EXTENSION fasthash SCHEMA public'),
		'', 'the installation runs no namesake')
	  if $version eq '1.2';

	# The extension's schema gives its name to another, which has its very functions.
	as_owner($database, 'ALTER SCHEMA public RENAME TO moved; CREATE SCHEMA public');
	plant($database, 'public');

	if ($version eq '1.1')
	{
		like(
			as_superuser(
				$database,
				'BEGIN; CREATE INDEX ON t USING fasthash (n); SELECT FROM moved.fasthash_verify_all(true, true)'
			),
			$alarm,
			"the functions of 1.1 do run the namesakes");
		is( as_superuser(
				$database,
				'SET SESSION AUTHORIZATION owner; BEGIN; CREATE INDEX ON t USING fasthash (e); ROLLBACK'
			),
			'',
			'the library mirrors a class without them, even before the update');
	}
	is(as_superuser($database, 'ALTER EXTENSION fasthash UPDATE'),
		'', "the update from $version runs no namesake")
	  if $version ne '1.2';

	# A schema with the superuser's name is on the default search path too.
	as_owner($database, qq{CREATE SCHEMA "$superuser"});
	plant($database, $superuser) if $version eq '1.2';

	is(as_superuser($database, $commands),
		'', "from $version: no command runs a namesake");
	is( as_superuser(
			$database,
			join ';',
			(   map { "SELECT moved.$_" } @calls,
				$node->pg_version >= 17 ? @late_calls : ()),
			'SELECT * FROM moved.fasthash_indexes'),
		'',
		"from $version: no function runs a namesake");

	my $statements = $node->safe_psql(
		$database, q{
		SET search_path = '';
		SELECT unnest(statements) FROM moved.fasthash_advice(0) WHERE index = 'moved.t_switched'::regclass}
	);
	like(
		$statements,
		qr/moved\.fasthash_replace_index/,
		"from $version: the advice follows the schema");
	is(as_superuser($database, $statements =~ s/$/;/gmr),
		'', "from $version: its statements run no namesake");

	is( as_superuser(
			$database, q{
			CREATE SCHEMA last;
			ALTER EXTENSION citext SET SCHEMA last;
			ALTER EXTENSION fasthash SET SCHEMA last}),
		'',
		"from $version: nor does moving the extensions");
}

my %called = map { /(\w+)/ => 1 } @calls, @late_calls;
is( $node->safe_psql(
		'from_1_2', q{
		SET search_path = pg_catalog;
		SELECT DISTINCT proname FROM pg_proc
		WHERE probin = 'fasthash' AND prorettype NOT IN ('index_am_handler'::regtype, 'event_trigger'::regtype)
		ORDER BY 1}),
	join("\n", sort keys %called),
	'every function was called');

done_testing();
