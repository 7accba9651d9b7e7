# Indexes of both methods come back from a dump as they were, and work.

use strict;
use warnings FATAL => 'all';

use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = PostgreSQL::Test::Cluster->new('main');
$node->init;
$node->start;

$node->safe_psql('postgres', 'CREATE DATABASE original');
$node->safe_psql('original', 'CREATE EXTENSION fasthash');
$node->safe_psql('original', slurp_file('t/data/sample.sql'));

# Operator classes that are added later must be in the dump as well.
$node->safe_psql(
	'original', q{
	CREATE EXTENSION citext;
	SELECT fasthash_sync_opclasses();
	CREATE TABLE people (email citext, name citext);
	INSERT INTO people SELECT 'User' || i, 'Name' || i FROM generate_series(1, 1000) AS i;
	CREATE INDEX people_email ON people USING fasthash (email);
	CREATE INDEX people_name ON people USING fastbtree (name);
});

my $definitions = q{
	SELECT indexdef FROM pg_indexes WHERE schemaname = 'public' ORDER BY indexname};
my $checks = q{
	CALL check_sample();
	CALL change_sample();
	CALL check_sample();
	CALL check_lookup('people_email', 'people', $$email = 'USER7'$$);
	CALL check_lookup('people_name', 'people', $$name > 'NAME990'$$);
};

my %restore = (
	plain => [qw(psql -X --set=ON_ERROR_STOP=1 --single-transaction --file)],
	custom => [qw(pg_restore --exit-on-error --jobs=2)]);

for my $format (sort keys %restore)
{
	my $dump = $node->backup_dir . "/$format.dump";

	$node->safe_psql('postgres', "CREATE DATABASE $format");
	$node->command_ok([ 'pg_dump', "--format=$format", "--file=$dump", 'original' ],
		"$format: dump");
	$node->command_ok([ @{ $restore{$format} }, $dump, "--dbname=$format" ],
		"$format: restore");

	is( $node->safe_psql($format, $definitions),
		$node->safe_psql('original', $definitions),
		"$format: the indexes have the same definitions");
	my (undef, undef, $errors) = $node->psql($format, $checks);
	is($errors, '', "$format: the indexes work");
}

done_testing();
