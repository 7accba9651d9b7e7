#!/usr/bin/perl
#
# Check that the includes under src/ point one way.  A directory may include
# only those that it stands on, and the modules, each a .c file with its header,
# must have no cycle.
#
# Usage: perl scripts/lib/layers.pl

use strict;
use warnings FATAL => 'all';

use File::Basename qw(dirname);
use File::Find;

# What each directory stands on, and thereby on whatever that does.
my %below = (
	'compat' => [],
	'base' => ['compat'],
	'batch' => ['base'],
	'opclass' => ['base'],
	'ddl' => ['opclass'],
	'btree' => ['batch'],
	'hash/format' => [qw(batch opclass)],
	'hash/storage' => ['hash/format'],
	'hash/bucket' => ['hash/storage'],
	'hash/rows' => ['hash/bucket'],
	'hash/check' => ['hash/bucket'],
	'hash/build' => ['hash/rows'],
	'hash/scan' => ['hash/rows'],
	'hash' => [qw(hash/build hash/check hash/scan)],
	'admin' => [qw(btree hash ddl)],
	'.' => ['admin']);

my (%uses, %visited, @faults);

sub may_include
{
	my ($upper, $lower) = @_;

	return $upper eq $lower || grep { may_include($_, $lower) } @{ $below{$upper} };
}

sub read_includes
{
	my ($file) = @_;
	my $module = $file =~ s/\.[ch]$//r;
	my $directory = dirname($file);

	die "$0 does not know the layer of src/$directory\n" unless $below{$directory};
	open my $handle, '<', $file or die "could not open $file: $!";
	for my $used (grep { -e "$_.h" } map { /^#include "(.*)\.h"/ } <$handle>)
	{
		push @faults, "src/$file includes $used.h, which is not below it"
		  unless may_include($directory, dirname($used));
		$uses{$module}{$used} = 1 if $used ne $module;
	}
}

sub find_cycles
{
	my ($module, @path) = @_;

	if (my ($start) = grep { $path[$_] eq $module } 0 .. $#path)
	{
		push @faults, 'cycle: ' . join ' -> ', @path[ $start .. $#path ], $module;
	}
	elsif (!$visited{$module}++)
	{
		find_cycles($_, @path, $module) for sort keys %{ $uses{$module} };
	}
}

chdir 'src' or die "could not enter src: $!";
find({ no_chdir => 1, wanted => sub { read_includes(substr $_, 2) if /\.[ch]$/ } }, '.');
find_cycles($_) for sort keys %uses;

print STDERR "$_\n" for @faults;
exit(@faults ? 1 : 0);
