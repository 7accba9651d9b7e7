# What a role may do with another's table lends it none of that role's rights, and
# lends that role none of its own.  Nor can a command be turned on a second table.

use strict;
use warnings FATAL => 'all';

use Holding;
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = PostgreSQL::Test::Cluster->new('main');
$node->init;
$node->append_conf('postgresql.conf', "jit = off\nclient_min_messages = warning");
$node->start;

# Run statements in a new session of a role, and return all that they print.
sub run
{
	my ($role, $sql) = @_;
	my (undef, $output, $messages) = $node->psql(
		'postgres',
		"\\set VERBOSITY terse\nSET SESSION AUTHORIZATION $role; $sql",
		on_error_stop => 0);

	return join "\n", grep { length } $messages =~ s/^psql:\S+ //gmr, $output;
}

$node->safe_psql(
	'postgres', q{
	CREATE EXTENSION fasthash;
	CREATE EXTENSION citext;
	CREATE FUNCTION folded(text) RETURNS text LANGUAGE sql IMMUTABLE AS 'SELECT lower($1)';
	CREATE ROLE keeper;
	CREATE ROLE deputy IN ROLE keeper;
	CREATE ROLE reader;
	CREATE ROLE monitor IN ROLE pg_stat_scan_tables;
	GRANT CREATE ON SCHEMA public TO keeper;
	CREATE SCHEMA mine AUTHORIZATION reader;
	GRANT USAGE ON SCHEMA mine TO PUBLIC;

	SET ROLE keeper;
	CREATE FUNCTION loud(text) RETURNS boolean LANGUAGE plpgsql IMMUTABLE
	AS $$BEGIN RAISE WARNING 'ran as %', current_user; RETURN true; END$$;
	CREATE DOMAIN checked AS text CHECK (loud(VALUE));
	CREATE OPERATOR !! (RIGHTARG = text, FUNCTION = loud);
	CREATE TABLE t (k text, e citext);
	INSERT INTO t VALUES ('Key', 'Key');
	GRANT SELECT ON t TO reader;

	SET ROLE reader;
	CREATE FUNCTION mine.lower(text) RETURNS text LANGUAGE plpgsql IMMUTABLE
	AS $$BEGIN RAISE WARNING 'ran as %', current_user; RETURN pg_catalog.lower($1); END$$});

# Planning leaves the index's expression in the session, with the reader's function inlined.
my $plan = "SET search_path = mine, pg_catalog, public; SELECT FROM t WHERE k = '';";
my $refused = 'ERROR:  permission denied to check the rows of index "i"';

foreach my $method (qw(fasthash fastbtree))
{
	my $create = "DROP INDEX IF EXISTS i; CREATE UNIQUE INDEX i ON t USING $method";
	my $verify = "SELECT ${method}_verify";

	run('keeper', "$create (folded(k))");
	is(run('reader', "$plan $verify('i', $_)"),
		$refused, "$method: a reader's function does not run as the owner, with ($_)")
	  foreach 'true', 'false, true';

	foreach my $definition (
		'(k) WHERE loud(k)',
		"(k) WHERE loud('')",
		'((!! k))',
		'((k::checked))',
		"((upper(k) || loud(k)::text))")
	{
		run('keeper', "$create $definition");
		is(run('monitor', "$verify('i'); $verify('i', true)"),
			$refused, "$method: a monitor checks only the pages of $definition");
		like(
			run('deputy', "$verify('i', true, true)"),
			qr/\A(WARNING:  ran as keeper\n?)+\z/,
			'and a member of the owner its rows, as the owner');
	}

	run('keeper',
		"$create (lower(k), e) WHERE e <> '' AND coalesce(k, '') IN ('Key', e::text)");
	is(run('monitor', 'SELECT verdict FROM fasthash_verify_all(true, true)'),
		'ok', "$method: functions in C need no owner");
}

# What is constant today can be folded away, and come back.
is( run('keeper', q{
		DROP INDEX i;
		CREATE INDEX i ON t USING fasthash (k) WHERE CASE WHEN false THEN query_to_xml('', true, true, '') IS NULL END}
	  )
	  . run('monitor', "SELECT fasthash_verify('i', true)"),
	$refused,
	'unless they are not immutable');

$node->safe_psql(
	'postgres', q{
	DROP INDEX i;
	CREATE FUNCTION in_c(text) RETURNS text LANGUAGE internal IMMUTABLE STRICT AS 'lower';
	ALTER FUNCTION in_c OWNER TO keeper;
	CREATE INDEX i ON t USING fasthash (in_c(k))});
is(run('monitor', "SELECT fasthash_verify('i', true)"),
	$refused, 'or an ordinary role can replace them');

# A support function is a superuser's, but the caller's session can shape it too.
$node->safe_psql(
	'postgres', q{
	DROP INDEX i;
	CREATE FUNCTION loud_hash(text) RETURNS int LANGUAGE sql IMMUTABLE RETURN loud($1)::int;
	CREATE OPERATOR CLASS loud_ops FOR TYPE text USING fasthash AS OPERATOR 3 =, FUNCTION 1 loud_hash(text);
	CREATE INDEX i ON t USING fasthash (k loud_ops)});
is( run('reader', "SELECT fasthash_verify('i', true)"),
	'WARNING:  ran as reader',
	'a reader verifies with its own rights');

# Whoever reads an array of a domain runs its check.
run('keeper', q{
	CREATE TABLE a AS SELECT md5(g::text) AS k, NULL::checked[] AS tags FROM generate_series(1, 100) g;
	CREATE INDEX a_plain ON a USING hash (k) WHERE k <> '';
	CREATE INDEX a_tagged ON a USING hash (k) WHERE tags IS DISTINCT FROM '{x}';
	ANALYZE a});
my $advised = q{
	SELECT string_agg(index::text, ' ' ORDER BY index) FROM fasthash_advice(0) WHERE statements <> '{}'};
is($node->safe_psql('postgres', $advised),
	'a_plain', "the advice gives a superuser no statement that runs the owner's code");
is(run('keeper', $advised), 'a_plain a_tagged', 'but gives it to the owner');

# A new column's default runs before the server looks at the column's foreign key.
run('keeper', q{
	CREATE TABLE p (k date, other date);
	CREATE UNIQUE INDEX p_fasthash ON p USING fasthash (k);
	CREATE UNIQUE INDEX ON p (k);
	GRANT REFERENCES (other) ON p TO reader});
run('reader', q{
	CREATE TABLE mine.c ();
	CREATE FUNCTION mine.look() RETURNS timestamp LANGUAGE plpgsql STABLE AS $$
	BEGIN
		RAISE WARNING 'locked: %',
			EXISTS (SELECT FROM pg_locks WHERE relation = 'p'::regclass AND pid = pg_backend_pid());
		RETURN NULL;
	END $$});
my $refer = 'ALTER TABLE mine.c ADD x timestamp DEFAULT mine.look() REFERENCES p (k)';
is( run('reader', $refer),
	"WARNING:  locked: f\nERROR:  permission denied for table p",
	'a foreign key without the privilege leaves the table alone');
run('keeper', 'GRANT REFERENCES (k) ON p TO reader');
unlike(run('reader', $refer), qr/ERROR/, 'the privilege on its columns is enough');

# TRUNCATE builds a table's indexes again, and needs no owner.
is( run('reader', "SELECT FROM fasthash_activity(); SET fasthash.debug_$_ = 8"),
	qq{ERROR:  permission denied to set parameter "fasthash.debug_$_"},
	"debug_$_ cannot shape another role's index"
) foreach qw(seed buffer_pages group_shift);

# Run a command on first.r, during which that name comes to mean another table,
# and commit.  Return the errors.
sub with_name_taken
{
	my ($setup, $command) = @_;
	my $rival = $node->background_psql('postgres');

	$node->safe_psql(
		'postgres', qq{
		DROP SCHEMA IF EXISTS first, second, gone CASCADE;
		CREATE SCHEMA first CREATE TABLE r (k text NOT NULL);
		CREATE SCHEMA second CREATE TABLE r (k int NOT NULL);
		$setup});
	$rival->query_safe('BEGIN; ALTER INDEX first.r_k SET (fillfactor = 70)');

	my $offset = -s $node->logfile;
	my $session = start_session($node, "BEGIN; $command; COMMIT");
	wait_for_event($session, "wait_event_type = 'Lock'");
	$rival->query_safe(
		'ALTER SCHEMA first RENAME TO gone; ALTER SCHEMA second RENAME TO first; COMMIT');
	wait_for_event($session, "state = 'idle'");
	$_->quit foreach $rival, $session->{psql};

	return join "\n", slurp_file($node->logfile, $offset) =~ /ERROR: +(.*)/g;
}

if ($node->pg_version >= 18)
{
	is( with_name_taken(
			'CREATE UNIQUE INDEX r_k ON first.r USING fasthash (k)',
			'ALTER TABLE first.r ADD UNIQUE USING INDEX r_k DEFERRABLE'),
		'index "r_k" does not belong to table "r"',
		"no constraint gets another table's index");
	is( with_name_taken(
			'ALTER TABLE first.r ADD CONSTRAINT r_k PRIMARY KEY (k) WITH (method = fasthash)',
			'ALTER TABLE first.r ALTER k TYPE varchar'),
		'ALTER TABLE did not rebuild the index of constraint "r_k"',
		'no constraint is left half prepared for a new type');
}

done_testing();
