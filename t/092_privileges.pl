# A grant is enough, a revoke holds, and nobody's code runs with the rights of
# the extension's owner.

use strict;
use warnings FATAL => 'all';

use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = PostgreSQL::Test::Cluster->new('main');
$node->init;
$node->append_conf('postgresql.conf', "jit = off\nclient_min_messages = warning");
$node->start;

# Run statements in a new session, and return all that they print.
sub run
{
	my ($database, $sql) = @_;
	my (undef, $output, $messages) = $node->psql($database, $sql);

	return $output . $messages;
}

$node->safe_psql('postgres', 'CREATE ROLE app; CREATE ROLE installer SUPERUSER');

# The privileges are set under 1.0, before the longer functions exist.
$node->safe_psql(
	'postgres', q{
	SET ROLE installer;
	CREATE EXTENSION fasthash VERSION '1.0';
	GRANT EXECUTE ON FUNCTION fasthash_sync_opclasses(boolean) TO app;
	REVOKE EXECUTE ON FUNCTION fasthash_verify(regclass, boolean), fastbtree_verify(regclass, boolean) FROM PUBLIC;
	ALTER EXTENSION fasthash UPDATE TO '1.1';
	ALTER EXTENSION fasthash UPDATE;
	RESET ROLE;
	CREATE EXTENSION citext;
	CREATE TABLE t (k int, e citext);
	CREATE INDEX fasthash ON t USING fasthash (k);
	CREATE INDEX fastbtree ON t USING fastbtree (k);
	ALTER TABLE t OWNER TO app;
	GRANT CREATE ON SCHEMA public TO app});

my $verdicts =
  q{SET ROLE app; SELECT string_agg(verdict, ' ') FROM fasthash_verify_all()};
is( run('postgres', $verdicts),
	'unchecked unchecked',
	'fasthash_verify_all() does not get round a REVOKE');
foreach my $method (qw(fasthash fastbtree))
{
	my $call = "SET ROLE app; SELECT ${method}_verify('$method', true, false)";

	like(
		run('postgres', "\\set VERBOSITY verbose\n$call"),
		qr/ERROR: +42501: permission denied for function ${method}_verify/,
		"$method: nor does the form with three arguments");
	is( run('postgres',
			"GRANT EXECUTE ON FUNCTION ${method}_verify(regclass, boolean) TO app; $call"
		),
		'',
		"$method: a grant on the shorter form lets it run");
}
is( run('postgres', qq{
		CREATE FUNCTION fasthash_verify(int) RETURNS int RETURN 0;
		REVOKE EXECUTE ON FUNCTION fasthash_verify(int) FROM PUBLIC;
		$verdicts}),
	'ok ok',
	"the privileges of somebody's overload do not count");

my $owners = q{
	SELECT DISTINCT opcowner::regrole FROM pg_opclass WHERE opcname ~ 'citext' AND opcmethod >= 16384};
is( run('postgres',
		"BEGIN; SET ROLE app; SELECT count(*) FROM fasthash_sync_opclasses(); $owners"),
	"6\ninstaller",
	"a grant is enough for a sync, whose mirrors are the extension's owner's");

is( run('postgres', q{
		BEGIN;
		CREATE TABLE audit (who name, tag text);
		GRANT ALL ON audit TO app;
		CREATE FUNCTION audit() RETURNS event_trigger LANGUAGE plpgsql
		AS 'BEGIN INSERT INTO public.audit VALUES (current_user, tg_tag); END';
		CREATE EVENT TRIGGER on_replica ON ddl_command_start EXECUTE FUNCTION audit();
		CREATE EVENT TRIGGER always ON ddl_command_end EXECUTE FUNCTION audit();
		ALTER EVENT TRIGGER on_replica ENABLE REPLICA;
		ALTER EVENT TRIGGER always ENABLE ALWAYS;
		SET ROLE app;
		CREATE INDEX ON t USING fasthash (e);
		TABLE audit}),
	'app|CREATE INDEX',
	'making a mirror fires no event trigger');

like(
	run('postgres', qq{
		ALTER ROLE installer NOSUPERUSER;
		SET ROLE app;
		CREATE UNIQUE INDEX ON t USING fasthash (e);
		INSERT INTO t (e) VALUES ('Bob'), ('bob')}),
	qr/\A[^\n]*violates unique constraint/,
	'a class is mirrored after the installer has lost its rights');
is( run('postgres', qq{
		REASSIGN OWNED BY installer TO CURRENT_USER;
		DROP OWNED BY installer;
		DROP ROLE installer;
		SET ROLE app;
		CREATE INDEX ON t USING fastbtree (e);
		$owners}),
	run('postgres', 'SELECT current_user::regrole'),
	'and after its objects have gone to a superuser');

done_testing();
