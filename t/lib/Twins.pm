# Two databases that get the same commands: one with its primary keys and unique
# constraints on fasthash, and one with them on btree, which gives the right answers.
package Twins;

use strict;
use warnings FATAL => 'all';

use Exporter 'import';
use PostgreSQL::Test::Cluster;
use Test::More;

our @EXPORT = qw(start_twins on_fasthash describe_keys keys_are_fasthash both);

# Start a server with the databases "ours" and "model".  Before 18 there is
# only a refusal to check, and that ends the test.
sub start_twins
{
	my (@options) = @_;
	my $node = PostgreSQL::Test::Cluster->new('main');

	$node->init(@options);
	$node->append_conf('postgresql.conf',
		"jit = off\nwal_retrieve_retry_interval = 10ms");
	$node->start;
	$node->safe_psql('template1', 'CREATE EXTENSION fasthash; CREATE EXTENSION citext');
	$node->safe_psql('postgres', 'CREATE DATABASE ours; CREATE DATABASE model');
	return $node if $node->pg_version >= 18;

	like(
		(   $node->psql(
				'ours', on_fasthash('CREATE TABLE t (id int PRIMARY KEY BY_METHOD)')))[2],
		qr/ERROR: .*before PostgreSQL 18/,
		'this server refuses such constraints');
	done_testing();
	exit;
}

# In SQL for both, BY_METHOD stands for a constraint's option and METHOD for an index's method.
sub on_fasthash
{
	my ($sql) = @_;

	return $sql =~ s/BY_METHOD/WITH (method = fasthash)/gr =~ s/METHOD/fasthash/gr;
}

# Return SQL that prints all that the catalogs say of constraints and indexes, but their method.
sub describe_keys
{
	return q{
		SELECT conrelid::regclass::text, conname, pg_get_constraintdef(oid), conindid::regclass,
		       conislocal, coninhcount, obj_description(oid, 'pg_constraint'),
		       (SELECT conname FROM pg_constraint p WHERE p.oid = c.conparentid),
		       (SELECT count(*) FROM pg_trigger WHERE tgconstraint = c.oid AND tgconstrindid = conindid)
		FROM pg_constraint c WHERE conrelid <> 0 AND connamespace <> 'pg_catalog'::regnamespace ORDER BY 1, 2;

		SELECT relname, indisprimary, indimmediate, indisvalid, indisreplident,
		       array_remove(coalesce(reloptions, '{}'), 'method=fasthash'), obj_description(oid, 'pg_class'),
		       ARRAY(SELECT deptype::text || pg_describe_object(refclassid, refobjid, refobjsubid)
		             FROM pg_depend WHERE (classid, objid) = (c.tableoid, c.oid)
		             AND refclassid <> 'pg_opclass'::regclass ORDER BY 1)
		FROM pg_index JOIN pg_class c ON oid = indexrelid
		WHERE relnamespace::regnamespace::text !~ '^pg_' ORDER BY 1;};
}

# Return SQL that fails unless each such constraint has a sound fasthash index with the option.
sub keys_are_fasthash
{
	return q{
		DO $$
		DECLARE
			i record;
		BEGIN
			FOR i IN SELECT c.*, amname FROM pg_constraint JOIN pg_class c ON c.oid = conindid
			         JOIN pg_am a ON a.oid = relam
			         WHERE contype IN ('p', 'u') AND relnamespace <> 'pg_catalog'::regnamespace
			LOOP
				ASSERT i.amname = 'fasthash' AND 'method=fasthash' = ANY (i.reloptions), i.relname;
				PERFORM fasthash_verify(i.oid::regclass, true) WHERE i.relkind = 'i';
			END LOOP;
		END $$;};
}

# Run SQL in a new session of each database, where the library is not loaded yet.
# What it prints must match $expected, and it and the catalogs must be alike in both.
sub both
{
	my ($node, $name, $sql, $expected) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;
	my $run = sub {
		my ($database, $commands, $check) = @_;
		my (undef, $output, $messages) = $node->psql(
			$database,
			"\\set VERBOSITY terse\n$commands;\n\\echo catalogs\n"
			  . describe_keys()
			  . $check,
			on_error_stop => 0);

		$messages =~ s/^psql:\S+ | at character \d+//gm;
		return join "\n", grep { length } $messages, $output;
	};
	my $ours = $run->('ours', on_fasthash($sql), keys_are_fasthash());

	is( $ours,
		$run->('model', $sql =~ s/BY_METHOD//gr =~ s/METHOD/btree/gr, ''),
		"$name: as btree");
	like($ours =~ s/\n?^catalogs$ .*//msxr, $expected // qr/\A\z/, "$name: as expected");
	return;
}

1;
