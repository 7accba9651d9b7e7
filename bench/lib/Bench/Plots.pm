# Draws a run's plots, by handing its figures to the scripts in bench/plots.

package Bench::Plots;

use strict;
use warnings FATAL => 'all';

use Exporter 'import';
use FindBin;

our @EXPORT = qw(draw_plots);

my @hash_rivals = qw(btree hash fasthash);

# Return the rows of a line plot: each point, and each contender's value there.
sub series
{
	my ($results, $section, $workload, $metric, @others) = @_;

	return [
		map {
			my $point = $_;
			[
				$point,
				map { $results->value($section, $workload, $point, $_, $metric) }
				  @hash_rivals,
				@others
			]
		} $results->points($section, $workload)
	];
}

# Return the rows of the overview: a label, a speed over btree's, and the number
# of the way that gives it, as overview.gp names them.
sub overview
{
	my ($results) = @_;
	#<<< one bar a line
	my @bars = (
		[ 'COPY into a table with four btrees', 1, unique => 'a table with four indexes', 'btree batch_unique' ],
		[ 'COPY of a foreign key', 1, accelerated => 'a foreign key', 'btree accelerated' ],
		[ 'COPY of random UUIDs', 1, accelerated => 'random UUIDs', 'btree accelerated' ],
		[ 'COPY of random UUIDs', 2, uuid => 'COPY', 'fasthash' ],
		[ 'CREATE INDEX', 2, uuid => 'CREATE INDEX', 'fasthash' ],
		[ 'Lookups in a join', 2, uuid => 'lookup', 'fasthash' ],
		[ 'An application, one row a statement', 2, application => 'orders, 8 clients', 'advised' ],
		[ 'A load of random int8', 3, ascending => 'random int8', 'fastbtree' ],
		[ 'A load of ascending int8', 3, ascending => 'ascending int8', 'fastbtree' ]);
	#>>>
	my @rows;

	for my $bar (@bars)
	{
		my ($label, $way, $section, $workload, $contender) = @$bar;
		my $metric = $section eq 'application' ? 'rows_per_second' : 'ns_per_row';
		my $speed =
		  $results->speedup('btree', $section, $workload, '', $contender, $metric);

		push @rows, [ qq{"$label"}, $speed, $way ] if defined $speed;
	}
	return \@rows;
}

# Run a gnuplot script with the given data blocks, unless one is empty.
sub draw
{
	my ($results, $script, $path, %blocks) = @_;
	my $server = $results->environment(($results->sections)[0], 'server') =~ s/ .*//r;

	return if grep { !@$_ } values %blocks;
	open my $gnuplot, '|-', 'gnuplot' or die "could not run gnuplot: $!\n";
	for my $name (keys %blocks)
	{
		print {$gnuplot} "\$$name << END\n",
		  map({ join(' ', map { $_ // 'NaN' } @$_) . "\n" } @{ $blocks{$name} }), "END\n";
	}
	print {$gnuplot} "server = 'PostgreSQL $server'\n",
	  "load '$FindBin::Bin/plots/style.gp'\n", "set output '$path'\n",
	  "load '$FindBin::Bin/plots/$script.gp'\n";
	close $gnuplot or die "gnuplot failed on $script.gp\n";
}

# Draw the named plots, or else all, into a directory, if the run has their figures.
sub draw_plots
{
	my ($results, $dir, @names) = @_;
	my %plots = (
		overview => { speeds => overview($results) },
		clients => {
			one => series(
				$results,
				scaling => '1 an INSERT, growing, by clients',
				'rows_per_second'),
			ten => series(
				$results,
				scaling => '10 an INSERT, growing, by clients',
				'rows_per_second')
		},
		buffer => {
			wal => series(
				$results,
				buffer => 'one-row inserts, by percent between checkpoints',
				'index_wal_per_row', 'fasthash buffered')
		},
		size => {
			growth => series($results, growth => 'random int8, by rows', 'bytes_per_row'),
			updates => series(
				$results,
				churn => 'updates without VACUUM, by round',
				'bytes_per_row')
		});

	draw($results, $_, "$dir/$_.png", %{ $plots{$_} })
	  for @names ? @names : sort keys %plots;
}

1;
