# What only a new connection or a second server can show: fastbtree in the
# statement that loads the library, under logical replication, and with
# synchronized operator classes after a restore.

use strict;
use warnings FATAL => 'all';

use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = PostgreSQL::Test::Cluster->new('main');
$node->init(allows_streaming => 'logical');
$node->start;
my $subscriber = PostgreSQL::Test::Cluster->new('subscriber');
$subscriber->init;
$subscriber->start;

my $version = int($node->safe_psql('postgres', 'SHOW server_version_num') / 10000);
my $schema = q{
	CREATE EXTENSION fasthash;
	CREATE TABLE t (k int NOT NULL, v int);
	CREATE UNIQUE INDEX t_k ON t USING fastbtree (k);
	ALTER TABLE t REPLICA IDENTITY USING INDEX t_k;
};
my (undef, undef, $notice) = $node->psql('postgres', $schema);
is(!!($notice =~ /foreign keys/), $version < 18, 'limits are told where they apply');
is(!!($notice =~ /replica identity/), $version == 17, 'and so is that of subscribers');

$node->safe_psql(
	'postgres', q{
	INSERT INTO t VALUES (1, 0);
	CREATE TABLE plain (k int);
	CREATE INDEX ON plain USING fastbtree (k);
	CREATE VIEW batched AS SELECT value FROM fasthash_activity() WHERE counter = 'batch_entries';
});

# Each of these runs in a connection of its own.
foreach my $case (
	[
		'INSERT INTO t VALUES (1, 0) ON CONFLICT (k) DO UPDATE SET v = 1 RETURNING v',
		'1'
	],
	[
		'WITH w AS (INSERT INTO t VALUES (1, 0), (2, 0) ON CONFLICT (k) DO NOTHING RETURNING k) TABLE w',
		'2'
	],
	[ q{DO 'BEGIN INSERT INTO t VALUES (1, 0) ON CONFLICT (k) DO NOTHING; END'}, '' ],
	[
		'INSERT INTO plain SELECT generate_series(1, 100); SELECT value > 0 FROM batched',
		't'
	],
	[
		"COPY plain FROM STDIN;\n"
		  . join("\n", 101 .. 200)
		  . "\n\\.\nSELECT value > 0 FROM batched",
		't'
	],
	[ q{SELECT fastbtree_verify('plain_k_idx', true), count(*) FROM plain}, '|200' ])
{
	my ($statement, $expected) = @$case;
	my (undef, $output, $errors) = $node->psql('postgres', $statement);

	is("$output$errors", $expected, 'first statement: ' . substr($statement, 0, 21));
}

# With no conflict target, nothing opens the index before the executor does.
my $untargeted = 'INSERT INTO t VALUES (1, 0) ON CONFLICT DO NOTHING';
my (undef, undef, $refusal) = $node->psql('postgres', $untargeted);
like($refusal, $version < 18 ? qr/non-btree/ : qr/^$/,
	'no conflict target: needs 18 ...');
{
	local $ENV{PGOPTIONS} = '-c session_preload_libraries=fasthash';
	is($node->psql('postgres', $untargeted), 0, '... or the library loaded');
}

unlike(
	$node->safe_psql('postgres', 'EXPLAIN SELECT p.k FROM plain p LEFT JOIN t USING (k)'),
	qr/Join|Loop/,
	'the first plan already drops a needless join');

# A subscriber on 17 needs a btree, as the notice said.
$subscriber->safe_psql('postgres',
	$version == 17 ? $schema =~ s/fastbtree/btree/r : $schema);
$node->safe_psql('postgres', 'CREATE PUBLICATION p FOR TABLE t');
$subscriber->safe_psql('postgres',
		"CREATE SUBSCRIPTION s CONNECTION '"
	  . $node->connstr
	  . " dbname=postgres' PUBLICATION p");
$subscriber->wait_for_subscription_sync($node, 's');
$node->safe_psql(
	'postgres', q{
	INSERT INTO t SELECT g, 0 FROM generate_series(10, 1000) g;
	UPDATE t SET v = k WHERE k % 3 = 0;
	UPDATE t SET k = k + 5000 WHERE k % 5 = 0;
	DELETE FROM t WHERE k % 7 = 0;
});
$node->wait_for_catchup('s');
is( $subscriber->safe_psql('postgres', 'SELECT * FROM t ORDER BY k'),
	$node->safe_psql('postgres', 'SELECT * FROM t ORDER BY k'),
	'a replica identity finds the right rows');

if ($version == 17)
{
	$subscriber->safe_psql(
		'postgres', q{
		DROP INDEX t_k;
		CREATE UNIQUE INDEX t_k ON t USING fastbtree (k);
		ALTER TABLE t REPLICA IDENTITY USING INDEX t_k;
	});
	my $offset = -s $subscriber->logfile;
	$node->safe_psql('postgres', 'DELETE FROM t WHERE k = 1');
	ok($subscriber->wait_for_log(qr/ERROR: .*missing operator/, $offset),
		'without a btree, apply stops on 17');
}
$subscriber->stop;

# Mirrors of an extension's class, and of a user's class in a family of core's.
$node->safe_psql('postgres', 'CREATE DATABASE source; CREATE DATABASE restored');
$node->safe_psql(
	'source', q{
	CREATE EXTENSION fasthash;
	CREATE EXTENSION citext;
	CREATE OPERATOR CLASS extra_ops FOR TYPE oid USING btree FAMILY pg_catalog.bool_ops AS
		OPERATOR 1 <, OPERATOR 2 <=, OPERATOR 3 =, OPERATOR 4 >=, OPERATOR 5 >,
		FUNCTION 1 btoidcmp(oid, oid);
	SELECT FROM fasthash_sync_opclasses();
	CREATE TABLE people AS SELECT 'Someone'::citext AS name, 1::oid AS id;
	CREATE INDEX ON people USING fastbtree (name);
	CREATE INDEX ON people USING fastbtree (id extra_ops);
});
my ($dump) = run_command([ 'pg_dump', '--dbname', $node->connstr('source') ]);

$node->safe_psql('restored', $dump);
is($node->safe_psql('restored', 'SELECT * FROM fasthash_sync_opclasses()'),
	'', 'a restored database lacks no class or member');
like(
	$node->safe_psql(
		'restored',
		q{SET enable_seqscan = off; EXPLAIN SELECT * FROM people WHERE name = 'SOMEONE'}),
	qr/Index Cond/,
	'its citext index is used');

done_testing();
