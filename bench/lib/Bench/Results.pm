# The CSV files of one run, that is of one server version, reduced to medians.

package Bench::Results;

use strict;
use warnings FATAL => 'all';

use File::Basename;
use FindBin;
use List::Util qw(uniq);
use Text::CSV qw(csv);

sub median
{
	my (@values) = @_;

	@values = sort { $a <=> $b } @values;
	return ($values[ $#values / 2 ] + $values[ @values / 2 ]) / 2;
}

sub read_section
{
	my ($self, $section, $path) = @_;

	for my $line (@{ csv(in => $path, headers => 'auto', auto_diag => 2) })
	{
		my ($workload, $point, $contender, $metric, $value) =
		  @$line{qw(workload point contender metric value)};

		if ($workload eq 'environment')
		{
			$self->{environment}{$section}{$metric} = $value;
			next;
		}
		my $values =
		  \@{ $self->{values}{ $section, $workload, $point, $contender, $metric } };
		push @$values, $value;
		push @{ $self->{cells}{$section} },
		  {
			workload => $workload,
			point => $point,
			contender => $contender,
			metric => $metric
		  }
		  if @$values == 1;
	}
	push @{ $self->{sections} }, $section if $self->{cells}{$section};
}

sub new
{
	my ($class, $dir) = @_;
	my $self = bless { name => basename($dir), sections => [] }, $class;

	for my $section (map { m{/\d+_(\w+)\.pl$} } sort glob "$FindBin::Bin/sections/*")
	{
		$self->read_section($section, "$dir/$section.csv") if -e "$dir/$section.csv";
	}
	return $self;
}

sub name
{
	my ($self) = @_;

	return $self->{name};
}

sub sections
{
	my ($self) = @_;

	return @{ $self->{sections} };
}

# Return a fact about how a section was run, such as its server or processor.
sub environment
{
	my ($self, $section, $name) = @_;

	return $self->{environment}{$section}{$name};
}

# Return the workload, point, contender and metric of all that a section
# measured, in order.  Further arguments, field => value, select among them.
sub cells
{
	my ($self, $section, %wanted) = @_;

	return grep {
		my $cell = $_;
		!grep { $cell->{$_} ne $wanted{$_} } keys %wanted
	} @{ $self->{cells}{$section} // [] };
}

sub points
{
	my ($self, $section, $workload) = @_;

	return uniq map { $_->{point} } $self->cells($section, workload => $workload);
}

# Given section, workload, point, contender and metric, return all measurements.
sub samples
{
	my ($self, @key) = @_;

	return @{ $self->{values}{ join $;, @key } // [] };
}

# The same, but return their median, or undef.
sub value
{
	my ($self, @key) = @_;
	my @samples = $self->samples(@key);

	return @samples ? median(@samples) : undef;
}

# The same, but return the contender's measurements over a rival's.  Each repeat
# gives a ratio of its own, in which the machine's drift cancels.
sub ratios
{
	my ($self, $rival, @key) = @_;
	my @ours = $self->samples(@key);
	my @theirs = $self->samples(@key[ 0 .. 2 ], $rival, $key[4]);

	return map { $ours[$_] / $theirs[$_] } grep { $ours[$_] && $theirs[$_] } 0 .. $#ours;
}

# The same, but return how many times faster the contender is in each repeat.
sub speedups
{
	my ($self, $rival, @key) = @_;

	return map { $key[4] eq 'rows_per_second' ? $_ : 1 / $_ } $self->ratios($rival, @key);
}

# The same, but return the median of those, or undef.
sub speedup
{
	my ($self, $rival, @key) = @_;
	my @speedups = $self->speedups($rival, @key);

	return @speedups ? median(@speedups) : undef;
}

1;
