# Accelerated btrees beside other sessions and from older servers: a VACUUM in
# mid-scan, a partition that is locked, an index of version 3, and
# a damaged one.

use strict;
use warnings FATAL => 'all';

use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = PostgreSQL::Test::Cluster->new('main');
my ($initdb_help) = run_command([ 'initdb', '--help' ]);
$node->init(extra => [ $initdb_help =~ /(--no-data-checksums)/ ]);
$node->append_conf(
	'postgresql.conf', q{
	autovacuum = off
	session_preload_libraries = fasthash
	fasthash.accelerate_btree = on
});
$node->start;

sub sql { return $node->safe_psql('postgres', shift) }

sql('CREATE EXTENSION fasthash; CREATE EXTENSION pgstattuple; CREATE EXTENSION amcheck');
my $counter = q{SELECT value FROM fasthash_activity() WHERE counter = };

# The first blocks are free.  A cursor's pin then stops VACUUM on a later leaf,
# while a batch moves dead entries from the last leaf back to those blocks.
sql(q{CREATE TABLE t AS SELECT g * 1000::int8 AS k FROM generate_series(1, 7320) g;
	  CREATE INDEX i ON t (k);
	  DELETE FROM t WHERE k <= 3000000; VACUUM (INDEX_CLEANUP ON) t;
	  SELECT txid_current(); SELECT txid_current();
	  DELETE FROM t WHERE k = 3001000; VACUUM (INDEX_CLEANUP ON) t;
	  DELETE FROM t WHERE k > 7000000 AND k % 2000 = 0});

my $reader = $node->background_psql('postgres');
$reader->query_safe(
	q{BEGIN; SET enable_seqscan = off; DECLARE c CURSOR FOR SELECT k FROM t WHERE k > 5000000 ORDER BY k; FETCH c}
);
my $vacuum = $node->background_psql('postgres');
$vacuum->query_until(qr/started/,
	"\\echo started\nVACUUM (INDEX_CLEANUP ON, TRUNCATE OFF) t;\n");
$node->poll_query_until('postgres',
	"SELECT count(*) = 1 FROM pg_stat_activity WHERE wait_event IN ('BufferPin', 'BufferCleanup')"
) or die 'VACUUM did not wait';

my $size = sql("SELECT pg_relation_size('i')");
cmp_ok(
	sql(qq{INSERT INTO t SELECT 7000001 + g * 7919 % 1009 * 300 FROM generate_series(1, 1000) g; $counter 'leaf_splits'}
	),
	'>', 1,
	'a batch splits the last leaf');
is(sql("SELECT pg_relation_size('i')"), $size, 'onto blocks that VACUUM has passed');
$reader->quit;
$vacuum->query_safe('SELECT');
$vacuum->quit;
is( sql(q{SELECT tuple_count + dead_tuple_count - (SELECT count(*) FROM t) FROM pgstattuple('i'), bt_index_parent_check('i', true)}
	),
	0,
	'VACUUM follows the entries');

sql(q{CREATE TABLE parent (k int) PARTITION BY LIST ((k > 0));
	  CREATE TABLE wanted PARTITION OF parent FOR VALUES IN (true);
	  CREATE TABLE locked PARTITION OF parent FOR VALUES IN (false);
	  CREATE INDEX ON parent (k)});
my $locker = $node->background_psql('postgres');
$locker->query_safe('BEGIN; LOCK locked');
is( sql("SET lock_timeout = '5s'; COPY parent FROM STDIN;\n"
		  . join("\n", 1 .. 116, '\.', "$counter 'accelerated_entries'")),
	100,
	'COPY passes over a partition that is locked');
$locker->quit;

sub overwrite
{
	my ($path, $offset, $bytes) = @_;

	open my $file, '+<:raw', $path or die "cannot open $path: $!";
	sysseek($file, $offset, 0) and syswrite($file, $bytes) or die $!;
	close $file;
	return;
}

# An empty index differs from one that pg_upgrade has kept only in its version.
sql('CREATE TABLE old (k int); CREATE INDEX old_k ON old (k) WITH (deduplicate_items = off)'
);
my $path = $node->data_dir . '/' . sql("SELECT pg_relation_filepath('old_k')");
$node->stop;
overwrite($path, 28, pack('L', 3));
overwrite($path, 64, "\0");
$node->start;
is( sql(qq{INSERT INTO old SELECT g % 7 FROM generate_series(1, 2000) g; $counter 'accelerated_entries';
		   SELECT count(*) FROM old, bt_index_parent_check('old_k', true)}),
	"0\n2000",
	'an index from before PostgreSQL 12 is left to core');

# A leaf that claims an oversized tuple is not copied.
sql('CREATE TABLE damaged AS SELECT generate_series(1, 300) AS k; CREATE INDEX damaged_k ON damaged (k)'
);
$path = $node->data_dir . '/' . sql("SELECT pg_relation_filepath('damaged_k')");
$node->stop;
overwrite($path, 2 * 8192 - 16 - 5 * 16 + 6, pack('S', 0x1FF8));
$node->start;
my (undef, undef, $errors) =
  $node->psql('postgres', 'INSERT INTO damaged SELECT generate_series(301, 600)');
like(
	$errors,
	qr/"damaged_k" is corrupted at block 1\n.*impossible size/,
	'a damaged leaf is an error');

# Nor is a leaf split whose right link is wrong.  The leaves are 1, 2 and 4.
foreach my $case ([ 1, 'links to itself' ], [ 4, 'does not link back' ])
{
	my ($next, $detail) = @$case;

	sql(qq{CREATE TABLE linked$next AS SELECT g * 1000 AS k FROM generate_series(1, 1000) g;
		   CREATE INDEX linked_k$next ON linked$next (k)});
	$path = $node->data_dir . '/' . sql("SELECT pg_relation_filepath('linked_k$next')");
	$node->stop;
	overwrite($path, 2 * 8192 - 12, pack('L', $next));
	$node->start;
	(undef, undef, $errors) =
	  $node->psql('postgres', "INSERT INTO linked$next SELECT generate_series(1, 900)");
	like($errors, qr/is corrupted at block $next\n.*$detail/, "a leaf that $detail");
}

done_testing();
