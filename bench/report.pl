#!/usr/bin/perl
#
# Turn benchmark results into tables and plots.
#
# Usage: bench/report.pl DIRECTORY...
#        bench/report.pl --docs [DIRECTORY...]
#
# The first form prints the full tables of the runs in the given directories.  The
# second rewrites the tables of docs/benchmarks.md and the plots in docs, by default
# from every run in bench/results.

use strict;
use warnings FATAL => 'all';

use FindBin;
use lib "$FindBin::Bin/lib";

use Bench::Plots;
use Bench::Results;
use Bench::Summary;
use Bench::Tables;
use File::Basename;
use Getopt::Long;

sub print_tables
{
	my (@runs) = @_;

	for my $run (@runs)
	{
		printf "\n# %s: PostgreSQL %s, %s rows\n\n%s", $_,
		  $run->environment($_, 'server'),
		  $run->environment($_, 'rows'), section_tables($run, $_)
		  for $run->sections;
	}
}

# Each table replaces what the page has between its two markers.
sub update_docs
{
	my (@runs) = @_;
	my $path = "$FindBin::Bin/../docs/benchmarks.md";

	die "there are no results yet; run \"make bench\"\n" unless @runs;
	open my $old, '<', $path or die "could not read $path: $!\n";
	my $page = join '', <$old>;
	close $old;

	my %tables = summary_tables(@runs);
	for my $name (sort keys %tables)
	{
		$page =~
		  s/(<!-- make bench-docs: $name -->\n).*?(<!-- end -->)/$1\n$tables{$name}$2/s
		  or die "$path has no place for the table \"$name\"\n";
	}

	open my $new, '>', $path or die "could not write $path: $!\n";
	print {$new} $page;
	close $new or die "could not write $path: $!\n";
	draw_plots($runs[0], dirname($path));
}

GetOptions(docs => \my $docs) or exit 2;
die "usage: $0 DIRECTORY... | --docs [DIRECTORY...]\n" unless $docs || @ARGV;

my @runs = grep { $_->sections }
  map { Bench::Results->new($_) }
  @ARGV ? @ARGV : reverse sort glob "$FindBin::Bin/results/pg*";

$docs ? update_docs(@runs) : print_tables(@runs);
