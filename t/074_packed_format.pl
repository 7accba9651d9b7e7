# A packed file that version 1.2 wrote still opens, answers and grows, and the code
# of its lists stands up to a fuzzer.
#
# FASTHASH_TEST_SEED and FASTHASH_TEST_ROUNDS choose the fuzzer's lists.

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

# Built anew, the index has another seed.
sql(slurp_file('t/data/packed/tables.sql')
	  . 'SET fasthash.debug_seed = 1; REINDEX TABLE lines');
my $path = $node->data_dir . '/' . sql("SELECT pg_relation_filepath('lines_k')");

$node->stop;
gunzip('t/data/packed/lines_k.gz' => $path) or die $GunzipError;
my $file = IndexFile->load($path);
is($file->get(0, 'features'), 0b101, 'lists are a feature that a reader must know');
for my $kind (qw(bucket overflow leaf))
{
	ok( (   grep { $file->get($_, 'nlists') && $file->get($_, 'lower') > 64 }
			  $file->blocks_of_kind($kind)),
		"some $kind page has lists and plain entries");
}
$node->start;

is(stats($node, 'lines_k')->{leaked_pages}, 0, 'every block is accounted for');
is( activity($node,
			'SET enable_seqscan = off; SET enable_bitmapscan = off;'
		  . 'SELECT count(*) FROM lines WHERE k = ANY (ARRAY(SELECT generate_series(-1001, 420::int8)))'
	)->{entries_marked},
	0,
	'the dead entries have their marks');
is(check_index($node, 'lines_k'), 25175, 'every row is found');

sql(q{INSERT INTO lines SELECT g % 2 * (g % 999), 1 FROM generate_series(1, 10000) g;
	  DELETE FROM lines WHERE v > 12000;
	  VACUUM (INDEX_CLEANUP ON) lines});
is(check_index($node, 'lines_k'), 20070, 'and is after inserts and a VACUUM');

# A release build has no fuzzer.
if (has_fault_points($node))
{
	my $seed = $ENV{FASTHASH_TEST_SEED} // 1;
	my $rounds = $ENV{FASTHASH_TEST_ROUNDS} // 30_000;
	my $refused = sql(
		qq{CREATE FUNCTION fuzz(int, int) RETURNS int LANGUAGE c AS 'fasthash', 'fasthash_test_lists';
		   SELECT fuzz($seed, $rounds)});

	ok($refused > $rounds / 2 && $refused < $rounds,
		"of $rounds damaged lists, $refused are refused and the others decode to rows");
}

done_testing();
