# Indexes of more than five times shared_buffers: on a model of a slow disk, on
# the real one with the kernel's cache dropped, and in that cache.

use strict;
use warnings FATAL => 'all';

use Bench::Disk;
use Bench::Loads;
use Bench::Pipeline;
use Bench::Run;
use Bench::Server;

my $inserted = rows(1 / 2);
my $columns = four_indexes($inserted);

# The contenders that have btrees take turns on one table.
fill_loaded($columns, $inserted);
sql('CREATE TABLE bare (LIKE loaded)');

# Measure $rows further rows, given the options of measure_pipeline().  Without the
# checkpoint, whoever came first would log the images of pages for the others.
sub measure_inserts
{
	my ($contender, $rows, %options) = @_;

	%options = (%options, table => 'bare', suffix => '') if $contender eq 'no index';
	$inserted += $rows;
	sql('CHECKPOINT');
	return measure_pipeline($contender, $columns, $inserted - $rows + 1, $inserted,
		%options);
}

my @small = small_memory();
my @contenders = ('no index', 'btree', 'btree batch_unique');
my %large = (statement => 1000, transaction => 1000);
my %single = (statement => 1, transaction => 1);
my %ahead = (required => { prefetches => 0.1 });

# Fill the buffers, as they are in a server that has been running.
restart_on_slow_disk(@small);
measure_inserts('btree batch_unique', 10_000, %large);

compare('model: 1,000 rows a statement',
	\@contenders, sub { measure_inserts($_[0], 4000, %large, %ahead) });
compare(
	'model: upserts of 1,000 rows',
	\@contenders,
	sub {
		measure_inserts($_[0], 2000, %large, %ahead,
			suffix => 'ON CONFLICT (k1) DO NOTHING');
	});
compare('model: one row a transaction',
	\@contenders, sub { measure_inserts($_[0], 2000, %single, %ahead) });

restart(@small);
compare(
	'real disk: 1,000 rows a statement',
	\@contenders,
	sub { drop_cache(); measure_inserts($_[0], 3000, %large) },
	repeats => 5);

sql("SELECT pg_prewarm(oid, 'read') FROM pg_class WHERE relname LIKE 'loaded%'");
compare("kernel's cache: 1,000 rows a statement",
	\@contenders, sub { measure_inserts($_[0], 20_000, %large) });
restart();
