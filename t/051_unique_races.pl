# Racing upserts and deletions neither duplicate a key nor lose an increment.

use strict;
use warnings FATAL => 'all';

use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my ($clients, $transactions) = (6, 250);

my $node = PostgreSQL::Test::Cluster->new('main');
$node->init;
$node->append_conf(
	'postgresql.conf', q{
	log_statement = none
	client_min_messages = error
	enable_seqscan = off
	jit = off
});
$node->start;
$node->safe_psql('postgres', 'CREATE EXTENSION fasthash');
$node->safe_psql('postgres', slurp_file('sql/unique_setup.psql'));
$node->safe_psql('postgres',
	'ALTER DATABASE postgres SET search_path = unique_test, public');

# The clients move from key to key together, so that they race to insert each.
my $number = "(nextval('clock') / 12 + :spread)::text";

foreach my $case (
	[ 'short keys', 'fasthash (k)', $number ],
	[ 'keys with one hash', 'fasthash (k colliding_ops)', $number ],
	[ 'TOASTed keys', 'fasthash (k)', "long_key('') || $number" ],
	[ 'fastbtree', 'fastbtree (k)', $number ])
{
	my ($name, $index, $key) = @$case;
	my ($method) = $index =~ /^(\w+)/;

	# Every third update changes an indexed column, and so is not HOT.
	$node->safe_psql(
		'postgres', qq{
		CREATE SEQUENCE clock;
		CREATE TABLE t (k text, n int, third int DEFAULT 0);
		CREATE UNIQUE INDEX t_k ON t USING $index;
		CREATE INDEX ON t (third);
		CREATE TABLE removed (n int);
	});
	$node->pgbench(
		"--no-vacuum --client=$clients --transactions=$transactions",
		0,
		[qr/processed: ${\ ($clients * $transactions)}\//],
		[qr/^$/],
		"upserts of $name",
		{
			$name =~ s/\W/_/gr => qq{
			\\set spread random(0, 1)
			\\set chance random(1, 100)
			INSERT INTO t VALUES ($key, 1)
			ON CONFLICT (k) DO UPDATE SET n = t.n + 1, third = t.n / 3;
			\\if :chance <= 20
			WITH d AS (DELETE FROM t WHERE k = (SELECT $key) RETURNING n)
			INSERT INTO removed TABLE d;
			\\elif :chance = 100
			VACUUM (INDEX_CLEANUP ON, SKIP_LOCKED, TRUNCATE OFF) t;
			\\endif
		}
		});
	is( $node->safe_psql(
			'postgres', qq{
			SELECT sum(n) + (SELECT sum(n) FROM removed), count(*) - count(DISTINCT k),
				   ${method}_verify('t_k', true)
			FROM t;
			DROP TABLE t, removed;
			DROP SEQUENCE clock;
		}),
		$clients * $transactions . '|0|',
		'each is counted once, and no key is there twice');
}

done_testing();
