# A restore ends with the right operator classes, whether the target has the
# mirrors already or the dump lacks them.  So does pg_upgrade, even in pg_catalog.

use strict;
use warnings FATAL => 'all';

use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = PostgreSQL::Test::Cluster->new('main');
$node->init;
$node->append_conf('postgresql.conf', 'jit = off');
$node->start;

my $extensions =
  'CREATE EXTENSION fasthash; CREATE EXTENSION citext; CREATE EXTENSION isn;';
my $sync = 'SELECT FROM fasthash_sync_opclasses();';
my @tables = map { "t$_" } 1 .. 4;

$node->safe_psql('postgres', $extensions . $sync);
$node->safe_psql(
	'postgres', qq{
	CREATE TABLE $_ AS SELECT ('Key' || g)::citext AS k FROM generate_series(1, 2000) g;
	CREATE UNIQUE INDEX ON $_ USING fasthash (k);
	CREATE INDEX ON $_ USING fastbtree (k);
	CREATE INDEX ON $_ USING fastbtree (k citext_pattern_ops);
	CREATE INDEX ON $_ USING fasthash (k text_ops);
}) foreach @tables;

my $classes = q{
	SELECT indexrelid::regclass::text, opcname FROM pg_index JOIN pg_opclass c ON c.oid = indclass[0]
	WHERE indrelid::regclass::text ~ '^t\d' ORDER BY 1};
my $mirrors = q{
	SELECT pg_describe_object(tableoid, oid, 0) FROM pg_amop UNION ALL
	SELECT pg_describe_object(tableoid, oid, 0) FROM pg_amproc ORDER BY 1};

# Dump with the given options, restore into a prepared database, and compare.
sub restores
{
	my ($target, $setup, $check, @options) = @_;
	my $dump = $node->backup_dir . "/$target.dump";

	$node->safe_psql('postgres', "CREATE DATABASE $target");
	$node->safe_psql($target, $setup);
	$node->command_ok(
		[ 'pg_dump', '--format=custom', "--file=$dump", @options, 'postgres' ],
		"$target: dump");
	$node->command_ok(
		[ 'pg_restore', '--exit-on-error', '--jobs=3', "--dbname=$target", $dump ],
		"$target: restore");
	is( $node->safe_psql($target, $_),
		$node->safe_psql('postgres', $_),
		"$target: same catalog") foreach @$check;
	return;
}

restores('synced', $extensions . $sync, [ $classes, $mirrors ]);
restores(
	'partly_synced',
	"$extensions $sync ALTER OPERATOR FAMILY citext_ops USING fasthash DROP FUNCTION 2 (citext, citext)",
	[ $classes, $mirrors ]);
restores('tables_only', $extensions, [$classes], map { "--table=$_" } @tables);

like(
	(   $node->psql(
			'synced', q{
			LOAD 'fasthash';
			CREATE OPERATOR CLASS public.citext_ops DEFAULT FOR TYPE citext USING fasthash
			FAMILY public.citext_ops AS OPERATOR 3 = (citext, citext), FUNCTION 1 (citext, citext) hashtext(text)}
		))[2],
	qr/ERROR: .*already exists/,
	'a class that differs from the existing one is still refused');

# In pg_catalog, the view needs a setting, and no dump has another extension's mirror.
my ($old, $new) = map { PostgreSQL::Test::Cluster->new($_) } qw(old new);
$_->init foreach $old, $new;
$old->start;
$old->safe_psql(
	'postgres', q{
	CREATE EXTENSION fasthash SCHEMA pg_catalog;
	CREATE EXTENSION citext SCHEMA pg_catalog;
	CREATE TABLE people AS SELECT 'Bob'::citext AS name;
	CREATE UNIQUE INDEX people_name ON people USING fasthash (name)});
my $bindir =
  $old->safe_psql('postgres', "SELECT setting FROM pg_config WHERE name = 'BINDIR'");
$old->stop;

chdir $PostgreSQL::Test::Utils::tmp_check or die "could not change directory: $!";
command_ok(
	[
		'pg_upgrade',
		'--no-sync',
		"--old-bindir=$bindir",
		"--new-bindir=$bindir",
		'--old-datadir=' . $old->data_dir,
		'--new-datadir=' . $new->data_dir,
		'--old-port=' . $old->port,
		'--new-port=' . $new->port,
		'--socketdir=' . $new->host
	],
	'pg_upgrade takes the extension in pg_catalog');
$new->start;
is( $new->safe_psql(
		'postgres', q{
		SET enable_seqscan = off;
		SELECT name, index, verdict FROM people, fasthash_indexes JOIN fasthash_verify_all(true) USING (index)
		WHERE name = 'BOB'}),
	'Bob|people_name|ok',
	'and its index works');

done_testing();
