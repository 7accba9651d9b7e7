# An order-taking application, with btrees alone and with what fasthash_advice()
# proposes.  fsync, autovacuum and checkpoints are on.  A "row" is a whole order.

use strict;
use warnings FATAL => 'all';

use Bench::Pgbench;
use Bench::Run;
use Bench::Server;
use Bench::Shop;
use Bench::Wal;

# Below 200,000 orders, the smallest buffer would not reach its steady state.
my $orders = 200_000 + rows(0.2);
my $users = int($orders / 4);

# By how much the orders grow between checkpoints, and between rare ones.
my ($usual, $rare) = (0.003, 0.03);

# Measure some intervals between checkpoints, in each of which the orders grow by
# the given share.  Returns the metrics, and the WAL of each index.
sub measure_orders
{
	my ($shop, $share, $intervals) = @_;
	my $interval = int($orders * $share);
	my $count = $intervals * $interval;
	my %sizes = sql_list(<<~"SQL");
		SELECT r.relname, sum(pg_relation_size(c.oid))
		FROM pg_class c JOIN pg_class r ON r.oid = coalesce(pg_partition_root(c.oid), c.oid)
		WHERE c.relkind = 'i' AND c.relnamespace = 'shop_$shop'::regnamespace GROUP BY 1
		SQL

	sql('CHECKPOINT',
		"SELECT pg_create_physical_replication_slot('keep_wal', true, true)");
	my ($mark, $cpu) = (wal_mark(), server_cpu_seconds());
	my %result = run_pgbench(
		'order', 8, $count,
		settings => ["search_path = shop_$shop,public"],
		variables => { users => $users, orders => $orders },

		# An order takes two transactions.
		checkpoints => [ map { 2 * $interval * $_ } 1 .. $intervals - 1 ],
		latency => 1);

	$result{cpu_us} = (server_cpu_seconds() - $cpu) * 1e6 / $count;
	my $costs = wal_by_relation($mark);
	sql("SELECT pg_drop_replication_slot('keep_wal')");

	my %parts;
	for my $name (keys %$costs)
	{
		my $bytes = $costs->{$name}{bytes} / $count;

		$parts{ $sizes{$name} ? $name : 'tables and all else' } += $bytes;
		$result{wal_per_row} += $bytes;
		$result{dirtied_per_100} += 100 * ($costs->{$name}{pages} // 0) / $count;
	}
	$result{bytes_per_row} +=
	  $_ / sql("SELECT last_value / 2 FROM shop_$shop.items_id_seq")
	  for values %sizes;
	return \%result, \%parts;
}

# Each rate of checkpoints gets its own advice.  Nothing is timed with
# pg_stat_statements loaded.
create_shop('shop_btree', $users, $orders);
restart('shared_preload_libraries=pg_stat_statements');
sql('CREATE EXTENSION IF NOT EXISTS pg_stat_statements');
create_shop('shop_advised', $users, $orders, $usual);
create_shop('shop_rare', $users, $orders, $rare);
sql('DROP EXTENSION pg_stat_statements');
restart(
	qw(fsync=on autovacuum=on autovacuum_naptime=10 shared_preload_libraries=fasthash));
sync_cluster();
compare(
	'orders, 8 clients',
	[qw(btree advised)],
	sub {
		my ($result, $parts) = measure_orders($_[0], $usual, 5);

		record($_, '', $_[0], part_wal => $parts->{$_}) for sort keys %$parts;
		return %$result;
	});
compare('orders, rare checkpoints',
	[qw(btree advised)],
	sub { %{ (measure_orders($_[0] eq 'btree' ? 'btree' : 'rare', $rare, 1))[0] } });
restart();
sql('DROP SCHEMA shop_btree, shop_advised, shop_rare CASCADE');
