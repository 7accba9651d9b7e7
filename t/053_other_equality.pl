# Keys that are equal without being the same: under a nondeterministic
# collation, and in citext.  Each part needs something that a server may lack.

use strict;
use warnings FATAL => 'all';

use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = PostgreSQL::Test::Cluster->new('main');
$node->init(extra => [ '--encoding=UTF8', '--no-locale' ]);
$node->append_conf('postgresql.conf',
	"enable_seqscan = off\njit = off\nclient_min_messages = warning");
$node->start;
$node->safe_psql('postgres', 'CREATE EXTENSION fasthash');

# Run statements, and return their errors and warnings.
sub complaints
{
	my ($sql) = @_;
	return ($node->psql('postgres', $sql))[2];
}

# The table's column k must ignore case, and so must a unique index on it.
sub check_ignores_case
{
	my ($table, $method) = @_;
	my $create = "CREATE UNIQUE INDEX ${table}_k ON $table USING $method (k)";

	$node->safe_psql('postgres',
		"TRUNCATE $table; INSERT INTO $table VALUES ('Ab'), ('aB')");
	like(
		complaints($create),
		qr/is duplicated/,
		"$method, $table: a build finds the duplicate");
	is(complaints("DELETE FROM $table WHERE k::text COLLATE \"C\" = 'aB'; $create"),
		'', 'and succeeds without it');
	like(
		complaints("INSERT INTO $table VALUES ('AB')"),
		qr/Key \(k\)=\(AB\) already exists/,
		'an insert finds it');
	is( $node->safe_psql(
			'postgres',
			"INSERT INTO $table VALUES ('ab') ON CONFLICT (k) DO UPDATE SET k = $table.k RETURNING k"
		),
		'Ab',
		'an upsert finds it');
	like(
		$node->safe_psql(
			'postgres', qq{
			EXPLAIN SELECT k FROM $table WHERE k = 'AB';
			SELECT k FROM $table WHERE k = 'AB';
			DROP INDEX ${table}_k;
		}),
		qr/Index Cond.*^Ab$/ms,
		'a query finds it through the index');
	return;
}

SKIP:
{
	skip 'this server has no ICU',
	  1
	  unless $node->safe_psql('postgres',
		"SELECT count(*) FROM pg_collation WHERE collprovider = 'i' AND collname = 'und-x-icu'"
	  );

	$node->safe_psql(
		'postgres', q{
		CREATE COLLATION any_case (provider = icu, locale = '@colStrength=secondary', deterministic = false);
		CREATE TABLE collated (k text COLLATE any_case);
	});
	check_ignores_case('collated', $_) foreach qw(fasthash fastbtree);
}

SKIP:
{
	skip 'this server has no citext',
	  1
	  unless $node->safe_psql('postgres',
		"SELECT count(*) FROM pg_available_extensions WHERE name = 'citext'");

	$node->safe_psql(
		'postgres', q{
		CREATE EXTENSION citext;
		CREATE DOMAIN email AS citext;
		CREATE TABLE names (k citext);
		CREATE TABLE emails (k email);
	});
	check_ignores_case('names', $_) foreach qw(fasthash fastbtree);
	check_ignores_case('emails', $_) foreach qw(fasthash fastbtree);
	is(complaints('CREATE INDEX ON names USING fasthash (k text_ops)'),
		'', 'naming the class of text is a choice, and draws no warning');
}

done_testing();
