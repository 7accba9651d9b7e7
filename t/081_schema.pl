# The extension works from a schema that is not on the search path, and
# DROP EXTENSION removes all of it.

use strict;
use warnings FATAL => 'all';

use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = PostgreSQL::Test::Cluster->new('main');
$node->init;
$node->start;

my $catalog_sizes = join ' UNION ALL ',
  map { "SELECT '$_', count(*) FROM $_" }
  qw(pg_am pg_amop pg_amproc pg_opclass pg_opfamily pg_operator pg_event_trigger);
my $pristine = $node->safe_psql('postgres', $catalog_sizes);

$node->safe_psql(
	'postgres', q{
	CREATE SCHEMA "Off Path";
	CREATE EXTENSION fasthash SCHEMA "Off Path";
});
is( $node->safe_psql(
		'postgres', q{
		SELECT DISTINCT (pg_identify_object(classid, objid, 0)).schema COLLATE "C"
		FROM pg_depend
		WHERE deptype = 'e' AND (pg_identify_object(classid, objid, 0)).schema IS NOT NULL
		  AND refobjid = (SELECT oid FROM pg_extension WHERE extname = 'fasthash')}),
	'"Off Path"',
	'all of its objects are in the chosen schema');

$node->safe_psql('postgres', slurp_file('t/data/sample.sql'));
my (undef, undef, $errors) = $node->psql('postgres', 'CALL check_sample()');
is($errors, '', 'indexes work without the schema on the search path');

(undef, undef, $errors) = $node->psql('postgres', 'DROP EXTENSION fasthash');
like(
	$errors,
	qr/index items_url depends on/,
	'DROP EXTENSION names the indexes in its way');

# Entries wait only while their statement runs, and that keeps the index open.
(undef, undef, $errors) = $node->psql(
	'postgres', q{
	CREATE TABLE loaded (k int);
	CREATE INDEX loaded_k ON loaded USING fasthash (k);
	CREATE FUNCTION drop_extension() RETURNS int LANGUAGE plpgsql AS $$
	BEGIN
		ASSERT (SELECT value > 0 FROM "Off Path".fasthash_activity() WHERE counter = 'batch_entries');
		DROP EXTENSION fasthash CASCADE;
		RETURN 0;
	END $$;
	INSERT INTO loaded
	SELECT CASE WHEN g < 1000 THEN g ELSE drop_extension() END FROM generate_series(1, 1000) g;
});
like(
	$errors,
	qr/ERROR: +cannot DROP INDEX "loaded_k" because it is being used by active queries/,
	'the extension cannot be dropped by a statement that has batched entries');

# This session has written to the indexes, in the same transaction, when they go.
my $rows = $node->safe_psql(
	'postgres', q{
	BEGIN;
	CALL change_sample();
	DROP EXTENSION fasthash CASCADE;
	CALL change_sample();
	COMMIT;
	CREATE UNIQUE INDEX ON items (id);
	INSERT INTO items (id) VALUES (30000) ON CONFLICT (id) DO NOTHING;
	SELECT count(*) FROM items WHERE id >= 30000;
});
is($rows, 1, 'the tables work on in the session that dropped the extension');
is($node->safe_psql('postgres', $catalog_sizes),
	$pristine, 'nothing is left in the catalogs');
is($node->psql('postgres', 'DROP SCHEMA "Off Path"'), 0, 'nothing is left in the schema');

my $found = $node->safe_psql(
	'postgres', q{
	LOAD 'fasthash';
	CREATE EXTENSION fasthash;
	CREATE INDEX ON items USING fasthash (token);
	DROP EXTENSION fasthash CASCADE;
	CREATE EXTENSION fasthash;
	CREATE UNIQUE INDEX ON items USING fasthash (url);
	CALL change_sample();
	INSERT INTO items (url) VALUES ('https://example.com/40000') ON CONFLICT (url) DO NOTHING;
	SELECT id FROM items WHERE url = 'https://example.com/40000';
});
is($found, 40000, 'the extension can be dropped and created again in one session');

done_testing();
