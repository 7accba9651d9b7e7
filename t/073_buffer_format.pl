# A file with a write buffer that version 1.1 wrote still opens, answers and grows.

use strict;
use warnings FATAL => 'all';

use Faults;
use IndexFile;
use IO::Uncompress::Gunzip qw(gunzip $GunzipError);
use PostgreSQL::Test::Utils;
use Test::More;

plan skip_all => 'the file is little-endian' if pack('S', 1) ne pack('v', 1);

# The file has no checksums.
my $node =
  new_primary('node', 'ignore_checksum_failure = on', 'client_min_messages = error');

sub sql { return $node->safe_psql('postgres', shift) }

plan skip_all => 'the file has 8 kB blocks' if sql('SHOW block_size') != 8192;

# Built anew, the index has another seed and an empty buffer.
sql(slurp_file('t/data/buffered/tables.sql')
	  . 'SET fasthash.debug_seed = 1; REINDEX TABLE events');
my $path = $node->data_dir . '/' . sql("SELECT pg_relation_filepath('events_k')");

$node->stop;
gunzip('t/data/buffered/events_k.gz' => $path) or die $GunzipError;
is(IndexFile->load($path)->get(0, 'features'),
	0b11, 'a buffer is a feature that a reader must know');
$node->start;

is(sql("SELECT pages, entries FROM fasthash_buffer_stats('events_k')"),
	'19|424', 'the buffer is as it was written');
is(stats($node, 'events_k')->{leaked_pages}, 0, 'every block is accounted for');
is(check_index($node, 'events_k'), 2903, 'every row is found');

my $counters = activity($node,
	'SET fasthash.batch_memory = 0; INSERT INTO events SELECT -g FROM generate_series(1, 38000) g'
);
ok( $counters->{buffer_moves} && $counters->{buffer_splits} > 1,
	'entries move on, and the buffer grows by a step');
is(check_index($node, 'events_k'), 40903, 'every row is still found');

done_testing();
