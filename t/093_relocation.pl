# The extension can be installed, updated, restored and moved in a schema of any
# name.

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

# Restore a dump of source into target, and check that this succeeds.
sub restores
{
	my ($source, $target, $name, @options) = @_;
	my $dump = $node->backup_dir . "/$target.dump";

	$node->run_log(
		[ 'pg_dump', '--format=custom', '--no-sync', "--file=$dump", $source ]);
	return $node->command_ok(
		[ 'pg_restore', '--single-transaction', @options, "--dbname=$target", $dump ],
		$name);
}

# Use the view, the advice, verification and mirroring, with the extension in schema.
sub works
{
	my ($database, $schema, $name) = @_;

	return like(
		run($database, qq{
			BEGIN;
			CREATE EXTENSION IF NOT EXISTS citext SCHEMA public;
			CREATE TABLE people (email citext);
			CREATE UNIQUE INDEX ON people USING fasthash (email);
			CREATE INDEX ON t USING hash (k);
			ANALYZE t;
			SELECT count(*) FROM $schema.fasthash_indexes;
			SELECT DISTINCT verdict FROM $schema.fasthash_verify_all(true, true);
			SELECT choice FROM $schema.fasthash_advice(0);
			INSERT INTO people VALUES ('Bob'), ('bob')}),
		qr/\A2\nok\nfasthash[^\n]*violates unique constraint "people_email_idx"/,
		$name);
}

my $table =
  'CREATE TABLE t AS SELECT generate_series(1, 100) AS k; CREATE INDEX t_k ON t USING fasthash (k)';
my %schemas = (catalog => 'pg_catalog', odd => q{"app$ext 'x' \""y"});

foreach my $name (sort keys %schemas)
{
	my $schema = $schemas{$name};

	$node->safe_psql('postgres', "CREATE DATABASE $name; CREATE DATABASE ${name}_copy");
	$node->safe_psql($name, "CREATE SCHEMA $schema") if $name ne 'catalog';
	$node->safe_psql($name,
		"CREATE EXTENSION fasthash SCHEMA $schema VERSION '1.0'; $table");

	restores($name, "${name}_copy", "$schema: a dump of 1.0 restores");
	works("${name}_copy", $schema, "$schema: the new installation works");

	is( run($name,
			'BEGIN; ALTER EXTENSION fasthash UPDATE; SHOW allow_system_table_mods; COMMIT'
		),
		'off',
		"$schema: the update succeeds, and leaves no setting behind");
	works($name, $schema, "$schema: the updated one works");
}

# As for a tool that drops each view of public that it does not know.
$node->safe_psql('postgres',
	"CREATE EXTENSION fasthash VERSION '1.1'; $table; CREATE SCHEMA extensions");
like(
	run('postgres', 'ALTER EXTENSION fasthash SET SCHEMA extensions'),
	qr/does not support SET SCHEMA/,
	'1.1 cannot be moved');
$node->safe_psql('postgres', 'ALTER EXTENSION fasthash UPDATE');
foreach my $schema ('pg_catalog', 'extensions')
{
	is( run('postgres', qq{
			ALTER EXTENSION fasthash SET SCHEMA $schema;
			SELECT DISTINCT classid::regclass FROM pg_depend
			WHERE (refclassid, refobjid) = ('pg_namespace'::regclass, 'public'::regnamespace)
			  AND objid <> 't'::regclass}),
		'',
		"a move to $schema leaves nothing in public");
	works('postgres', $schema, "and the extension works there");
}

# The server cannot skip DROP OPERATOR CLASS IF EXISTS if the method is missing
# too.  So an empty database needs the extension first, or the library loaded.
$node->safe_psql(
	'postgres', q{
	CREATE EXTENSION citext;
	CREATE TABLE emails AS SELECT 'a'::citext AS e;
	CREATE INDEX ON emails USING fasthash (e);
	CREATE DATABASE installed;
	CREATE DATABASE preloaded;
	ALTER DATABASE preloaded SET session_preload_libraries = fasthash});
$node->safe_psql('installed', 'CREATE EXTENSION fasthash');
like(
	run('preloaded', $_),
	qr/ERROR: +access method "\w+" does not exist/,
	"$_ still fails")
  foreach 'DROP OPERATOR CLASS c USING fasthash',
  'DROP OPERATOR CLASS IF EXISTS c USING other';
foreach my $target (qw(installed preloaded preloaded))
{
	restores('postgres', $target, "$target: a restore with --clean succeeds",
		'--clean', '--if-exists');
	is(run($target, "SET enable_seqscan = off; SELECT e FROM emails WHERE e = 'A'"),
		'a', 'and the index finds its row');
}

done_testing();
