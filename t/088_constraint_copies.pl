# Constraints on fasthash come back from each kind of dump as they were, and
# serve logical replication, with the library preloaded nowhere.

use strict;
use warnings FATAL => 'all';

use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;
use Twins;

my $node = start_twins(allows_streaming => 'logical');
my $dump = $node->backup_dir . '/dump';

$node->safe_psql('ours', slurp_file('t/data/keys.sql'));
my $original = $node->safe_psql('ours', describe_keys());

# Dump with some options, and restore by a command into a new database.
sub restore
{
	my ($target, $template, $options, @command) = @_;

	$node->safe_psql('postgres', "CREATE DATABASE $target TEMPLATE $template");
	$node->command_ok([ 'pg_dump', "--file=$dump", @$options, 'ours' ], "$target: dump");
	$node->command_ok([ @command, $dump, "--dbname=$target" ], "$target: restore");
	is(($node->psql($target, keys_are_fasthash()))[2],
		'', "$target: each key is a fasthash");
	like(
		(   $node->psql(
				$target, q{INSERT INTO accounts VALUES (gen_random_uuid(), 'USER7')}))[2],
		qr/violates unique constraint "accounts_email_key"/,
		"$target: and has its type's equality");
	return;
}

my @psql = qw(psql -X --quiet --set=ON_ERROR_STOP=1);
my %ways = (
	plain => [ [], @psql, '--file' ],
	plain_transaction => [ [], @psql, qw(--single-transaction --file) ],
	jobs => [ ['--format=custom'], qw(pg_restore --exit-on-error --jobs=3) ],
	one_transaction => [ ['--format=custom'], qw(pg_restore --single-transaction) ]);
foreach my $way (sort keys %ways)
{
	restore($way, 'template0', @{ $ways{$way} });
	is($node->safe_psql($way, describe_keys()), $original, "$way: same constraints");
}
restore(
	'one_table', 'template1',
	[qw(--format=custom --table=accounts)],
	qw(pg_restore --exit-on-error --jobs=2));

$node->safe_psql('postgres', 'CREATE DATABASE without TEMPLATE template0');
like(
	(   $node->psql(
			'without', on_fasthash('CREATE TABLE t (id int PRIMARY KEY BY_METHOD)')))[2],
	qr/unrecognized parameter "method"/,
	'without the extension, the constraint fails rather than change its method');

# The copy is the subscriber.  It finds accounts by their identity, and visits by their key.
my $publisher = $node->connstr('ours');
my $contents = q{
	SELECT count(*), md5(string_agg(a::text, '' ORDER BY id)) FROM accounts a;
	SELECT count(*), md5(string_agg(v::text, '' ORDER BY account, day)) FROM visits v};
$node->safe_psql(
	'ours', q{
	CREATE PUBLICATION p FOR TABLE accounts, visits WITH (publish_via_partition_root);
	SELECT pg_create_logical_replication_slot('s', 'pgoutput');
	UPDATE accounts SET email = upper(email) || '!' WHERE rank <= 100;
	DELETE FROM accounts WHERE rank > 1900;
	UPDATE visits SET day = 3 - day WHERE account < '10000000000000000000000000000000';
	INSERT INTO accounts VALUES (gen_random_uuid(), 'new');
});
$node->safe_psql(
	'plain', qq{
	CREATE SUBSCRIPTION s CONNECTION \$\$$publisher\$\$ PUBLICATION p
	WITH (create_slot = false, copy_data = false)});
$node->wait_for_catchup('s');
is( $node->safe_psql('plain', $contents . ';' . keys_are_fasthash()),
	$node->safe_psql('ours', $contents),
	'a subscriber applies inserts, updates and deletes');

done_testing();
