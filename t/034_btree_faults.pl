# A fastbtree batch that fails in mid-flush loses and doubles nothing.

use strict;
use warnings FATAL => 'all';

use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = PostgreSQL::Test::Cluster->new('main');
$node->init;
$node->start;
$node->safe_psql(
	'postgres', q{
	CREATE EXTENSION fasthash;
	CREATE TABLE t (k int8);
	CREATE INDEX i ON t USING fastbtree (k);

	-- Called while the outer statement has entries pending.  The query inside
	-- the block writes them, and the block survives the error.
	CREATE FUNCTION interrupt(g int, point text, skip int) RETURNS int LANGUAGE plpgsql AS $$
	DECLARE
		ignored text;
	BEGIN
		ignored := set_config('fasthash.fault_skip', skip::text, false);
		ignored := set_config('fasthash.fault_point', point, false);
		BEGIN
			PERFORM count(*) FROM t;
		EXCEPTION WHEN internal_error THEN
			RAISE NOTICE 'caught';
		END;
		ignored := set_config('fasthash.fault_point', '', false);
		RETURN g;
	END $$;
});

my $has_faults = $node->safe_psql('postgres',
	q{LOAD 'fasthash'; SELECT count(*) FROM pg_settings WHERE name = 'fasthash.fault_point'}
);
my $check = q{SELECT entries, fastbtree_verify('i', true) FROM fastbtree_stats('i')};

# At row 2,000 the batch holds several leaves' worth of work: a record of ours,
# a split by core, and another record.
foreach my $case (
	[ 'btree-flush', 0 ],
	[ 'btree-flush', 1 ],
	[ 'btree-flush', 2 ],
	[ 'btree-flush-core', 0 ])
{
	my ($point, $skip) = @$case;
	my (undef, $output, $notices) = $node->psql(
		'postgres', qq{
		TRUNCATE t;
		INSERT INTO t SELECT CASE g WHEN 2000 THEN interrupt(g, '$point', $skip) ELSE g END
		FROM generate_series(1, 3000) g;
		$check});

	is($output, '3000|', "each row has one entry after $point $skip");
	is(!!($notices =~ /caught/),
		!!$has_faults, 'the fault fired, if the build has faults');
}

done_testing();
