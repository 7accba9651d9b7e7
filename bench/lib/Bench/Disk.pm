# A server whose shared_buffers are too small for the indexes of the table "loaded".

package Bench::Disk;

use strict;
use warnings FATAL => 'all';

use Bench::Server;
use Cwd qw(abs_path);
use Exporter 'import';
use List::Util qw(max);

our @EXPORT = qw(small_memory restart_on_slow_disk drop_cache);

my $model = 'log/slow_disk.so';
my $microseconds = 200;

# Return the settings under which the indexes are now 5.5 times shared_buffers.  Few
# connections leave each enough buffers for the server's own reading ahead.
sub small_memory
{
	my $pages = sql("SELECT pg_indexes_size('loaded') / 8192");

	return ('max_connections=10', 'shared_buffers=' . max(16, int($pages / 5.5)));
}

# Restart with the given settings, on the model of bench/slow_disk.c.
sub restart_on_slow_disk
{
	my (@settings) = @_;

	-e $model
	  or system(qw(cc -O2 -shared -fPIC -o), $model, qw(bench/slow_disk.c -ldl)) == 0
	  or die "could not build the model of a disk\n";

	# 18 would otherwise leave some reads to other processes, which the model does not connect.
	push @settings, 'io_method=sync' if sql("SELECT current_setting('io_method', true)");

	local $ENV{LD_PRELOAD} = abs_path($model);
	local $ENV{SLOW_DISK_MICROSECONDS} = $microseconds;
	restart(@settings);
}

# Have the kernel forget the table and its indexes.  dd asks with POSIX_FADV_DONTNEED.
sub drop_cache
{
	my @files = sql_list(<<~'SQL');
		SELECT pg_relation_filepath(oid) FROM pg_class WHERE relname LIKE 'loaded%'
		SQL

	sync_cluster();
	for my $file (@files)
	{
		system(qw(dd iflag=nocache count=0 status=none), "if=$ENV{PGDATA}/$file") == 0
		  or die "could not drop $file from the kernel's cache\n";
	}
}

1;
