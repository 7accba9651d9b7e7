# A hash-partitioned table whose partitions are on two other servers, reached by
# postgres_fdw.  Only the shards have the extension, and their indexes serve the
# coordinator's statements.

use strict;
use warnings FATAL => 'all';

use PostgreSQL::Test::Cluster;
use Test::More;

my ($coordinator, @shards) =
  map { PostgreSQL::Test::Cluster->new($_) } qw(coordinator shard_0 shard_1);

for my $node ($coordinator, @shards)
{
	$node->init;

	# Before 18, ON CONFLICT with no target needs the library loaded beforehand,
	# and that is the only form that postgres_fdw sends.
	$node->append_conf('postgresql.conf', "session_preload_libraries = 'fasthash'")
	  if $node != $coordinator && $node->pg_version < 18;
	$node->start;
}

$coordinator->safe_psql(
	'postgres', q{
	CREATE EXTENSION postgres_fdw;
	CREATE TABLE pages (url text, id int8) PARTITION BY HASH (url);
	CREATE TABLE local_pages (LIKE pages);
});

for my $number (0, 1)
{
	my $shard = $shards[$number];
	my ($host, $port) = ($shard->host, $shard->port);

	$shard->safe_psql(
		'postgres', q{
		CREATE EXTENSION fasthash;
		CREATE TABLE pages (url text, id int8);
		CREATE UNIQUE INDEX pages_url ON pages USING fasthash (url);
		CREATE INDEX pages_id ON pages USING fastbtree (id);
	});
	$coordinator->safe_psql(
		'postgres', qq{
		CREATE SERVER shard_$number FOREIGN DATA WRAPPER postgres_fdw
			OPTIONS (host '$host', port '$port', dbname 'postgres', batch_size '500');
		CREATE USER MAPPING FOR CURRENT_USER SERVER shard_$number;
		CREATE FOREIGN TABLE pages_$number PARTITION OF pages
			FOR VALUES WITH (MODULUS 2, REMAINDER $number)
			SERVER shard_$number OPTIONS (table_name 'pages');
	});
}

# Make the same changes to the sharded table and to a local one with no index.
for my $table (qw(pages local_pages))
{
	$coordinator->safe_psql(
		'postgres', qq{
		INSERT INTO $table SELECT 'page/' || i, i FROM generate_series(1, 20000) AS i;
		UPDATE $table SET id = -id WHERE url IN ('page/5', 'page/6', 'page/7', 'page/8');
		DELETE FROM $table WHERE id BETWEEN 100 AND 199;
	});
}

for my $condition (
	"url = 'page/7'",
	"url IN ('page/1', 'page/150', 'page/19999', 'absent')",
	'id BETWEEN -10 AND 210')
{
	my ($sharded, $local) =
	  map {
		$coordinator->safe_psql('postgres',
			"SELECT * FROM $_ WHERE $condition ORDER BY id")
	  } qw(pages local_pages);

	is($sharded, $local, "the shards find the rows where $condition");
}

my $duplicate = "INSERT INTO pages VALUES ('page/1', 0)";
my (undef, undef, $errors) = $coordinator->psql('postgres', $duplicate);
like($errors, qr/violates unique constraint "pages_url"/, 'a shard refuses a duplicate');
is( $coordinator->safe_psql('postgres', "$duplicate ON CONFLICT DO NOTHING RETURNING id"),
	'',
	'ON CONFLICT DO NOTHING reaches the shard');

for my $shard (@shards)
{
	my $name = $shard->name;

	ok( $shard->poll_query_until(
			'postgres', 'SELECT bool_and(idx_scan > 0) FROM pg_stat_user_indexes'),
		"$name used both of its indexes");
	is( $shard->psql(
			'postgres',
			"SELECT fasthash_verify('pages_url', true), fastbtree_verify('pages_id', true)"
		),
		0,
		"$name has sound indexes");
}

done_testing();
