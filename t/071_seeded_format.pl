# An index keeps the hash that it was built with: across an update of the
# extension, and in a file that version 1.1 wrote.

use strict;
use warnings FATAL => 'all';

use IndexFile;
use IO::Uncompress::Gunzip qw(gunzip $GunzipError);
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

plan skip_all => 'the file is little-endian' if pack('S', 1) ne pack('v', 1);

my $node = PostgreSQL::Test::Cluster->new('main');
my ($initdb_help) = run_command([ 'initdb', '--help' ]);
$node->init(extra => [ $initdb_help =~ /(--no-data-checksums)/ ]);
$node->start;

sub sql { return $node->safe_psql('postgres', shift) }

sub path
{
	my ($index) = @_;

	return $node->data_dir . '/' . sql("SELECT pg_relation_filepath('$index')");
}

plan skip_all => 'the file has 8 kB blocks' if sql('SHOW block_size') != 8192;

# One session, which has cached the classes of 1.0, sees the update through.
is( sql(q{CREATE EXTENSION fasthash VERSION '1.0';
		  SET enable_seqscan = off;
		  CREATE TABLE t AS SELECT g AS k, g::text AS s FROM generate_series(1, 100) g;
		  CREATE INDEX kept ON t USING fasthash (k);
		  CREATE INDEX rebuilt ON t USING fasthash (s, (-k));
		  SELECT s FROM t WHERE k = 7::int8;
		  ALTER EXTENSION fasthash UPDATE;
		  REINDEX INDEX rebuilt;
		  INSERT INTO t VALUES (101, '101');
		  SELECT s FROM t WHERE k IN (7, 101) ORDER BY 1;
		  SELECT k FROM t WHERE s = '101' AND -k = -101::int8;
		  SELECT FROM fasthash_verify('kept', true) a, fasthash_verify('rebuilt', true) b}),
	"7\n101\n7\n101",
	'indexes answer before and after an update');

sql(slurp_file('t/data/seeded/tables.sql')
	  . 'SET fasthash.debug_seed = 1; REINDEX TABLE mixed');
my %paths = map { $_ => path($_) } qw(kept rebuilt mixed_key);

sub seeding
{
	my ($index) = @_;
	my $file = IndexFile->load($paths{$index});

	return [ map { $file->get(0, $_) } qw(features seeded_columns) ];
}

$node->stop;
is_deeply(seeding('kept'), [ 0, 0 ], 'a database at 1.0 makes the files of 1.0');
is_deeply(seeding('rebuilt'), [ 0b101, 0b11 ], 'REINDEX seeds and packs an index');
is_deeply(seeding('mixed_key'), [ 0b101, 0b11011 ], 'each column has its own choice');

gunzip('t/data/seeded/mixed_key.gz' => $paths{mixed_key}) or die $GunzipError;
$node->start;

is($node->psql('postgres', "SELECT fasthash_verify('mixed_key', true)"),
	0, 'the frozen file is sound and has every row');
my (undef, undef, $errors) =
  $node->psql('postgres', 'INSERT INTO mixed SELECT * FROM mixed WHERE c = 7');
like($errors, qr/duplicate key value/, 'an old key is still taken');

$node->stop;
is(IndexFile->load($paths{mixed_key})->get(0, 'seed'), 20261225,
	'it was the frozen file');

done_testing();
