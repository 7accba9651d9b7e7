# The recipes of docs/loading.md run as they stand, and batch what they say.
# They run as the role that the page prepares, which is no superuser.

use strict;
use warnings FATAL => 'all';

use Cwd;
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my $page = slurp_file('docs/loading.md');
my ($setup, $copy, $upsert, $backfill, $chunks) = $page =~ /^```sql\n(.*?)^```$/gms;
my ($restore) = $page =~ /^```sh\n(.*?)^```$/ms;

my $node = PostgreSQL::Test::Cluster->new('main');
$node->init;
$node->start;
$node->safe_psql('postgres', 'CREATE DATABASE shop');
$node->safe_psql(
	'shop', qq{
	CREATE EXTENSION fasthash;
	CREATE EXTENSION amcheck;
	$setup
	GRANT EXECUTE ON FUNCTION bt_index_parent_check(regclass, boolean) TO loader});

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
	my ($recipe, $user) = @_;

	return $node->safe_psql(
		'shop', qq{$recipe
		SELECT (SELECT value FROM fasthash_activity() WHERE counter = 'batch_entries'),
			   (SELECT count(bt_index_parent_check(indexrelid, true)) FROM pg_index
				WHERE indrelid = 'orders'::regclass),
			   count(*), sum(total)
		FROM orders},
		extra_params => [ '--username', $user // 'loader' ]);
}

write_rows('orders.csv', 1, 1);
is(outcome($copy), '3000|3|1016|1016', 'COPY batches for all three indexes');

my $superuser = $node->safe_psql('shop', 'TRUNCATE orders; SELECT current_user');
my ($load) = $page =~ /begins each recipe with `(.*?)`/;
is(outcome("$load; $copy", $superuser), '3000|3|1016|1016', 'also for a superuser');

write_rows('changes.csv', 1017, 2);
is(outcome($upsert), '2000|3|2032|3048', 'an upsert for all but its arbiter');

# A row that finds room on its own page needs no entries.
like(outcome($backfill), qr/^[56]\d{3}\|3\|2032\|3048$/, 'a backfill for all three');
$node->safe_psql('shop', 'VACUUM FULL orders');
like(outcome($chunks), qr/^[56]\d{3}\|3\|2032\|3048$/, 'and one in chunks');

# A second table gives the second job something to do.
$node->safe_psql(
	'shop', q{
	CREATE TABLE old_orders (LIKE orders INCLUDING INDEXES);
	INSERT INTO old_orders TABLE orders;
	GRANT INSERT ON old_orders TO loader});

local @ENV{qw(PGHOST PGPORT)} = ($node->host, $node->port);
command_ok([qw(pg_dump --format=custom --table=*orders --file=orders.dump shop)],
	'the tables are dumped');

my ($preload) = $page =~ /`(-c [^`]*)` to `PGOPTIONS`/;
my %restores = (
	loader => $restore,
	superuser => $restore =~ s/--username=loader//r =~ s/PGOPTIONS='/$&$preload /r);

foreach my $user (sort keys %restores)
{
	$node->safe_psql('shop', 'TRUNCATE orders, old_orders');

	my $start = $node->lsn('insert');
	command_checks_all([ 'sh', '-c', $restores{$user} ],
		0, [qr/\A\z/], [qr/\A\z/], "$user: and restored");
	is(outcome('') . '|' . $node->safe_psql('shop', 'SELECT count(*) FROM old_orders'),
		'0|3|2032|3048|2032', "$user: with all their rows");

	# One index that went row by row would write 2,032 records.
	command_like(
		[
			'pg_waldump', '--path',
			$node->data_dir . '/pg_wal', '--start',
			$start, '--end',
			$node->lsn('flush'), '--stats'
		],
		qr/^Btree +\d{2,3} .*^Generic +[1-9]/ms,
		"$user: in far fewer records than rows");
}

chdir $home or die $!;
done_testing();
