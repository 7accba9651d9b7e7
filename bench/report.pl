#!/usr/bin/perl
#
# Turn benchmark results into tables and plots.
#
# Usage: bench/report.pl [--plots] DIRECTORY...
#        bench/report.pl --docs
#
# The first form prints the tables of the runs in the given directories, and
# can draw their plots there.  The second takes every run in bench/results, and
# rewrites the figures of docs/benchmarks.md and the plots in docs.

use strict;
use warnings FATAL => 'all';

use FindBin;
use lib "$FindBin::Bin/lib";

use Bench::Plots;
use Bench::Results;
use Bench::Summary;
use Bench::Tables;
use Bench::Targets;
use File::Basename;
use Getopt::Long;

sub print_summary
{
	my ($plots, @dirs) = @_;
	my @runs = map { Bench::Results->new($_) } @dirs;

	for my $run (grep { $_->sections } @runs)
	{
		printf "\n# %s: PostgreSQL %s, %s rows\n\n%s", $_,
		  $run->environment($_, 'server'),
		  $run->environment($_, 'rows'), section_tables($run, $_)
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

# Return the section that shows the write buffer's plot, if the run has its figures.
sub buffer_plot
{
	my ($run) = @_;

	return '' unless $run->cells('buffer');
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

	write_page(
		$path, $head,
		"\n## Headline figures\n\n", headline_table(@runs),
		detail_tables(@runs), buffer_plot($runs[0]),
		"## Close ratios\n\n", close_table(@runs),
		"## Losses\n\n", loss_table(@runs),
		"## Servers and hardware\n\n", hardware_table(@runs));
	draw_plots($runs[0], dirname($path), qw(overview buffer));
}

GetOptions(docs => \my $docs, plots => \my $plots) or exit 2;
die "usage: $0 [--plots] DIRECTORY... | --docs\n" if $docs ? @ARGV : !@ARGV;
$docs ? update_docs() : print_summary($plots, @ARGV);
