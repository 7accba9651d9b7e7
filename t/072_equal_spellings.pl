# Values that a nondeterministic collation holds equal find each other, although
# core's hash functions for bpchar and name can tell them apart.

use strict;
use warnings FATAL => 'all';

use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = PostgreSQL::Test::Cluster->new('main');
$node->init(extra => ['--encoding=UTF8']);
$node->start;

sub sql { return $node->safe_psql('postgres', shift) }

# Without ICU, only the spellings that differ in their padding are equal.
my $has_icu = sql("SELECT count(*) FROM pg_collation WHERE collname = 'und-x-icu'");
my $definition =
  $has_icu
  ? "(provider = icu, locale = 'und-u-ks-level2', deterministic = false)"
  : 'FROM "C"';

sql(qq{CREATE EXTENSION fasthash;
	  CREATE COLLATION ci $definition;
	  CREATE DOMAIN padded AS bpchar COLLATE ci;
	  CREATE TYPE span AS RANGE (subtype = bpchar, collation = ci);
	  CREATE TYPE nested AS (n int, p padded[])});

my %spellings = (
	q{'bob'::char(5) COLLATE ci} => q{'BOB'::bpchar},
	q{ROW(1, '{bob}')::nested} => q{ROW(1, '{"bob "}')::nested},
	q{span_multirange(span('bob', 'z'))} => q{span_multirange(span('bob ', 'z'))},
	q{'bob'::text COLLATE ci} => q{'BOB'::name COLLATE ci});

for my $stored (sort keys %spellings)
{
	is( sql(qq{CREATE TEMP TABLE t AS SELECT $stored AS k;
			   CREATE INDEX ON t USING fasthash (k);
			   SET enable_seqscan = off;
			   SELECT count(*) FROM t WHERE k = $spellings{$stored};
			   SELECT value > 0 FROM fasthash_activity() WHERE counter = 'lookups'}),
		$has_icu || $spellings{$stored} !~ /BOB/ ? "1\nt" : "0\nt",
		"$spellings{$stored} is looked up among $stored");
}

done_testing();
