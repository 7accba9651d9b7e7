# Counts instructions with callgrind, in a single-user backend.  Unlike a time,
# the count is the same on a busy machine, so it can tell close contenders apart.
# It knows nothing of cache misses, the kernel or waiting.

package Bench::Instructions;

use strict;
use warnings FATAL => 'all';

use Exporter 'import';

our @EXPORT = qw(count_instructions);

my $prefix = 'log/callgrind';

# callgrind writes its counts to a new file whenever this function is called.
my $marker = 'pg_backend_pid';

sub read_file
{
	my ($path) = @_;

	open my $file, '<', $path or die "could not read $path: $!\n";
	return join '', <$file>;
}

# Run lists of statements in one backend, while the server is stopped.  Return
# all that they print, and then the instructions that each list took.
sub count_instructions
{
	my (@lists) = @_;

	unlink glob "$prefix.*";
	open my $backend, '|-',
		"valgrind --tool=callgrind --dump-before=$marker --callgrind-out-file=$prefix.out"
	  . ' postgres --single -c exit_on_error=on -c shared_buffers=64MB'
	  . " postgres >$prefix.log 2>&1"
	  or die "could not run valgrind: $!\n";
	print {$backend} map { tr/\n/ /r . "\n" } map { (@$_, "SELECT $marker()") } [],
	  @lists;
	close $backend or die "the backend failed; see $prefix.log\n";

	# The first file has the start of the backend.
	return read_file("$prefix.log"), map {
		read_file("$prefix.out.$_") =~ /^totals: (\d+)/m
		  ? $1
		  : die "$prefix.out.$_ has no total\n"
	} 2 .. @lists + 1;
}

1;
