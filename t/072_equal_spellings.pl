# Values that are equal but spelled differently find each other, although core's
# hash functions for bpchar and name can tell them apart.  A sequential scan
# gives the right answer.

use strict;
use warnings FATAL => 'all';

use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = PostgreSQL::Test::Cluster->new('main');
$node->init(extra => ['--encoding=UTF8']);
$node->start;
$node->safe_psql('postgres', 'CREATE EXTENSION fasthash');

# Under a collation "c", look each stored value up by another spelling.
sub check_spellings
{
	my ($name, $collation, %spellings) = @_;

	for my $stored (sort keys %spellings)
	{
		my $query = "SELECT count(*) FROM t WHERE k = $spellings{$stored}";

		is( $node->safe_psql(
				'postgres', qq{
				BEGIN;
				CREATE COLLATION c $collation;
				CREATE DOMAIN padded AS bpchar COLLATE c;
				CREATE TYPE span AS RANGE (subtype = bpchar, collation = c);
				CREATE TYPE nested AS (n int, p padded[]);
				CREATE TABLE t AS SELECT $stored AS k;
				$query;
				CREATE INDEX ON t USING fasthash (k);
				SET enable_seqscan = off;
				$query;
				SELECT value > 0 FROM fasthash_activity() WHERE counter = 'lookups'}),
			"1\n1\nt",
			"$name: $spellings{$stored} finds $stored");
	}
	return;
}

check_spellings(
	'padding',
	'FROM "C"',
	q{'bob'::char(5) COLLATE c} => q{'bob'::bpchar},
	q{ROW(1, '{bob}')::nested} => q{ROW(1, '{"bob "}')::nested},
	q{span_multirange(span('bob', 'z'))} => q{span_multirange(span('bob ', 'z'))});

SKIP:
{
	skip 'this server was built without ICU, and so has no nondeterministic collations',
	  4
	  unless $node->safe_psql('postgres',
		"SELECT count(*) FROM pg_collation WHERE collname = 'und-x-icu'");

	check_spellings(
		'case and padding',
		"(provider = icu, locale = 'und-u-ks-level2', deterministic = false)",
		q{'bob'::char(5) COLLATE c} => q{'BOB'::bpchar},
		q{ROW(1, '{bob}')::nested} => q{ROW(1, '{"BOB "}')::nested},
		q{span_multirange(span('bob', 'z'))} => q{span_multirange(span('BOB ', 'z'))},
		q{'bob'::text COLLATE c} => q{'BOB'::name COLLATE c});
}

done_testing();
