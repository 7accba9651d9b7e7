# One-row transactions with fsync on, a checkpoint for every 0.3% of the table,
# and indexes far larger than shared_buffers; and replaying them after a crash.

use strict;
use warnings FATAL => 'all';

use Bench::Buffer;
use Bench::Contenders;
use Bench::Pgbench;
use Bench::Run;
use Bench::Server;
use Bench::Wal;

my @indexes = ('btree', 'fasthash', 'fasthash buffered');
my $rows = rows(4);
my $interval = int($rows * 0.003);

# fasthash takes 16 bytes a row, which is eight times this.
my @settings = ('fsync=on', 'shared_buffers=' . (128 + int($rows * 2 / 8192)));

fill_table(table_of($_), $rows, $_) for @indexes;
restart(@settings);
sync_cluster();

compare(
	'one-row transactions, 8 clients',
	\@indexes,
	sub {
		measure_pgbench(
			$_[0], 'insert_uuid', 8, 2 * $interval,
			checkpoints => [$interval],
			latency => 1);
	});

compare(
	'crash recovery',
	\@indexes,
	sub {
		my $table = table_of($_[0]);
		my $new = "SELECT count(*) FROM $table WHERE ctid >= '(%d,0)'";

		$new = sprintf $new, sql("SELECT pg_relation_size('$table') / 8192 / 10 * 9");
		my $before = sql($new);

		sql('CHECKPOINT', 'SET synchronous_commit = off');
		insert_singly($table, $interval);
		sql('RESET synchronous_commit');
		wal_mark();

		my $ns = crash_and_recover(@settings);
		sql($new) == $before + $interval or die "recovery lost rows\n";
		return (ns_per_row => $ns / $interval);
	});
restart();
