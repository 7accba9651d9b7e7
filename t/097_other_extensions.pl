# What other extensions see of our commands, and what we leave to them.  Debian
# packages pgaudit for its own server; TimescaleDB and Citus are played by their
# lists of tables.

use strict;
use warnings FATAL => 'all';

use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;
use Twins;

my $node = PostgreSQL::Test::Cluster->new('main');
$node->init;
$node->append_conf('postgresql.conf', "jit = off\nclient_min_messages = warning");
$node->start;

sub sql { return $node->safe_psql('postgres', shift) }

# Return all that statements print, in a transaction that is rolled back.
sub try_out
{
	my (undef, $output, $messages) = $node->psql('postgres', 'BEGIN;' . shift);

	return $output . $messages;
}

sql(q{CREATE EXTENSION fasthash;
	  CREATE SCHEMA "odd ""schema";
	  CREATE TABLE "odd ""schema".t (k int PRIMARY KEY, v int) PARTITION BY LIST (k);
	  CREATE TABLE t1 PARTITION OF "odd ""schema".t DEFAULT;
	  CREATE INDEX "Old" ON "odd ""schema".t (v);
	  CREATE INDEX new ON "odd ""schema".t USING fasthash (v)});
my $old = '"odd ""schema"."Old"';
my $replace = qq{SELECT FROM fasthash_replace_index('$old', '"odd ""schema".new');};

my $watch = q{
	CREATE TABLE seen (event text, tag text, object oid, identity text, original bool);
	CREATE FUNCTION see() RETURNS event_trigger LANGUAGE plpgsql AS $$
	BEGIN
		IF tg_event = 'sql_drop' THEN
			INSERT INTO seen SELECT tg_event, tg_tag, objid, object_identity, original
			FROM pg_event_trigger_dropped_objects();
		ELSE
			INSERT INTO seen VALUES (tg_event, tg_tag);
		END IF;
	END $$;
	CREATE EVENT TRIGGER see_start ON ddl_command_start EXECUTE FUNCTION see();
	CREATE EVENT TRIGGER see_drop ON sql_drop EXECUTE FUNCTION see();
	CREATE EVENT TRIGGER see_end ON ddl_command_end EXECUTE FUNCTION see();};
my $seen = 'SELECT * FROM seen ORDER BY 1, 3';
my $events = try_out("$watch $replace $seen");
like(
	$events,
	qr/^sql_drop\|DROP INDEX\|\d+\|\Q$old\E\|t$/m,
	'sql_drop names the old index');
is( $events,
	try_out("$watch DROP INDEX $old; $seen"),
	'event triggers see of a replacement what they see of DROP INDEX');

my $on_drop = q{
	CREATE FUNCTION act() RETURNS event_trigger LANGUAGE plpgsql
	AS $$ BEGIN IF tg_tag = 'DROP INDEX' THEN ACTION; END IF; END $$;
	CREATE EVENT TRIGGER act ON ddl_command_start EXECUTE FUNCTION act();};
like(
	try_out($on_drop =~ s/ACTION/RAISE 'no drops today'/r . $replace),
	qr/ERROR: +no drops today/,
	'an event trigger can forbid it');
my $namesake = q{ALTER SCHEMA "odd ""schema" RENAME TO moved; CREATE SCHEMA "odd ""schema"
	CREATE TABLE other (k int) CREATE INDEX "Old" ON other (k)};
like(
	try_out($on_drop =~ s/ACTION/$namesake/r . $replace),
	qr/ERROR: +could not drop index/,
	'a namesake does not pass for the old index');

SKIP:
{
	# scripts/test sets the variable where it has installed pgaudit.
	skip 'this server lacks pgaudit', 2
	  unless $ENV{FASTHASH_HAS_PGAUDIT}
	  || sql("SELECT count(*) FROM pg_available_extensions WHERE name = 'pgaudit'");

	$node->append_conf('postgresql.conf', 'shared_preload_libraries = pgaudit');
	$node->restart;
	my $audit = q{CREATE EXTENSION pgaudit; SET pgaudit.log = ddl;
		SET pgaudit.log_client = on; SET pgaudit.log_level = warning;};
	my ($ours, $model) =
	  map { [ try_out("$audit $_") =~ /AUDIT: SESSION,\d+,\d+,(.*)/g ] } $replace,
	  "DROP INDEX $old";

	like($ours->[0], qr/^DDL,DROP INDEX,INDEX,.*Old/, 'pgaudit logs the drop');
	is_deeply($ours, $model, 'as it logs DROP INDEX');
}

my $timescaledb = q{
	CREATE TABLE hyper (k int, t int); CREATE TABLE chunk () INHERITS (hyper);
	CREATE TABLE plain (k int, t int); CREATE TABLE heir () INHERITS (plain);
	CREATE EXTENSION citext;
	UPDATE pg_extension SET extname = 'timescaledb' WHERE extname = 'citext';
	CREATE SCHEMA _timescaledb_catalog CREATE TABLE hypertable (id int, schema_name name, table_name name);
	CREATE SCHEMA _timescaledb_internal CREATE TABLE compressed (k int);
	INSERT INTO _timescaledb_catalog.hypertable VALUES (1, 'public', 'hyper'), (2, 'other', 'plain');
	ALTER EXTENSION timescaledb ADD TABLE _timescaledb_catalog.hypertable;
	ALTER EXTENSION timescaledb ADD SCHEMA _timescaledb_internal;};
my $citus = q{
	CREATE TABLE spread (k int); CREATE TABLE plain (k int);
	CREATE EXTENSION citext;
	UPDATE pg_extension SET extname = 'citus' WHERE extname = 'citext';
	SET allow_system_table_mods = on;
	CREATE TABLE pg_catalog.pg_dist_partition AS SELECT 'spread'::regclass AS logicalrelid;
	ALTER EXTENSION citus ADD TABLE pg_dist_partition;};

sub switch_index
{
	my ($setup, $table) = @_;

	return try_out(
		qq{$setup CREATE INDEX o ON $table (k); CREATE INDEX n ON $table USING fasthash (k);
		   SET search_path = public, _timescaledb_internal;
		   SELECT 'replaced' FROM fasthash_replace_index('o', 'n')});
}

like(
	switch_index($timescaledb, $_),
	qr/ERROR: .*DETAIL: +Extension "timescaledb" manages.*HINT: +Use CREATE INDEX/s,
	"no index of $_ is replaced"
) foreach qw(hyper chunk _timescaledb_internal.compressed);
like(
	switch_index($citus, 'spread'),
	qr/Extension "citus" manages/,
	'nor one that has shards');
is(switch_index($timescaledb, 'heir'), 'replaced', 'a table beside hypertables is free');
is(switch_index($citus, 'plain'), 'replaced', 'and one beside distributed tables');
is( switch_index(
		"$timescaledb ALTER EXTENSION timescaledb DROP TABLE _timescaledb_catalog.hypertable;",
		'hyper'),
	'replaced',
	"a list that is not the extension's counts for nothing");

SKIP:
{
	skip 'constraints on fasthash need PostgreSQL 18', 1 if $node->pg_version < 18;

	# These are the commands that TimescaleDB runs on a chunk.
	is( try_out(
			on_fasthash(
				qq{$timescaledb
				ALTER TABLE hyper ADD PRIMARY KEY (k, t) BY_METHOD, ADD UNIQUE (t) BY_METHOD,
				                  ADD UNIQUE (t), ADD UNIQUE (t, k);
				ALTER TABLE plain ADD UNIQUE (t) BY_METHOD;
				ALTER TABLE chunk ADD CONSTRAINT c1 UNIQUE (t, k);
				ALTER TABLE chunk ADD CONSTRAINT c2 PRIMARY KEY (k, t);
				ALTER TABLE chunk ADD CONSTRAINT c3 UNIQUE (t);
				ALTER TABLE chunk ADD CONSTRAINT c4 UNIQUE (t);
				ALTER TABLE heir ADD CONSTRAINT c5 UNIQUE (t);
				SELECT string_agg(amname, ' ' ORDER BY relname)
				FROM pg_class JOIN pg_am a ON a.oid = relam WHERE relname ~ '^c[1-5]'})),
		'btree fasthash fasthash btree btree',
		"a chunk's constraints get the methods of its hypertable's");
}

done_testing();
