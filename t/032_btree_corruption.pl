# fastbtree_verify() names the damaged block, and survives any damage.

use strict;
use warnings FATAL => 'all';

use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = PostgreSQL::Test::Cluster->new('main');
my ($initdb_help) = run_command([ 'initdb', '--help' ]);
$node->init(extra => [ $initdb_help =~ /(--no-data-checksums)/ ]);
$node->append_conf('postgresql.conf', 'autovacuum = off');
$node->start;
my $size = $node->safe_psql('postgres', 'SHOW block_size');

# Offsets within a page.  The links and flags are btree's, at its end.
my ($lower, $upper, $items) = (12, 14, 24);
my ($prev, $next, $level, $flags) = map { $size - $_ } 16, 12, 8, 4;

sub put
{
	my ($page, $offset, $format, @values) = @_;
	my $bytes = pack($format, @values);

	substr($$page, $offset, length $bytes) = $bytes;
	return;
}

# Where the tuple of the given item starts.
sub tuple
{
	my ($page, $item) = @_;
	my $word = unpack('L', substr($$page, $items + 4 * ($item - 1), 4));

	return pack('L', 1) eq pack('N', 1) ? $word >> 17 : $word & 0x7fff;
}

sub drop_last_item
{
	my ($page) = @_;

	return put($page, $lower, 'S', unpack('S', substr($$page, $lower, 2)) - 4);
}

# An index of 1,500 integers has root 3 over leaves 1, 2, 4, 5 and 6.  Each case
# is the block to damage, how, the block to be named and what is said of it.
my @cases = (
	[ 0, sub { put($_[0], $items, 'L', 1) }, 0, 'not a btree metapage' ],
	[ 0, sub { put($_[0], $items + 8, 'L', 99) }, 0, 'links to the root' ],
	[ 2, sub { put($_[0], 0, "x$size") }, 2, 'not initialized' ],
	[ 2, sub { put($_[0], $lower, 'S', 2) }, 2, 'header is invalid' ],
	[ 2, sub { put($_[0], $items + 20, 'L', 0xffffffff) }, 2, 'Line pointer 6' ],
	[
		2, sub { put($_[0], $items + 20, 'a4', substr(${ $_[0] }, $items + 16, 4)) },
		2, 'overlaps'
	],
	[ 2, sub { put($_[0], tuple($_[0], 6) + 6, 'S', 4000) }, 2, 'Item 6 is malformed' ],
	[ 2, sub { put($_[0], tuple($_[0], 6) + 8, 'l', 0) }, 2, 'out of order' ],
	[ 6, sub { put($_[0], tuple($_[0], 1) + 8, 'l', 0) }, 6, 'its parent, block 3' ],
	[ 2, sub { put($_[0], $level, 'L', 1) }, 2, 'do not suit' ],
	[ 2, sub { put($_[0], $flags, 'S', 0x11) }, 2, 'its parent, block 3' ],
	[ 2, sub { put($_[0], $next, 'L', 99) }, 2, 'beyond the index' ],
	[ 2, sub { put($_[0], $next, 'L', 2) }, 2, 'does not link back' ],
	[ 2, sub { put($_[0], $next, 'L', 5) }, 5, 'does not link back' ],
	[ 4, sub { put($_[0], $prev, 'L', 1) }, 4, 'does not link back' ],
	[ 3, sub { put($_[0], tuple($_[0], 2), 'SS', 0, 99) }, 3, 'not in the tree' ],
	[ 3, sub { put($_[0], tuple($_[0], 2), 'SS', 0, 3) }, 3, 'expects level 0' ],
	[ 3, sub { put($_[0], $lower, 'S', $items) }, 3, 'cannot have 0 items' ],
	[ 3, sub { put($_[0], $prev, 'L', 1) }, 3, 'root has a left sibling' ],
	[ 2, sub { put($_[0], tuple($_[0], 367) + 8, 'l', 9999) }, 2, 'above the high key' ],
	[ 3, \&drop_last_item, 5, 'its parent, block 3' ],
	[ 2, \&drop_last_item, 2, 'has no matching entry' ],
	[ 2, sub { put($_[0], tuple($_[0], 6) + 4, 'S', 1) }, 2, 'has no matching entry' ]);
my $nrandom = 150;

$node->safe_psql(
	'postgres', qq{
	CREATE EXTENSION fasthash;
	CREATE TABLE t AS SELECT generate_series(1, 1500) k;
	CREATE TABLE v AS
	SELECT nullif(repeat(chr(97 + g / 40), g / 4), '') COLLATE "C" s, nullif(g / 3 % 5, 0) n
	FROM generate_series(1, 600) g;
	SELECT format('CREATE INDEX case%s ON t USING fastbtree (k)', g)
	FROM generate_series(0, $#cases) g \\gexec
	SELECT format('CREATE INDEX random%s ON v USING fastbtree (s, n)', g)
	FROM generate_series(1, $nrandom) g \\gexec
	CREATE TABLE w AS TABLE t;
	CREATE INDEX unfinished ON w USING fastbtree (k);
	CREATE INDEX covering ON t USING fastbtree (k) INCLUDE (k);

	CREATE FUNCTION complaint(index regclass) RETURNS text LANGUAGE plpgsql AS \$\$
	DECLARE
		detail text;
	BEGIN
		PERFORM fastbtree_stats(index), fastbtree_verify(index, true);
		RETURN 'none';
	EXCEPTION WHEN index_corrupted THEN
		GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL;
		RETURN SQLERRM || ': ' || detail;
	END \$\$;
});

my $indexes =
  q{FROM pg_class WHERE relam = (SELECT oid FROM pg_am WHERE amname = 'fastbtree')};
is($node->safe_psql('postgres', "SELECT DISTINCT complaint(oid) $indexes"),
	'none', 'undamaged indexes pass');
my %paths = split /[|\n]/,
  $node->safe_psql('postgres', "SELECT relname, pg_relation_filepath(oid) $indexes");
$node->stop;

# Change a block of the index, by default any.
sub damage
{
	my ($index, $block, $change) = @_;
	my $path = $node->data_dir . "/$paths{$index}";

	$block //= int rand((-s $path) / $size);
	open my $file, '+<:raw', $path or die "could not open $path: $!";
	seek $file, $block * $size, 0;
	read($file, my $page, $size);
	$change->(\$page);
	seek $file, $block * $size, 0;
	print $file $page;
	close $file or die "could not write $path: $!";
	return;
}

# Overwrite some bytes, but none of those that the buffer manager checks.
sub scribble
{
	my ($page) = @_;
	my $first = unpack('S', substr($$page, $upper, 2));
	my @areas = ([ $items, 60 ], [ $prev, 16 ], ([ $first, $size - $first ]) x 4);

	foreach (0 .. rand 6)
	{
		my ($start, $length) = @{ $areas[ rand @areas ] };

		put($page, $start + int rand $length, 'C', int rand 256);
	}
	return;
}

srand 1;
damage("case$_", @{ $cases[$_] }[ 0, 1 ]) foreach 0 .. $#cases;
damage("random$_", undef, \&scribble) foreach 1 .. $nrandom;
damage('covering', 2, sub { put($_[0], tuple($_[0], 6) + 12, 'l', 0) });

# Not damage, but what a crash leaves between a split and its downlink.
damage('unfinished', 3, \&drop_last_item);
damage('unfinished', 5, sub { put($_[0], $flags, 'S', 0x81) });
$node->start;

my %complaints = split /[|\n]/,
  $node->safe_psql('postgres', "SELECT relname, complaint(oid) $indexes");
foreach my $i (0 .. $#cases)
{
	my (undef, undef, $block, $detail) = @{ $cases[$i] };

	like(
		$complaints{"case$i"},
		qr/corrupted at block $block: .*$detail/,
		"case $i: $detail");
}
like($complaints{covering}, qr/no matching entry/, 'a wrong included value is found');

# Some of the bytes were padding or hints.
cmp_ok(
	scalar(grep { $complaints{"random$_"} ne 'none' } 1 .. $nrandom),
	'>',
	0.7 * $nrandom,
	'random damage is reported, and harms no backend');

is($complaints{unfinished}, 'none', 'an incomplete split is accepted');
is( $node->safe_psql(
		'postgres', q{
		CREATE EXTENSION pageinspect;
		INSERT INTO w VALUES (1460);
		SELECT count(*), complaint('unfinished')
		FROM bt_page_items(get_raw_page('unfinished', 3))}),
	'5|none',
	'an insert there goes to core, which adds the downlink');

done_testing();
