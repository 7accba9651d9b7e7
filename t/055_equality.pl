# Whatever command makes an index, it compares as a btree would, or the command
# fails and names the way out.  Each command runs in a new session, which has
# not loaded the library.

use strict;
use warnings FATAL => 'all';

use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = PostgreSQL::Test::Cluster->new('main');
$node->init(extra => [ '--encoding=UTF8', '--no-locale' ]);
$node->append_conf('postgresql.conf', "jit = off\nclient_min_messages = warning");
$node->start;

plan skip_all => 'this server lacks citext or ICU'
  unless $node->safe_psql(
	'postgres', q{
	SELECT count(*) FROM pg_available_extensions, pg_collation
	WHERE name = 'citext' AND collname = 'und-x-icu'});

$node->safe_psql('postgres', 'CREATE ROLE app; CREATE DATABASE old');
$node->safe_psql('postgres', 'CREATE EXTENSION fasthash');
$node->safe_psql('old', "CREATE EXTENSION fasthash VERSION '1.0'");
$node->safe_psql(
	$_, q{
	CREATE EXTENSION citext;
	CREATE DOMAIN email AS citext;
	CREATE COLLATION ci (provider = icu, locale = '@colStrength=secondary', deterministic = false);
	CREATE TYPE named AS (n int, who name COLLATE ci);
	GRANT CREATE ON SCHEMA public TO app;
	GRANT CREATE ON DATABASE postgres, old TO app;
}) foreach qw(postgres old);

# Run statements with METHOD replaced, and return all that they print.
sub run
{
	my ($database, $method, $sql) = @_;
	my (undef, $output, $messages) = $node->psql($database, $sql =~ s/METHOD/$method/gr);
	return $output . $messages;
}

my $clash = "INSERT INTO t (k) VALUES ('Bob'), ('bob')";
my $refused =
  qr/ERROR: +column 1 of index .* as type text.*HINT: +Run fasthash_sync_opclasses/s;
my $citext = 'CREATE TABLE t (k citext, n int DEFAULT 1)';
my $text = 'CREATE TABLE t (k text, n int DEFAULT 1)';
my $unique = 'CREATE UNIQUE INDEX i ON t USING METHOD (k)';
my $exclude = 'EXCLUDE USING METHOD (k WITH =)';
my $parent = 'CREATE TABLE p (k text, n int) PARTITION BY LIST (n)';

# What exists already, and the command that leaves t with a unique citext key.
my %commands = (
	'CREATE INDEX' => [ $citext, $unique ],
	'CONCURRENTLY' =>
	  [ $citext, 'CREATE UNIQUE INDEX CONCURRENTLY ON t USING METHOD (k)' ],
	'a domain' => [ 'CREATE TABLE t (k email)', $unique ],
	'an expression' => [ $text, 'CREATE UNIQUE INDEX ON t USING METHOD ((k::citext))' ],
	'ALTER COLUMN TYPE' => [ "$text; $unique", 'ALTER TABLE t ALTER k TYPE citext' ],
	'ALTER COLUMN TYPE of a parent' => [
		"$parent; CREATE TABLE t PARTITION OF p DEFAULT; $unique",
		'ALTER TABLE p ALTER k TYPE email'
	],
	'CREATE TABLE' => [ '', "CREATE TABLE t (k citext, $exclude)" ],
	'CREATE SCHEMA' =>
	  [ '', "CREATE SCHEMA app CREATE TABLE t (k public.citext) $unique" ],
	'ADD CONSTRAINT' => [ $citext, "ALTER TABLE t ADD $exclude" ],
	'ADD COLUMN' => [ 'CREATE TABLE t ()', "ALTER TABLE t ADD k citext, ADD $exclude" ],
	'a function' => [ $citext, "DO 'BEGIN $unique; END'" ]);

foreach my $method (qw(fasthash fastbtree))
{
	foreach my $name (sort keys %commands)
	{
		my ($setup, $command) = map { "SET ROLE app; $_;" } @{ $commands{$name} };

		foreach my $database (qw(postgres old))
		{
			run($database, $method, $setup) =~ /ERROR/ and die "cannot set up $name";
			my $outcome = run($database, $method, "$command $clash");

			if ($database eq 'old')
			{
				# The server itself refuses an exclusion constraint's operator.
				like(
					$outcome,
					$command =~ /EXCLUDE/ ? qr/ERROR: .* not a member/ : $refused,
					"$method, $name: refused at 1.0");
			}
			else
			{
				like(
					$outcome,
					qr/\A[^\n]*ERROR: .* violates (unique|exclusion) constraint/,
					"$method, $name: the class is there when needed");
			}
			$node->safe_psql(
				$database, qq{
				DROP OWNED BY app;
				GRANT CREATE ON SCHEMA public TO app;
				GRANT CREATE ON DATABASE postgres, old TO app;
				DROP OPERATOR FAMILY IF EXISTS citext_ops USING $method});
		}
	}

	like(
		run('old',
			$method,
			"BEGIN; $parent; ALTER TABLE p ADD c citext; CREATE INDEX ON p USING METHOD (c)"
		),
		$refused,
		"$method: a partitioned index is checked, though it is never built");

	is( run('postgres', $method, qq{
			BEGIN; $citext;
			CREATE UNIQUE INDEX i ON t USING METHOD (k text_ops);
			$clash; REINDEX INDEX i; TRUNCATE t;
			ALTER TABLE t ALTER k TYPE email;
			CREATE TABLE copy (LIKE t INCLUDING INDEXES);
			SELECT count(*) FROM pg_indexes WHERE indexdef LIKE '%(k text_ops)'}),
		2,
		"$method: a class that the user names is kept");

	# Make the index that 1.0 made, by hiding citext's classes for a moment.
	my $defaults = "WHERE opcname = 'citext_ops'";
	my $wrong = "BEGIN; $citext; UPDATE pg_opclass SET opcdefault = false $defaults;"
	  . "$unique; UPDATE pg_opclass SET opcdefault = true $defaults;";
	foreach my $database (qw(postgres old))
	{
		like(run($database, $method, "$wrong $_"),
			$refused, "$method, $database: $_ reports a wrong index")
		  foreach "SELECT METHOD_verify('i')", 'REINDEX TABLE t';
	}
	like(run('old', $method, "$wrong CREATE TABLE copy (LIKE t INCLUDING INDEXES)"),
		$refused, "$method: it is not copied");
	like(
		run('postgres',
			$method,
			"$wrong ALTER TABLE t SET UNLOGGED; SELECT index, key_column, type, certain FROM fasthash_suspect_indexes()"
		),
		qr/\Ai\|1\|citext\|t[^\n]*WARNING: +column 1 of index "i"/,
		"$method: it is listed, and a rewrite warns of it");
	like(
		run('postgres', $method,
			"$wrong SELECT FROM fasthash_sync_opclasses(); SELECT METHOD_verify('i')"),
		qr/WARNING: +column 1 of index public.i .*WARNING: +column 1 of index "i".*Unless that is intended/s,
		"$method: a sync warns of it, and does not hide it from the verify function");
}

# Under a nondeterministic collation a class finds every equal row, or is refused.
my %keys = (
	'k text_pattern_ops' => 'fastbtree',
	'(k::varchar) varchar_pattern_ops' => 'fastbtree',
	'(k::bpchar) bpchar_pattern_ops' => 'fastbtree',
	'(k::name) COLLATE ci' => 'fasthash',
	'(ARRAY[k::name]) COLLATE ci' => 'fasthash',
	'(ROW(1, k)::named)' => 'fasthash');
foreach my $key (sort keys %keys)
{
	foreach my $method (qw(fasthash fastbtree))
	{
		like(
			run('old',
				$method,
				"BEGIN; CREATE TABLE t (k text COLLATE ci); CREATE UNIQUE INDEX ON t USING METHOD ($key); $clash"
			),
			$method eq $keys{$key}
			? qr/ERROR: .*nondeterministic collation.*HINT/s
			: qr/violates unique/,
			"$method on $key");
	}
}
like(
	run('postgres', 'fastbtree', q{
		BEGIN;
		UPDATE pg_collation SET collisdeterministic = true WHERE collname = 'ci';
		CREATE TABLE t (k text COLLATE ci);
		CREATE INDEX i ON t USING fastbtree (k text_pattern_ops);
		UPDATE pg_collation SET collisdeterministic = false WHERE collname = 'ci';
		SELECT fastbtree_verify('i')}),
	qr/ERROR: .*nondeterministic collation/s,
	'an existing index that ignores its collation is reported');

like(
	run('postgres', 'fasthash', qq{
		BEGIN; $citext;
		UPDATE pg_opclass SET opcdefault = false WHERE opcname = 'citext_ops'
		AND opcmethod = (SELECT oid FROM pg_am WHERE amname = 'hash');
		$unique}),
	qr/ERROR: .*HINT: +The type has no hash function of its own/s,
	"a type with an order but no hash does not borrow text's");

is( run('postgres', 'fastbtree', qq{
		BEGIN; $citext;
		CREATE INDEX ON t USING METHOD (k citext_pattern_ops);
		DROP TABLE t; DROP DOMAIN email; DROP EXTENSION citext;
		SELECT count(*) FROM pg_opfamily WHERE opfname LIKE 'citext%'}),
	0,
	'a class that is named appears too, and leaves with its extension');

done_testing();
