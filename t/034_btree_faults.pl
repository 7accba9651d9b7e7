# A sorted batch that fails in mid-flush, or crashes there, loses and doubles
# nothing: in a fastbtree and in an accelerated btree, unique or not.

use strict;
use warnings FATAL => 'all';

use Faults;
use Test::More;

my $node = new_primary(
	'main',
	'session_preload_libraries = fasthash',
	'fasthash.accelerate_btree = on',
	'fasthash.batch_unique = on');
need_fault_points($node);

$node->safe_psql(
	'postgres', q{
	CREATE EXTENSION amcheck;
	CREATE EXTENSION pgstattuple;
	CREATE TABLE t (k int8);

	-- Called while the outer statement has entries pending.  The query inside
	-- the block writes them, and the block survives the error.
	CREATE FUNCTION interrupt(point text, skip int) RETURNS boolean LANGUAGE plpgsql AS $$
	DECLARE
		ignored text;
	BEGIN
		ignored := set_config('fasthash.fault_skip', skip::text, false);
		ignored := set_config('fasthash.fault_point', point, false);
		BEGIN
			PERFORM count(*) FROM t;
		EXCEPTION WHEN internal_error OR query_canceled THEN
			RAISE NOTICE 'caught';
		END;
		ignored := set_config('fasthash.fault_point', '', false);
		RETURN true;
	END $$;
});

# Each leaf is full, so the few keys for the first ones go to core, and the many
# for the last one split it.  More rows follow the fault, and the batch is then
# sorted anew.
my $fill =
  'TRUNCATE t; INSERT INTO t SELECT g * 100 FROM generate_series(1, 2000) g; REINDEX TABLE t';
my $keys = q{
	SELECT CASE WHEN g > 2000 AND g % 100 = 0 THEN (g - 2000) * 360 + 1 ELSE 300000 + g * 7919 % 10007 END
	FROM generate_series(1, 3000) g};

# The rows that are not batched keep away from the first leaf, which the others split.
my $leftmost = q{
	SELECT CASE WHEN g <= 16 THEN 300000 + g ELSE -(g * 7919 % 10007) END
	FROM generate_series(1, 3000) g};
my @points = qw(btree-flush btree-flush-core btree-split btree-split-filled);

for my $index ('INDEX i ON t USING fastbtree', 'INDEX i ON t', 'UNIQUE INDEX i ON t')
{
	my $check =
	  $index =~ /fastbtree/
	  ? q{SELECT entries FROM fastbtree_stats('i'), fastbtree_verify('i', true)}
	  : q{SELECT tuple_count FROM pgstattuple('i'), bt_index_parent_check('i', true, true)};

	$node->safe_psql('postgres',
		"DROP INDEX IF EXISTS i; CREATE $index (k) WITH (fillfactor = 100)");

	for my $point (@points)
	{
		for my $skip (0, 2)
		{
			my (undef, $output, $notices) = $node->psql('postgres',
				"$fill; INSERT INTO t $keys WHERE g <> 2600 OR interrupt('$point', $skip); $check"
			);

			like($notices, qr/caught/, "$index: pass $skip of $point fails");
			is($output, 5000, 'each row has one entry');
		}
	}

	# The cancel arrives before the sort, which is the first to look for one.
	my (undef, $output, $notices) = $node->psql(
		'postgres', qq{$fill; SET fasthash.fault_action = cancel;
		INSERT INTO t $keys WHERE g <> 2600 OR interrupt('batch-start', 0); $check});
	like($notices, qr/caught/, "$index: a sort is canceled");
	is($output, 5000, 'each row has one entry');

	# The next batch meets the split that the crash has left incomplete.
	for my $point (qw(btree-split btree-split-filled))
	{
		my $offset = -s $node->logfile;

		$node->psql('postgres',
			"$fill;" . arm($point, 'crash', 1) . "INSERT INTO t $leftmost");
		wait_for_recovery($node, $offset);
		is( $node->safe_psql(
				'postgres',
				"VACUUM (INDEX_CLEANUP ON) t; INSERT INTO t $leftmost; $check"),
			5000,
			"$index: a crash at $point leaves a sound index");
	}
}

done_testing();
