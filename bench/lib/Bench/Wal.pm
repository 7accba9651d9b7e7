# Tells from the WAL itself what each table and index has cost.

package Bench::Wal;

use strict;
use warnings FATAL => 'all';

use Bench::Server;
use Exporter 'import';

our @EXPORT = qw(wal_mark wal_by_relation);

# Return a position between two records, up to which the WAL has been written.
sub wal_mark
{
	return sql("SELECT pg_logical_emit_message(true, 'bench', '')");
}

# Read the WAL since a mark, which the server must still have.  Return a hash of
# relation name => { bytes, pages }.  Partitions count for their root, and records
# that name no page for "no relation".  A page counts once between checkpoints.
sub wal_by_relation
{
	my ($start) = @_;
	my %names = sql_list(<<~'SQL');
		SELECT pg_relation_filenode(c.oid), r.relname
		FROM pg_class c JOIN pg_class r ON r.oid = coalesce(pg_partition_root(c.oid), c.oid)
		WHERE pg_relation_filenode(c.oid) IS NOT NULL AND c.oid >= 16384
		SQL
	my (%costs, %dirty);

	open my $dump, '-|', 'pg_waldump', "--path=$ENV{PGDATA}/pg_wal", "--start=$start",
	  '--end=' . wal_mark()
	  or die "could not run pg_waldump: $!\n";
	while (my $line = <$dump>)
	{
		my ($bytes) = $line =~ m{\(rec/tot\): *\d+/ *(\d+)} or next;
		my $owner;

		while ($line =~ m{ rel \d+/\d+/((\d+)(?: fork \w+)? blk \d+)( FPW)?}g)
		{
			my $name = $names{$2} // 'catalogs';

			# Only a page's first change after a checkpoint needs an image.
			$costs{$name}{pages}++ if !$dirty{$1}++ || $3;
			$owner //= $name;
		}
		$costs{ $owner // 'no relation' }{bytes} += $bytes;
	}
	close $dump or die "pg_waldump failed\n";
	return \%costs;
}

1;
