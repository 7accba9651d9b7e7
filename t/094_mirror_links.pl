# A mirror moves with its model and is dropped with it, however it was made, and
# takes nothing else along.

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

my $places = q{
	SELECT string_agg(DISTINCT format('%s.%s', n::regnamespace, name), ' ')
	FROM (SELECT opcmethod, opcnamespace, opcname FROM pg_opclass UNION ALL
	      SELECT opfmethod, opfnamespace, opfname FROM pg_opfamily) o(am, n, name)
	WHERE name ~ 'citext' AND am = (SELECT oid FROM pg_am WHERE amname = 'fasthash')};
my $key =
  $node->pg_version >= 18
  ? 'ALTER TABLE t ADD CONSTRAINT t_key PRIMARY KEY (e) WITH (method = fasthash)'
  : 'CREATE UNIQUE INDEX t_key ON t USING fasthash (e)';
my $clash = "INSERT INTO t VALUES ('Bob'), ('bob')";
my $move = 'ALTER EXTENSION citext SET SCHEMA new';
my $setup = q{
	CREATE SCHEMA old; CREATE SCHEMA new;
	CREATE EXTENSION citext SCHEMA old;
	CREATE TABLE t (e old.citext)};

# What a mirror that an older version has restored or synced looks like.
my $unlink = q{
	DELETE FROM pg_depend WHERE classid = refclassid AND classid IN ('pg_opfamily'::regclass, 'pg_opclass'::regclass)};

$node->safe_psql('postgres',
	"CREATE EXTENSION fasthash; $setup; CREATE DATABASE restored; CREATE DATABASE old");

my %makers = (
	'on demand' => $key,
	'by a sync' => "SELECT FROM fasthash_sync_opclasses(); $key",
	'with no link' => "$key; $unlink");
foreach my $name (sort keys %makers)
{
	like(
		run('postgres', "BEGIN; $makers{$name}; $move; DROP SCHEMA old; $places; $clash"),
		qr/\A\n?new.citext_ops[^\n]*violates unique constraint "t_key"/,
		"a mirror made $name follows its model, and keeps its index");
}

$node->safe_psql('postgres', "$key; SELECT FROM fasthash_sync_opclasses()");
is( run('postgres', qq{
		BEGIN; $unlink;
		ALTER OPERATOR FAMILY old.citext_ops USING fasthash SET SCHEMA new;
		ALTER OPERATOR CLASS old.citext_ops USING fasthash SET SCHEMA new;
		SELECT count(*) FROM fasthash_sync_opclasses(); $places}),
	"0\nold.citext_ops",
	'a sync brings back a mirror that has neither its place nor a link');
is( run('postgres', qq{
		BEGIN;
		ALTER OPERATOR CLASS old.citext_ops USING hash RENAME TO citext_class;
		ALTER OPERATOR FAMILY old.citext_ops USING hash SET SCHEMA new;
		$places;
		SELECT count(*) FROM fasthash_sync_opclasses()}),
	"new.citext_ops old.citext_class\n0",
	'a class and a family follow one by one, and a sync knows them');
like(
	run('postgres', "BEGIN; CREATE OPERATOR FAMILY new.citext_ops USING fasthash; $move"),
	qr/ERROR: +could not move operator family old.citext_ops for access method fasthash/,
	'a model does not move where its mirror cannot');
is( run('postgres', qq{
		BEGIN;
		ALTER EXTENSION citext SET SCHEMA pg_catalog; $places;
		ALTER EXTENSION fasthash SET SCHEMA new; $places}),
	"public.citext_ops\nnew.citext_ops",
	'the mirror of a model in pg_catalog follows the extension');

my $dump = $node->backup_dir . '/mirrors.dump';
$node->run_log([ 'pg_dump', '--format=custom', '--no-sync', "--file=$dump", 'postgres' ]);
$node->command_ok([ 'pg_restore', '--exit-on-error', '--dbname=restored', $dump ],
	'restore');
is(run($_, "BEGIN; DROP TABLE t; DROP EXTENSION citext; DROP SCHEMA old"),
	'', "$_: the mirrors need no CASCADE, and leave nothing behind")
  foreach qw(postgres restored);

# A class that has the name of one of core's, in the extension's schema.
my $namesake = q{
	CREATE TABLE other (k text);
	CREATE INDEX other_k ON other USING fasthash (k);
	CREATE FUNCTION point_hash(point) RETURNS int IMMUTABLE RETURN hashfloat8($1[0]);
	CREATE FUNCTION point_eq(point, point) RETURNS bool IMMUTABLE RETURN $1[0] = $2[0];
	CREATE OPERATOR === (LEFTARG = point, RIGHTARG = point, FUNCTION = point_eq, HASHES);
	CREATE OPERATOR CLASS public.text_ops DEFAULT FOR TYPE point USING hash
	    AS OPERATOR 1 ===, FUNCTION 1 point_hash(point);
	CREATE TABLE points (p point);
	CREATE INDEX points_p ON points USING fasthash (p)};
my $left =
  q{SELECT string_agg(index::text, ' ') FROM fasthash_indexes WHERE index::text <> 't_key'};

$node->safe_psql('postgres', $namesake);
is( run('postgres', "BEGIN; DROP OPERATOR $_ public.text_ops USING hash CASCADE; $left"),
	'other_k',
	"DROP OPERATOR $_ takes only the mirror and its index") foreach qw(CLASS FAMILY);

# The library of 1.1 left these: a mirror that has stayed behind, mirrors with no
# link, and a family of the extension that is linked to the namesake of its model.
$node->safe_psql(
	'old', qq{
	CREATE EXTENSION fasthash VERSION '1.1'; $setup; $key; $move;
	ALTER OPERATOR FAMILY new.citext_ops USING fasthash SET SCHEMA old;
	ALTER OPERATOR CLASS new.citext_ops USING fasthash SET SCHEMA old;
	$namesake;
	DELETE FROM pg_depend WHERE classid = refclassid AND classid = 'pg_opclass'::regclass;
	UPDATE pg_depend d SET objid = ours.oid
	FROM pg_opfamily mirror, pg_opfamily ours
	WHERE (d.classid, d.refclassid, d.objid) = (mirror.tableoid, mirror.tableoid, mirror.oid)
	  AND mirror.opfname = 'local_text_ops' AND (ours.opfname, ours.opfmethod) = ('text_ops', mirror.opfmethod)}
);
is(run('old', 'ALTER EXTENSION fasthash UPDATE'), '', 'the update from 1.1 says nothing');
like(
	run('old', "DROP SCHEMA old; $places; $clash"),
	qr/\Anew.citext_ops[^\n]*violates unique constraint "t_key"/,
	'it brings a mirror that had stayed behind to its model');
is(run('old', "DROP OPERATOR FAMILY public.text_ops USING hash CASCADE; $left"),
	'other_k', "and frees the extension from a user's family");

done_testing();
