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
my $orders = 200_000 + rows(0.55);
my $users = int($orders / 4);

# Measure some intervals between checkpoints, in each of which the orders grow by
# the given share.  Returns the metrics, and the WAL of each index.
sub measure_orders
{
	my ($contender, $share, $intervals) = @_;
	my $interval = int($orders * $share);
	my $count = $intervals * $interval;
	my %sizes = sql_list(<<~"SQL");
		SELECT r.relname, sum(pg_relation_size(c.oid))
		FROM pg_class c JOIN pg_class r ON r.oid = coalesce(pg_partition_root(c.oid), c.oid)
		WHERE c.relkind = 'i' AND c.relnamespace = 'shop_$contender'::regnamespace GROUP BY 1
		SQL

	sql('CHECKPOINT',
		"SELECT pg_create_physical_replication_slot('keep_wal', true, true)");
	my ($mark, $cpu) = (wal_mark(), server_cpu_seconds());
	my %result = run_pgbench(
		'order', 8, $count,
		settings => ["search_path = shop_$contender,public"],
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
	  $_ / sql("SELECT last_value / 2 FROM shop_$contender.items_id_seq")
	  for values %sizes;
	return \%result, \%parts;
}

# The advice sees four fifths of the rows, so it gets four fifths of its default
# buffer_rows at the standard size.
create_shop('shop_btree', $users, $orders);
create_shop('shop_advised', $users, $orders, 1048576, rows(0.4));
restart(
	qw(fsync=on autovacuum=on autovacuum_naptime=10 shared_preload_libraries=fasthash));
sync_cluster();
compare(
	'orders, 8 clients',
	[qw(btree advised)],
	sub {
		my ($result, $parts) = measure_orders($_[0], 0.003, 3);

		record($_, '', $_[0], part_wal => $parts->{$_}) for sort keys %$parts;
		return %$result;
	});
compare(
	'orders, rare checkpoints',
	[qw(btree advised)],
	sub { %{ (measure_orders($_[0], 0.03, 1))[0] } },
	repeats => 1);
restart();
sql('DROP SCHEMA shop_btree, shop_advised CASCADE');
