# Results as Markdown tables, aligned so that they also read well in a terminal.

package Bench::Tables;

use strict;
use warnings FATAL => 'all';

use Bench::Contenders qw(all_contenders is_ours);
use Exporter 'import';
use List::Util qw(max pairs uniq);

our @EXPORT = qw(number table label section_tables);

my @contenders = all_contenders();

my @metrics = (
	ns_per_row => 'Nanoseconds a row',
	rows_per_second => 'Rows a second',
	instructions_per_row => 'Instructions a row',
	bytes_per_row => 'Index size, bytes a row',
	pages => 'Index size, pages',
	index_wal_per_row => 'Index WAL, bytes a row',
	wal_per_row => 'WAL of the whole statement, bytes a row',
	part_wal => 'WAL by index, bytes an order',
	dirtied_per_100 => 'Pages dirtied per 100 rows',
	moved => 'Entries that left the write buffer per 100 rows',
	cpu_us => 'Microseconds of server CPU a row',
	batched_per_row => 'Entries batched a row',
	p999_us => 'Microseconds, 99.9th percentile',
	p9999_us => 'Microseconds, 99.99th percentile');

my %is_speed = (ns_per_row => 1, rows_per_second => 1, instructions_per_row => 1);

# Format a number to about three digits.
sub number
{
	my ($value) = @_;
	my $text = sprintf '%.*f', $value >= 100 ? 0 : $value >= 10 ? 1 : 2, $value;

	return $text =~ s/(?<=\d)(?=(?:\d{3})+$)/,/gr;
}

# Return a table of the given rows, of which the first is the heading.
sub table
{
	my (@rows) = @_;
	my @widths = map {
		my $column = $_;
		max 3, map { length $_->[$column] } @rows
	} 0 .. $#{ $rows[0] };
	my $format = '|' . join('', map { " %-${_}s |" } @widths) . "\n";

	splice @rows, 1, 0, [ map { '-' x $_ } @widths ];
	return join('', map { sprintf $format, @$_ } @rows) . "\n";
}

sub label
{
	my ($workload, $point) = @_;

	return $workload if $point eq '';
	$point =~ s/(?<=\d)(?=(?:\d{3})+$)/,/g;
	return $workload =~ s/, by ([\w ]+)$/, $1: $point/r;
}

# Return a figure.  A speed that is ours, or a rebuild's, comes with its ratios to core's.
sub figure
{
	my ($results, @key) = @_;
	my $value = $results->value(@key) // return '';
	my @ratios = map {
		my $ratio = $results->speedup($_, @key);
		$ratio ? sprintf('%.2fx %s', $ratio, $_) : ()
	} $is_speed{ $key[4] }
	  && (is_ours($key[3]) || $key[3] eq 'btree rebuilt') ? qw(btree hash) : ();

	return number($value) . (@ratios ? ' (' . join(', ', @ratios) . ')' : '');
}

# Return the distinct [workload, point] pairs of some cells.
sub cases
{
	my (@cells) = @_;

	return
	  map { [ split /\t/, $_, 2 ] } uniq map { "$_->{workload}\t$_->{point}" } @cells;
}

sub metric_table
{
	my ($results, $section, $metric, $title) = @_;
	my @cells = grep {
		defined $results->value($section, @$_{qw(workload point contender)}, $metric)
	} $results->cells($section);
	my %present = map { $_->{contender} => 1 } @cells;
	my @columns = grep { $present{$_} } @contenders;
	my @rows = ([ $title, @columns, $is_speed{$metric} ? 'Runs' : () ]);

	for my $case (cases(@cells))
	{
		my @row = map { figure($results, $section, @$case, $_, $metric) } @columns;

		push @row,
		  max map { scalar(() = $results->samples($section, @$case, $_, $metric)) }
		  @columns
		  if $is_speed{$metric};
		push @rows, [ label(@$case), @row ];
	}
	return @cells ? table(@rows) : '';
}

# Return all tables of a section.
sub section_tables
{
	my ($results, $section) = @_;

	return join '', map { metric_table($results, $section, @$_) } pairs @metrics;
}

1;
