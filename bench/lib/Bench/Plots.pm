# Draws the manual's plots, by handing a run's figures to the scripts in bench/plots.

package Bench::Plots;

use strict;
use warnings FATAL => 'all';

use Exporter 'import';
use FindBin;

our @EXPORT = qw(draw_plots);

# Return the rows of the overview: a label, a speed over btree's, and the number
# of the way that gives it, as overview.gp names them.
sub overview
{
	my ($results) = @_;
	#<<< one bar a line
	my @bars = (
		[ 'COPY into a table with four btrees', 1, writes => 'COPY', 'btree batch_unique' ],
		[ 'A backfill', 1, writes => 'backfill', 'btree accelerated' ],
		[ 'A driver, 20 rows a statement', 1, writes => '20 rows a statement, long transactions', 'btree batch_scope' ],
		[ 'One row a transaction', 1, writes => 'one row a transaction', 'btree batch_scope' ],
		[ 'COPY with foreign keys, GIN and more', 1, typical => 'all together', 'btree batch_unique' ],
		[ 'COPY of random UUIDs', 2, uuid => 'COPY', 'fasthash' ],
		[ 'CREATE INDEX', 2, uuid => 'CREATE INDEX', 'fasthash' ],
		[ 'Lookups in a join', 2, uuid => 'lookup', 'fasthash' ]);
	#>>>
	my @rows;

	for my $bar (@bars)
	{
		my ($label, $way, $section, $workload, $contender) = @$bar;
		my $speed =
		  $results->speedup('btree', $section, $workload, '', $contender, 'ns_per_row');

		push @rows, [ qq{"$label"}, $speed, $way ] if defined $speed;
	}
	return @rows;
}

# Return each rate of inserts, and each contender's index WAL at that rate.
sub buffer
{
	my ($results) = @_;
	my @case = (buffer => 'one-row inserts, by percent between checkpoints');

	return map {
		my $point = $_;
		[
			$point,
			map { $results->value(@case, $point, $_, 'index_wal_per_row') // 'NaN' }
			  'btree',
			'hash',
			'fasthash',
			'fasthash buffered'
		]
	} $results->points(@case);
}

# Run a gnuplot script with the given rows as $data, unless there are none.
sub draw
{
	my ($results, $dir, $name, @rows) = @_;
	my $server = $results->environment(($results->sections)[0], 'server') =~ s/\D.*//r;

	return unless @rows;
	open my $gnuplot, '|-', 'gnuplot' or die "could not run gnuplot: $!\n";
	print {$gnuplot} "\$data << END\n", map({ "@$_\n" } @rows), "END\n",
	  "server = 'PostgreSQL $server'\n",
	  "load '$FindBin::Bin/plots/style.gp'\n", "set output '$dir/$name.png'\n",
	  "load '$FindBin::Bin/plots/$name.gp'\n";
	close $gnuplot or die "gnuplot failed on $name.gp\n";
}

# Draw into a directory the plots whose figures the run has.
sub draw_plots
{
	my ($results, $dir) = @_;

	draw($results, $dir, overview => overview($results));
	draw($results, $dir, buffer => buffer($results));
}

1;
