# Long operations stop soon after a cancel.

use strict;
use warnings FATAL => 'all';

use Faults;
use Test::More;

my $node = new_primary('node');
need_fault_points($node);

# Each of these indexes has hundreds of buckets, or dozens of posting leaves, which
# takes fewer rows if they are not packed.
$node->safe_psql(
	'postgres', q{
	CREATE TABLE spread AS SELECT g::bigint k, 0 v FROM generate_series(1, 20000) g;
	CREATE INDEX spread_k ON spread USING fasthash (k) WITH (fillfactor = 10);
	CREATE TABLE pairs AS TABLE spread;
	CREATE INDEX pairs_k ON pairs USING fasthash (v, k) WITH (fillfactor = 10);
	CREATE TABLE repeated AS SELECT 0::bigint k, g v FROM generate_series(1, 80000) g;
	SET fasthash.debug_pack = off;
	CREATE INDEX repeated_k ON repeated USING fasthash (k);
	RESET fasthash.debug_pack;
	CREATE TABLE empty (k bigint);
	CREATE INDEX empty_k ON empty USING fasthash (k) WITH (fillfactor = 10);
	DELETE FROM spread WHERE k = 1;
	DELETE FROM repeated WHERE v = 1});

# Time is too unsteady to measure, so count the pages that are read instead.
# Reading ahead would add some, depending on the disk.
my $skip = 20;
for my $case (
	[
		'a bitmap scan',
		repeated =>
		  'SET enable_indexscan = off; SELECT count(*) FROM repeated WHERE k = 0'
	],
	[
		'an index scan',
		repeated =>
		  'SET enable_bitmapscan = off; SELECT count(*) FROM repeated WHERE k = 0'
	],
	[
		'a scan of an array',
		spread =>
		  'SELECT count(*) FROM spread WHERE k = ANY (ARRAY(SELECT generate_series(-5000, 0::bigint)))'
	],
	[ 'a scan of all buckets', pairs => 'SELECT count(*) FROM pairs WHERE v = 1' ],
	[ 'verifying buckets', spread => "SELECT fasthash_verify('spread_k')" ],
	[ 'verifying a posting tree', repeated => "SELECT fasthash_verify('repeated_k')" ],
	[ 'VACUUM of buckets', spread => 'VACUUM (INDEX_CLEANUP ON) spread' ],
	[ 'VACUUM of a posting tree', repeated => 'VACUUM (INDEX_CLEANUP ON) repeated' ],
	[
		'growth for a batch',
		empty => 'INSERT INTO empty SELECT generate_series(1, 20000)'
	],
	[ 'writing a batch', spread => 'INSERT INTO spread SELECT generate_series(1, 140)' ],
	[
		'writing a batch of one key',
		repeated => 'INSERT INTO repeated SELECT 0 FROM generate_series(1, 50000)'
	],)
{
	my ($name, $table, $sql) = @$case;
	my $pages = "pg_stat_get_blocks_fetched('${table}_k'::regclass)";

	# The first rows of a statement are written one by one, before its batch.
	my $passes = $sql =~ /^INSERT/ ? $skip + 60 : $skip;
	my (undef, $output, $errors) = $node->psql(
		'postgres',
		"SELECT $pages AS before \\gset\n"
		  . arm('page-read', 'cancel', $passes) . qq{
		SET enable_seqscan = off;
		SET effective_io_concurrency = 0;
		$sql;
		SELECT pg_stat_force_next_flush() \\gset
		SELECT $pages - :before},
		on_error_stop => 0);

	like($errors, qr/canceling statement due to user request/, "$name is canceled");

	# A split also reads the metapage, which is no pass of the fault point.
	cmp_ok(
		$output, '<',
		($table eq 'empty' ? 2 * $passes : $passes) + 25,
		'within a few pages');
}
is(check_index($node, 'spread_k'), 19999, 'the canceled statements leave no trace');
is(check_index($node, 'empty_k'), 0, 'not even in an index that was growing');

# This would go on for hours.
for my $method (qw(fasthash fastbtree))
{
	my (undef, $output, $errors) = $node->psql(
		'postgres', qq{
		CREATE TABLE t_$method (k bigint);
		CREATE INDEX $method ON t_$method USING $method (k);
		SET statement_timeout = '100ms';
		INSERT INTO t_$method SELECT generate_series(1, 10000000000);
		RESET statement_timeout;
		INSERT INTO t_$method VALUES (1);
		SELECT check_index('$method')},
		on_error_stop => 0,
		timeout => $PostgreSQL::Test::Utils::timeout_default);

	like($errors, qr/statement timeout/, "$method: a timeout ends an endless insert");
	is($output, 1, "$method: the session goes on");
}

done_testing();
