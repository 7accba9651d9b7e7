#!/usr/bin/perl
#
# Turn benchmark results into tables and plots.
#
# Usage: bench/report.pl [--plots] DIRECTORY...
#        bench/report.pl --docs
#
# The first form prints the tables of the runs in the given directories, and
# can draw their plots there.  The second takes every run in bench/results,
# writes its tables and plots beside it, and rewrites the summary in
# docs/benchmarks.md and the plot that the README shows.

use strict;
use warnings FATAL => 'all';

use FindBin;
use lib "$FindBin::Bin/lib";

use Bench::Plots;
use Bench::Results;
use Bench::Summary;
use Bench::Tables;
use Bench::Targets;
use File::Copy;
use Getopt::Long;

sub print_summary
{
	my ($plots, @dirs) = @_;
	my @runs = map { Bench::Results->new($_) } @dirs;

	for my $run (grep { $_->sections } @runs)
	{
		printf "\n# %s: PostgreSQL %s, %s rows\n\n%s", $_, $run->environment('server'),
		  $run->environment('rows'), section_tables($run, $_)
		  for $run->sections;
	}
	print target_table(@runs);
	draw_plots($runs[$_], $dirs[$_])
	  for $plots ? grep { $runs[$_]->sections } 0 .. $#runs : ();
}

sub write_page
{
	my ($path, @text) = @_;

	open my $file, '>', $path or die "could not write $path: $!\n";
	print {$file} join('', @text) =~ s/\n+$/\n/r;
	close $file or die "could not write $path: $!\n";
}

# Write all figures of a run into its directory.
sub document_run
{
	my ($run) = @_;
	my $dir = "$FindBin::Bin/results/" . $run->name;

	write_page(
		"$dir/README.md",
		'# Figures on ' . $run->name . "\n\n",
		qq{Written by "make bench-docs". [Benchmarks](../../../docs/benchmarks.md) has the method.\n\n},
		environment_table($run),
		map({ "![$_]($_)\n\n" } draw_plots($run, $dir)),
		"## Targets\n\n",
		target_table($run),
		map { "## $_\n\n" . section_tables($run, $_) } $run->sections);
}

# Copy the write buffer's plot to the docs if the run has one, and return a link to it.
sub buffer_plot
{
	my ($run) = @_;

	return '' unless $run->cells('buffer');
	copy("$FindBin::Bin/results/" . $run->name . '/buffer.png', "$FindBin::Bin/../docs")
	  or die "could not copy buffer.png: $!\n";
	return
	  "### Where the write buffer pays\n\n![Index WAL a row at each rate of inserts](buffer.png)\n\n";
}

sub update_docs
{
	my $path = "$FindBin::Bin/../docs/benchmarks.md";
	my $marker = "<!-- The rest of this page is written by \"make bench-docs\". -->\n";
	my @runs = grep { $_->sections }
	  map { Bench::Results->new($_) } reverse sort glob "$FindBin::Bin/results/pg*";

	die "there are no results yet; run \"make bench\"\n" unless @runs;
	open my $old, '<', $path or die "could not read $path: $!\n";
	my ($head) = join('', <$old>) =~ /^(.*\Q$marker\E)/s or die "$path lacks $marker";
	close $old;

	document_run($_) for @runs;
	write_page(
		$path, $head,
		"\n## Headline figures\n\n", run_list(@runs),
		headline_table(@runs), detail_tables(@runs),
		buffer_plot($runs[0]), "## Close ratios\n\n",
		close_table(@runs), "## Losses\n\n",
		loss_table(@runs), "## Missed targets\n\n",
		missed_table(@runs) || "None.\n");

	# The release archive has no results, so the README needs a copy of its plot.
	copy("$FindBin::Bin/results/" . $runs[0]->name . '/overview.png',
		"$FindBin::Bin/../docs")
	  or die "could not copy overview.png: $!\n";
}

GetOptions(docs => \my $docs, plots => \my $plots) or exit 2;
die "usage: $0 [--plots] DIRECTORY... | --docs\n" if $docs ? @ARGV : !@ARGV;
$docs ? update_docs() : print_summary($plots, @ARGV);
