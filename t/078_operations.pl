# The SQL blocks of docs/operations.md run, in order, on an application's tables.
# A block that needs a newer server says so in its first line.

use strict;
use warnings FATAL => 'all';

use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = PostgreSQL::Test::Cluster->new('main');
$node->init;
$node->start;
$node->safe_psql('postgres',
		'CREATE EXTENSION fasthash;'
	  . slurp_file('t/data/shop.sql')
	  . 'CREATE INDEX items_order ON items USING fasthash (order_id)');

my ($output, @methods);
foreach my $block (slurp_file('docs/operations.md') =~ /^```sql\n(.*?)^```$/gms)
{
	my ($version, $first_line) = $block =~ /\A(?:-- PostgreSQL (\d+)\n)?(.*)/;

	next if $node->pg_version < ($version // 15);
	my (undef, $rows, $messages) = $node->psql('postgres', $block);
	$output = $rows if length $rows;
	is($messages, '', $first_line);
	push @methods,
	  $node->safe_psql('postgres', q{SELECT pg_get_indexdef('orders_user'::regclass)}) =~
	  /USING (\w+)/
	  if $block =~ /'orders_user'/;
}

is("@methods", 'fasthash btree', 'an index is switched, and switched back');
is_deeply(
	[ sort split /\n/, $output ],
	[ 'items_order|fasthash', $node->pg_version >= 18 ? 'users_pkey|fasthash' : () ],
	'the last query lists what the others have switched');

done_testing();
