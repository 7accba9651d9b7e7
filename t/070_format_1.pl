# Index files that format version 1 wrote still open, verify, answer and grow.

use strict;
use warnings FATAL => 'all';

use IO::Uncompress::Gunzip qw(gunzip $GunzipError);
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

plan skip_all => 'the files are little-endian' if pack('S', 1) ne pack('v', 1);

my $node = PostgreSQL::Test::Cluster->new('main');
my ($initdb_help) = run_command([ 'initdb', '--help' ]);
$node->init(extra => [ $initdb_help =~ /(--no-data-checksums)/ ]);
$node->start;

sub sql { return $node->safe_psql('postgres', shift) }

plan skip_all => 'the files have 8 kB blocks' if sql('SHOW block_size') != 8192;

# Make the tables anew.  Their indexes get another seed, which tells them from
# the frozen files.
sql(    'CREATE EXTENSION fasthash;'
	  . slurp_file('t/data/format_1/tables.sql')
	  . 'SET fasthash.debug_seed = 1; REINDEX TABLE numbers; REINDEX TABLE tuples');
my %paths = map { $_ => $node->data_dir . '/' . sql("SELECT pg_relation_filepath('$_')") }
  qw(numbers_k tuples_key);

$node->stop;
for my $index (sort keys %paths)
{
	gunzip("t/data/format_1/$index.gz" => $paths{$index}) or die $GunzipError;
}
$node->start;

is( sql(q{SELECT format_version, entries, overflow_pages > 0, posting_pages > 2, free_pages > 0,
			     pg_relation_size('numbers_k') > 2 * 64 * 8192
		  FROM fasthash_stats('numbers_k')}),
	'1|29500|t|t|t|t',
	'the file has every kind of page');

sub check_all
{
	my ($when) = @_;
	my $query = q{SELECT count(*), sum(k) FROM numbers
		WHERE k = ANY (ARRAY(SELECT generate_series(-50, 30)) || (7::int8 << 32))};

	for my $index (sort keys %paths)
	{
		is($node->psql('postgres', "SELECT fasthash_verify('$index', true)"),
			0, "$index is sound and has every row $when");
	}
	is( sql("SET enable_seqscan = off; $query"),
		sql("SET enable_indexscan = off; SET enable_bitmapscan = off; $query"),
		"lookups agree with the table $when");
	return;
}

check_all('as it was written');

my (undef, undef, $errors) =
  $node->psql('postgres',
	'INSERT INTO tuples SELECT * FROM tuples WHERE d = 1 AND c > 0');
like($errors, qr/duplicate key value/, 'an old key is still taken');

sql(q{INSERT INTO numbers SELECT g % 2 * g FROM generate_series(1, 20000) g;
	  INSERT INTO tuples SELECT 'new', NULL, g, 1 FROM generate_series(1, 2000) g;
	  DELETE FROM numbers WHERE k % 3 = 0;
	  VACUUM (INDEX_CLEANUP ON) numbers});
check_all('after inserts and a VACUUM');

$node->stop;
is(unpack('x76 V', slurp_file($paths{$_})), 20260101, "$_ was the frozen file")
  for sort keys %paths;

done_testing();
