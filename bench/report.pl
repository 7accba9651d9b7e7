#!/usr/bin/perl
#
# Turn benchmark results into tables and plots.
#
# Usage: bench/report.pl [--plots] DIRECTORY...
#        bench/report.pl --docs
#
# The first form prints the tables of the runs in the given directories, and
# can draw their plots there.  The second takes every run in bench/results,
# draws its plots, and rewrites the figures in docs/benchmarks.md.

use strict;
use warnings FATAL => 'all';

use FindBin;
use lib "$FindBin::Bin/lib";

use Bench::Plots;
use Bench::Results;
use Bench::Tables;
use Bench::Targets;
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

# Return the part of the documentation that describes one run.
sub document_run
{
	my ($run) = @_;
	my $name = $run->name;

	return "## Figures on $name\n\n", environment_table($run),
	  map({ "![$_](../bench/results/$name/$_)\n\n" }
		draw_plots($run, "$FindBin::Bin/results/$name")),
	  map { "### $_\n\n" . section_tables($run, $_) } $run->sections;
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

	my @text =
	  ($head, "\n## Targets\n\n", target_table(@runs), map { document_run($_) } @runs);
	open my $new, '>', $path or die "could not write $path: $!\n";
	print {$new} join('', @text) =~ s/\n+$/\n/r;
	close $new or die "could not write $path: $!\n";
}

GetOptions(docs => \my $docs, plots => \my $plots) or exit 2;
die "usage: $0 [--plots] DIRECTORY... | --docs\n" if $docs ? @ARGV : !@ARGV;
$docs ? update_docs() : print_summary($plots, @ARGV);
