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

plan skip_all => 'this server lacks citext'
  unless $node->safe_psql('postgres',
	"SELECT count(*) FROM pg_available_extensions WHERE name = 'citext'");
my $has_icu = $node->safe_psql('postgres',
	"SELECT count(*) FROM pg_collation WHERE collname = 'und-x-icu'");

$node->safe_psql('postgres', 'CREATE ROLE app; CREATE DATABASE old');
$node->safe_psql('postgres', 'CREATE EXTENSION fasthash');
$node->safe_psql('old', "CREATE EXTENSION fasthash VERSION '1.0'");
$node->safe_psql(
	$_, q{
	CREATE EXTENSION citext;
	CREATE DOMAIN email AS citext;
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
	like(
		run('old',
			$method,
			"$wrong CREATE TABLE copy (LIKE t INCLUDING INDEXES); " . $clash =~
			  s/ t / copy /r),
		qr/violates unique constraint "copy_k_idx"/,
		"$method: its copy has the right equality");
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

SKIP:
{
	skip 'this server has no ICU', 14 unless $has_icu;

	$node->safe_psql(
		$_, q{
		CREATE COLLATION ci (provider = icu, locale = '@colStrength=secondary', deterministic = false);
		CREATE TYPE named AS (n int, who name COLLATE ci)}) foreach qw(postgres old);

	# An index that 1.0 let ignore its collation cannot take a sound one's place.
	like(
		run('postgres', 'fasthash', q{
			CREATE COLLATION loose (provider = icu, locale = 'und-u-ks-level2');
			CREATE TABLE names (k name COLLATE loose);
			CREATE UNIQUE INDEX sound ON names (k);
			CREATE UNIQUE INDEX wrong ON names USING METHOD (k);
			UPDATE pg_collation SET collisdeterministic = false WHERE collname = 'loose';
			SELECT fasthash_replace_index('sound', 'wrong')}),
		qr/ERROR: [^\n]*"wrong".*nondeterministic/s,
		'a wrong index replaces no other');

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
}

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

# Core's hashes of arrays, rows and ranges must suit all that these contain.
$node->safe_psql(
	'postgres', q{
	CREATE DOMAIN span AS numrange;
	CREATE TYPE priced AS (n int, price money);
	CREATE TYPE prices AS RANGE (subtype = money);
	CREATE TYPE cased AS RANGE (subtype = text, subtype_opclass = text_pattern_ops);
	CREATE FUNCTION abs_cmp(int, int) RETURNS int IMMUTABLE RETURN btint4cmp(abs($1), abs($2));
	CREATE FUNCTION abs_eq(int, int) RETURNS bool IMMUTABLE RETURN abs($1) = abs($2);
	CREATE OPERATOR |=| (leftarg = int, rightarg = int, function = abs_eq);
	CREATE OPERATOR CLASS abs_ops FOR TYPE int USING btree AS OPERATOR 3 |=|, FUNCTION 1 abs_cmp(int, int);
	CREATE TYPE absrange AS RANGE (subtype = int, subtype_opclass = abs_ops)});
my %containers = (
	(   map { $_ => qr/ERROR: .*finds no hash function.*HINT: +Use fastbtree/s }
		  qw(money[] span[] priced priced[] prices prices_multirange)),
	(   map { $_ => qr/ERROR: .*absrange compares its bounds by another equality/s }
		  qw(absrange absmultirange absrange[])),
	(map { $_ => qr/\A\z/ } qw(span numrange[] nummultirange cased varchar[] email[])));
like(run('postgres', 'fasthash', "BEGIN; CREATE TABLE t (k $_); $unique"),
	$containers{$_}, "fasthash on $_")
  foreach sort keys %containers;

# A field more or less changes the hash of every row.
$node->safe_psql(
	'postgres', q{
	CREATE TYPE pair AS (a int, b int);
	CREATE DOMAIN pairs AS pair[];
	CREATE TABLE nest (n int, p pairs);
	CREATE FUNCTION twice(int) RETURNS pair IMMUTABLE RETURN ROW($1, $1)::pair});
my $add = 'ALTER TYPE pair ADD ATTRIBUTE c int';
foreach my $key (qw{(k) (ks) (deep) (twice(n))})
{
	$node->safe_psql(
		'postgres', qq{
		CREATE TABLE t (k pair, ks pairs, deep nest, n int);
		CREATE INDEX i ON t USING fasthash $key});
	like(
		run('postgres', '', $add),
		qr/ERROR: +cannot add a field to type pair because index "i"/,
		"no field is added under fasthash $key");
	$node->safe_psql('postgres', 'DROP TABLE t');
}
is( run('postgres', '', qq{
		BEGIN; CREATE TABLE t (k pair, ns int[]);
		CREATE INDEX ON t USING fasthash (ns); CREATE INDEX ON t USING fastbtree (k);
		CREATE INDEX ON nest USING fasthash (p);
		ALTER TABLE nest ADD more int; ALTER TABLE nest DROP more;
		DROP INDEX nest_p_idx; $add}),
	'',
	'other indexes, and the columns of an indexed table, are free');
like(
	run('postgres', 'fasthash', qq{
		BEGIN; CREATE TABLE t (k nest); $unique; INSERT INTO t VALUES ('(1,)');
		ALTER TABLE nest DROP p; REINDEX INDEX i; INSERT INTO t VALUES ('(1)')}),
	qr/violates unique/,
	'REINDEX mends an index whose type has lost a field');

# Each session is new, and so has not loaded the library.
$node->safe_psql(
	'postgres', q{
	CREATE DOMAIN second AS int;
	CREATE TYPE triple AS (a int, b second, c int);
	CREATE TABLE triples (k triple);
	CREATE UNIQUE INDEX triples_k ON triples USING fasthash (k);
	INSERT INTO triples VALUES ('(1,2,3)')});
my $drop = 'DROP DOMAIN second CASCADE';
like(
	run('postgres', '', $_),
	qr/ERROR: +cannot drop a field of type triple because index "triples_k"/,
	"refused: $_")
  foreach 'ALTER TYPE triple DROP ATTRIBUTE c', $drop,
  "BEGIN; REINDEX INDEX triples_k; $drop; COMMIT",
  "BEGIN; $drop; SAVEPOINT s; REINDEX INDEX triples_k; ROLLBACK TO s; COMMIT";
is( $node->safe_psql(
		'postgres', qq{
		SET enable_seqscan = off;
		BEGIN; SAVEPOINT s; $drop; ROLLBACK TO s; COMMIT;
		SELECT k FROM triples WHERE k = '(1,2,3)'::triple;
		BEGIN; $drop; REINDEX INDEX triples_k; COMMIT;
		SELECT k FROM triples WHERE k = '(1,3)'::triple;
		BEGIN; ALTER TYPE triple DROP ATTRIBUTE c; DROP TABLE triples; COMMIT}),
	"(1,2,3)\n(1,3)",
	'a drop commits if it is undone, or the index is rebuilt or gone');

is( run('postgres', 'fasthash', qq{
		BEGIN; CREATE TABLE audit (who name, tag text); GRANT ALL ON audit TO app;
		CREATE FUNCTION audit() RETURNS event_trigger LANGUAGE plpgsql
		AS 'BEGIN INSERT INTO audit VALUES (current_user, tg_tag); END';
		CREATE EVENT TRIGGER audit ON ddl_command_end EXECUTE FUNCTION audit();
		SET ROLE app; $citext; $unique; TABLE audit}),
	"app|CREATE TABLE\napp|CREATE INDEX",
	"a mirror runs no ordinary event trigger with its owner's rights");
is(run('postgres', '', 'ALTER TABLE IF EXISTS absent ALTER k TYPE varchar(0)'),
	'', 'a command that the server skips is not looked into');

done_testing();
