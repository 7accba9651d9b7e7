# Runs a section: interleaves its contenders, shows progress, and writes every
# measurement to the section's CSV file as soon as it is made.

package Bench::Run;

use strict;
use warnings FATAL => 'all';

use Bench::Server;
use Exporter 'import';
use IO::Handle;
use POSIX qw(strftime uname);
use Text::CSV;

our @EXPORT = qw(rows compare record);

my $format = Text::CSV->new({ binary => 1, quote_space => 0, auto_diag => 2 });
my (%options, $section, $csv, $repeat);

# The number of rows in the standard table; all other sizes derive from it.
sub rows
{
	my ($factor) = @_;

	return int($options{rows} * ($factor // 1));
}

sub write_row
{
	my (@fields) = @_;

	$format->say($csv, \@fields);
}

# Record metrics at a point of a workload.  $point is '' if it has only one.
sub record
{
	my ($workload, $point, $contender, %metrics) = @_;

	write_row($workload, $point, $contender, $repeat, $_, sprintf '%.6g', $metrics{$_})
	  for sort keys %metrics;
}

# Call a function for each contender, and record the metrics that it returns.
# Each repeat starts with another contender, so that none always runs first.
#
# Options: point, the value of the workload's parameter; and repeats, for a
# workload that is too slow or too steady to need the usual three.
sub compare
{
	my ($workload, $contenders, $measure, %how) = @_;
	my @order = @$contenders;
	my $point = $how{point} // '';
	my $repeats = $options{repeats} // $how{repeats} // 3;

	for my $number (1 .. $repeats)
	{
		$repeat = $number;
		printf STDERR '[%2d:%02d] %s: %s (%d/%d) ', (time - $^T) / 60, (time - $^T) % 60,
		  $section, join(', ', grep { length } $workload, $point), $repeat, $repeats;
		for my $contender (@order)
		{
			record($workload, $point, $contender, $measure->($contender));
			print STDERR '.';
		}
		print STDERR "\n";
		push @order, shift @order;
	}
}

sub proc_values
{
	my ($path, $name) = @_;

	open my $file, '<', $path or return 'unknown';
	return map { /^\Q$name\E\s*:\s*(.*)/ } <$file>;
}

sub record_environment
{
	my @processors = proc_values('/proc/cpuinfo', 'processor');
	my ($memory) = proc_values('/proc/meminfo', 'MemTotal');
	my %environment = (
		date => strftime('%Y-%m-%d', gmtime),
		server => sql('SHOW server_version'),
		version => sql("SELECT extversion FROM pg_extension WHERE extname = 'fasthash'"),
		revision => $options{revision},
		rows => $options{rows},
		processor => (proc_values('/proc/cpuinfo', 'model name'))[0] // (uname())[4],
		cores => scalar @processors,
		memory => $memory,
		system => join(' ', (uname())[ 0, 2, 4 ]),
		settings => sql(<<~'SQL'));
			SELECT string_agg(name || '=' || current_setting(name), ' ' ORDER BY name)
			FROM pg_settings
			WHERE name LIKE 'fasthash.%' OR name = 'data_checksums' OR
				(source = 'configuration file' AND
				 category ~ '^(Resource|Write-Ahead|Query|Autovacuum|Vacuuming)')
			SQL

	write_row('environment', '', '', '', $_, $environment{$_}) for sort keys %environment;
}

# Run the section in the given file, starting from an empty schema.
sub run_section
{
	my ($name, $path, %given) = @_;
	my $output = "$given{output}/$name.csv";

	($section, %options) = ($name, %given);
	reconnect();
	sql('DROP SCHEMA IF EXISTS bench CASCADE',
		'CREATE SCHEMA bench',
		'CREATE EXTENSION pg_prewarm');

	open $csv, '>', $output or die "could not write $output: $!\n";
	$csv->autoflush;
	write_row(qw(workload point contender repeat metric value));
	record_environment();

	do $path;
	die $@ if $@;
	close $csv or die "could not write $output: $!\n";
}

1;
