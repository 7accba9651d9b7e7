# No page that may be written lies in a hole of the file, even after a step was
# cut short.  On a full disk, a checkpoint would fail on such a page.

use strict;
use warnings FATAL => 'all';

use Faults;
use PostgreSQL::Test::Utils;
use Test::More;

use constant SEEK_HOLE => 4;

plan skip_all => 'SEEK_HOLE has this number on Linux' if $^O ne 'linux';

my $node = new_primary('node', 'bgwriter_lru_maxpages = 0');
need_fault_points($node);

# With 512 buckets, the next step has 16 slots.
$node->safe_psql(
	'postgres', q{
	CREATE TABLE t AS SELECT generate_series(1, 28390) AS k;
	CREATE INDEX i ON t USING fasthash (k) WITH (fillfactor = 10)});
is(stats($node, 'i')->{buckets}, 512, 'a step is due');
my $path = $node->data_dir . '/'
  . $node->safe_psql('postgres', "SELECT pg_relation_filepath('i')");
my $end = -s $path;

sub first_hole
{
	open my $handle, '<', $path or die "could not open $path: $!";
	return sysseek $handle, $end, SEEK_HOLE;
}

my (undef, undef, $errors) = $node->psql('postgres',
	arm('file-extended', 'error') . 'INSERT INTO t SELECT generate_series(1, 200)');
like($errors, qr/fault point/, 'the step is cut short');

SKIP:
{
	skip 'the file system has no holes', 2 if first_hole() != $end;

	my $counters = activity(
		$node, q{
		ALTER INDEX i SET (fillfactor = 100);
		INSERT INTO t SELECT 0 FROM generate_series(1, 5000)});
	is($counters->{overflow_batches}, 1, 'free pages are added where it was');
	is(first_hole(), -s $path, 'and all of them have disk space');
}

done_testing();
