# The recipes of docs/loading.md run as they stand, and batch what they say.

use strict;
use warnings FATAL => 'all';

use Cwd;
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my $page = slurp_file('docs/loading.md');
my ($table, $copy, $upsert, $backfill, $chunks) = $page =~ /^```sql\n(.*?)^```$/gms;
my ($restore) = $page =~ /^```sh\n(.*?)^```$/ms;

my $node = PostgreSQL::Test::Cluster->new('main');
$node->init;
$node->start;
$node->safe_psql('postgres', 'CREATE DATABASE shop');
$node->safe_psql('shop', "CREATE EXTENSION fasthash; CREATE EXTENSION amcheck; $table");

my $home = getcwd;
chdir PostgreSQL::Test::Utils::tempdir() or die $!;

sub write_rows
{
	my ($path, $first, $total) = @_;

	unlink $path;
	append_to_file(
		$path,
		join '',
		map { sprintf "%d,%032x,%d,$total\n", $_, $_ * 7919 % 10007, $_ % 97 }
		  $first .. $first + 1015);
	return;
}

# Run a recipe, and return the entries that it batched and what the table holds.
sub outcome
{
	my ($recipe) = @_;

	return $node->safe_psql(
		'shop', qq{$recipe
		SELECT (SELECT value FROM fasthash_activity() WHERE counter = 'batch_entries'),
			   (SELECT count(bt_index_parent_check(indexrelid, true)) FROM pg_index
				WHERE indrelid = 'orders'::regclass),
			   count(*), sum(total)
		FROM orders});
}

write_rows('orders.csv', 1, 1);
is(outcome($copy), '3000|3|1016|1016', 'COPY batches for all three indexes');

write_rows('changes.csv', 1017, 2);
is(outcome($upsert), '2000|3|2032|3048', 'an upsert for all but its arbiter');

# A row that finds room on its own page needs no entries.
like(outcome($backfill), qr/^[56]\d{3}\|3\|2032\|3048$/, 'a backfill for all three');
$node->safe_psql('shop', 'VACUUM FULL orders');
like(outcome($chunks), qr/^[56]\d{3}\|3\|2032\|3048$/, 'and one in chunks');

local @ENV{qw(PGHOST PGPORT)} = ($node->host, $node->port);
command_ok([qw(pg_dump --format=custom --table=orders --file=orders.dump shop)],
	'the table is dumped');
$node->safe_psql('shop', 'TRUNCATE orders');

my $start = $node->lsn('insert');
command_ok([ 'sh', '-c', $restore ], 'and restored');
is(outcome(''), '0|3|2032|3048', 'with all its rows');
command_like(
	[
		'pg_waldump', '--path', $node->data_dir . '/pg_wal', '--start',
		$start, '--end', $node->lsn('flush'), '--stats'
	],
	qr/^Btree +\d{2,3} .*^Generic +[1-9]/ms,
	'in far fewer records than rows');

chdir $home or die $!;
done_testing();
