#!/usr/bin/perl
#
# The benchmark driver: runs sections against a throwaway cluster, and writes
# a CSV file for each.  Start it through scripts/bench, which makes that cluster
# and describes the options.

use strict;
use warnings FATAL => 'all';

use FindBin;
use lib "$FindBin::Bin/lib";

use Bench::Run ();
use Bench::Server qw(restart);
use Getopt::Long;

my %options = (rows => 2_000_000, revision => 'unknown');

GetOptions(\%options, qw(output=s revision=s rows=i repeats=i))
  or exit 2;
die "run this through scripts/bench\n" unless $options{output} && $ENV{PGDATA};
die "--rows must be at least 10000\n" if $options{rows} < 10_000;

my @all = map { m{/\d+_(\w+)\.pl$} } my @paths = sort glob "$FindBin::Bin/sections/*.pl";
my %paths = map { $all[$_] => $paths[$_] } 0 .. $#all;
my @sections = @ARGV ? @ARGV : @all;

$paths{$_} or die "there is no section \"$_\"; choose from: @all\n" for @sections;

# One section's failure does not cost the others their results.  It may have
# left the server with settings of its own.
my @failed;
for my $section (@sections)
{
	next if eval { Bench::Run::run_section($section, $paths{$section}, %options); 1 };
	print STDERR "\n$@";
	push @failed, $section;
	restart();
}
die "these sections failed: @failed\n" if @failed;
