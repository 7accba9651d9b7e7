# Random UUID keys: loads, lookups, builds and VACUUM.

use strict;
use warnings FATAL => 'all';

use Bench::Contenders;
use Bench::Keys;
use Bench::Measure;
use Bench::Run;
use Bench::Server;

my $kind = 'random uuid';
my @indexes = qw(btree hash fasthash);
my @loaders = ('no index', @indexes, 'fasthash unbatched');

compare(
	'COPY',
	[ 'no index', @indexes ],
	sub { measure_load($_[0], $kind, rows(), copy => 1) });
compare('INSERT ... SELECT', \@loaders, sub { measure_load($_[0], $kind, rows()) });

# The rest works on the tables that the last load left.
my $count = rows(1 / 8);
my $present = probe_table($kind, rows(), $count);
my $absent = key_table($kind, rows() + 1, rows() + $count);

sql('VACUUM (ANALYZE)');
compare('lookup', \@indexes, sub { measure_lookups($_[0], $present, $count) });
compare('lookup of absent keys', \@indexes, sub { measure_lookups($_[0], $absent, 0) });
compare('lookup, index-only if possible',
	\@indexes, sub { measure_lookups($_[0], $present, $count, index_only => 1) });

# Each page's first change after a checkpoint logs all of it.
my $few = rows(1 / 100);
compare(
	'insert 1% after a checkpoint',
	\@loaders,
	sub {
		my ($contender) = @_;
		my $table = table_of($contender);

		sql('CHECKPOINT', 'BEGIN');
		my %result =
		  measure_insert($contender,
			"INSERT INTO $table SELECT k FROM $absent LIMIT $few", $few);
		sql('ROLLBACK');
		return %result;
	},
	repeats => 1);

my $build = sub { measure_build($_[0], table_of($_[0]), rows()) };
compare('CREATE INDEX', \@indexes, $build, repeats => 5);
sql('SET max_parallel_maintenance_workers = 2');
compare('CREATE INDEX, parallel if possible', \@indexes, $build);
sql('RESET max_parallel_maintenance_workers');

compare(
	'VACUUM after deleting 5%',
	\@indexes,
	sub {
		my $table = table_of($_[0]);

		sql("DELETE FROM $table WHERE random() < 0.05");
		return (ns_per_row => timed("VACUUM (INDEX_CLEANUP ON) $table") / rows());
	},
	repeats => 9);
