# Whatever a damaged page says, nothing crashes or hangs, fasthash_verify()
# names the block, and REINDEX repairs the index.
#
# DAMAGE_SEED and DAMAGE_ROUNDS choose the random damage that follows the list.

use strict;
use warnings FATAL => 'all';

use Faults;
use IndexFile;
use Operations;
use PostgreSQL::Test::Utils;
use Test::More;

my $seed = $ENV{DAMAGE_SEED} // 1;
my $rounds = $ENV{DAMAGE_ROUNDS} // 25;
my @kinds = qw(meta bitmap bucket overflow inner leaf buffer);

# Each case is the kind of page to damage, and either a field with its new value
# or a name with a function.  A value of "self" is the page's own block.
my @cases = (
	[ meta => magic => 1 ],
	[ meta => version => 0 ],
	[ meta => version => 2, qr/has format version 2, but .* up to version 1/ ],
	[ meta => features => 0, qr/seeded columns 0x1 do not fit/ ],
	[ meta => seeded_columns => 0, qr/seeded columns 0x0 do not fit/ ],
	[ meta => seeded_columns => 3, qr/seeded columns 0x3 do not fit/ ],
	[ meta => features => 8, qr/uses features 0x8/ ],
	[ meta => features => 3 ],
	[ meta => nbuffers => 0 ],
	[ meta => nbuffers => 100 ],
	[ meta => base_buffers => 0 ],
	[ meta => base_buffer_block => 1 << 20 ],
	[ meta => group_shift => 31 ],
	[ meta => nbuckets => 0 ],
	[ meta => nbuckets => 1 << 27 ],
	[ meta => base_block => 1 << 20 ],
	[ meta => nblocks => 3 ],
	[ meta => entries => -1 ],
	[ meta => entries => 1 << 40 ],
	[ meta => saving => 1 ],
	[ bitmap => owner => 1 ],
	[ bitmap => lower => 8000 ],
	[ bitmap => bits => 0 ],
	[ bucket => kind => 0xFA04 ],
	[ bucket => kind => 0x1234, qr/an unknown kind of page/ ],
	[ bucket => owner => 0 ],
	[ bucket => lower => 1700 ],
	[ bucket => upper => 1664 ],
	[ bucket => next => 'self' ],
	[ bucket => next => 1 << 20 ],
	[ bucket => next => 0, qr/at block 0\n.*Block \d+ leads to an overflow page/ ],
	[ bucket => tag => 0 ],
	[ bucket => hash_high => 0xFFFF ],
	[ bucket => row_offset => 0 ],
	[ buffer => kind => 0xFA03 ],
	[ buffer => owner => 1 ],
	[ buffer => flags => 1 ],
	[ buffer => next => 'self' ],
	[ buffer => lower => 1700 ],
	[ buffer => tag => 0 ],
	[ buffer => hash_high => 0xFFFF ],
	[ buffer => row_offset => 0 ],
	[ buffer => row_offset => 0xFFFF ],
	[ overflow => next => 'self' ],
	[ overflow => depth => 5 ],
	[ overflow => owner => 1 ],
	[ overflow => spare => 1 ],
	[ inner => child => 'self' ],
	[ inner => child => 1 << 20 ],
	[ inner => depth => 100 ],
	[ inner => lower => 64 ],
	[ inner => second_low => 60000 ],
	[ leaf => lower => 8188 ],
	[ leaf => owner => 1 ],
	[ leaf => leaf_offset => 0 ],
	[ leaf => leaf_block => 60000 ],
	[
		leaf => 'a dead row twice' => sub {
			my ($file, $block) = @_;
			my $tenth = 64 + 9 * 6;
			$file->overwrite($block, $tenth + 6, substr $file->page($block), $tenth, 6);
		}
	],
	[
		buffer => 'an entry that its bucket has too' => sub {
			my ($file, $block) = @_;
			my ($bucket) = $file->blocks_of_kind('bucket');
			$file->overwrite($block, $_->[0], substr $file->page($bucket),
				$_->[0], $_->[1])
			  for [ 64, 2 ], [ 8184, 8 ];
		}
	],
	[
		bucket => 'an entry twice' => sub {
			my ($file, $block) = @_;
			my $page = $file->page($block);
			$file->overwrite($block, 66, substr $page, 64, 2);
			$file->overwrite($block, 8176, substr $page, 8184, 8);
		}
	],
	[
		inner => 'two branches to one child' => sub {
			my ($file, $block) = @_;
			$file->set($block, second_child => $file->get($block, 'child'));
		}
	],
	[
		bucket => 'a cycle through its chain' => sub {
			my ($file, $block) = @_;
			$file->set($file->get($block, 'next'), next => $block);
		}
	],
	(   map {
			[ $_ => 'zeroed' => sub { $_[0]->overwrite($_[1], 0, "\0" x 8192) } ]
		} @kinds),
	(   map {
			[ $_ => 'the file cut off before it' => sub { $_[0]->cut($_[1]) } ]
		} qw(meta bucket overflow)));

# These are of packed indexes, and but for the first of pages that have lists.
my $first_packed = @cases;
push @cases, [ meta => saving => 1 << 16 ], [ bucket => special => 8184 ],
  [ bucket => nlists => 0 ], [ bucket => nlisted => 8000 ], [ leaf => nlists => 4000 ],
  [ leaf => nlisted => 4201 ], [ leaf => special => 8192 ],
  [ leaf => 'a list of zeros' => sub { $_[0]->overwrite($_[1], 8140, "\0" x 52) } ];
for my $case (
	[ bucket => tag => 0 ],
	[ bucket => nbytes => 60000 ],
	[ bucket => ntids => 0 ],
	[ leaf => hash_high => 1 ],
	[ leaf => ntids => 255 ])
{
	my ($kind, $field, $value) = @$case;

	push @cases,
	  [ $kind => "a list's $field = $value" =>
		  sub { $_[0]->set_list($_[1], $field, $value) } ];
}

sub pick
{
	my @choices = @_;

	return $choices[ rand @choices ];
}

# Damage that may or may not be noticeable.
sub damage_at_random
{
	my ($file) = @_;
	my $block =
	  pick($file->blocks_of_kind(pick(grep { $file->blocks_of_kind($_) } @kinds)));
	my $field = pick(IndexFile::field_names());
	my $how = rand;

	if ($how < 0.6)
	{
		my $old = $file->get($block, $field);

		$file->set($block, $field,
			pick(0, int rand $file->nblocks, $old ^ 1, $old ^ (1 << rand 8)));
	}
	elsif ($how < 0.8)
	{
		$file->overwrite($block, pick(24, 64, 8000) + int rand 128, chr rand 256)
		  for 0 .. rand 8;
	}
	else
	{
		$file->overwrite($block, 0, $file->page(int rand $file->nblocks));
	}
}

# Checksums would catch all of this before the extension could.
my $node =
  new_primary('node', 'ignore_checksum_failure = on', 'client_min_messages = error');
my @numbers = 0 .. $#cases + $rounds;

# The cases that name the buffer have one, and so has every other random one.
sub buffer_pages
{
	my ($number) = @_;
	my $wanted =
	  $number <= $#cases ? "@{ $cases[$number] }[0, 1]" =~ /buffer/ : $number % 2;

	return $wanted ? 2 : 0;
}

# Every third random case is packed, too.
sub is_packed
{
	my ($number) = @_;

	return $number <= $#cases ? $number >= $first_packed : $number % 3 == 0;
}

# Unless it is packed, each index has a posting tree of three leaves,
# a chain, a bucket that a split made, and dead rows in all of them.  If it is, it
# has lists in a bucket and in a leaf.
$node->safe_psql(
	'postgres',
	define_neighbors() . q{
	CREATE TABLE model AS
	SELECT 0::bigint k, g v FROM generate_series(1, 2700) g
	UNION ALL SELECT k, g FROM neighbors, generate_series(1, 300) g WHERE n <= 3
	UNION ALL SELECT -g, g FROM generate_series(1, 200) g;
	LOAD 'fasthash';
	SET fasthash.debug_seed = 1;
	SET fasthash.debug_group_shift = 6;}
	  . join '',
	map {
		qq{
		CREATE TABLE t$_ AS TABLE model;
		INSERT INTO t$_ SELECT 0, 2000 FROM generate_series(1, @{[ is_packed($_) ? 1500 : 0 ]});
		SET fasthash.debug_pack = @{[ is_packed($_) ? 'on' : 'off' ]};
		SET fasthash.debug_buffer_pages = @{[ buffer_pages($_) ]};
		CREATE INDEX i$_ ON t$_ USING fasthash (k);
		INSERT INTO t$_ SELECT -g, g FROM generate_series(201, 900) g;
		DELETE FROM t$_ WHERE v % 10 = 0 OR k = 0 AND v > 1000;}
	} @numbers);
my @paths = split /\n/,
  $node->safe_psql('postgres',
	"SELECT pg_relation_filepath('i' || g) FROM generate_series(0, $#numbers) g");
my $rows = check_index($node, 'i0');
$node->stop;

srand $seed;
my (@names, @expected);
for my $number (@numbers)
{
	my $file = IndexFile->load($node->data_dir . "/$paths[$number]");

	if ($number <= $#cases)
	{
		my ($kind, $what, $value, $message) = @{ $cases[$number] };
		my ($block) = grep {
			$kind ne 'bucket'
			  || (
				is_packed($number)
				? $file->get($_, 'nlists')
				: $file->get($_, 'next') != 0xFFFFFFFF)
		} $file->blocks_of_kind($kind);

		ref $value
		  ? $value->($file, $block)
		  : $file->set($block, $what, $value eq 'self' ? $block : $value);
		$names[$number] =
			(is_packed($number) ? 'packed ' : '')
		  . "$kind page, $what"
		  . (ref $value ? '' : " = $value");

		# Where two pages disagree, the error names both.
		$expected[$number] = $message
		  // qr/XX002: index "i$number" is corrupted at (?=(?:.*\n.*|.*)?\bblock $block\b)/i;
	}
	else
	{
		damage_at_random($file);
		$names[$number] = "random damage $number of seed $seed";
	}
	$file->save;
}
$node->start;

for my $number (@numbers)
{
	my ($table, $index) = ("t$number", "i$number");
	my (undef, $output, $errors) = $node->psql(
		'postgres', qq{
		\\set VERBOSITY verbose
		SELECT fasthash_verify('$index');
		\\warn verified
		\\set VERBOSITY sqlstate
		SELECT fasthash_verify('$index', true);
		SELECT fasthash_stats('$index');
		SELECT compare_with_table('$table', 'k', true);
		SELECT compare_with_table('$table', 'k', false);
		@{[ buffer_pages($number) ? 'SET fasthash.batch_memory = 0;' : '' ]}
		BEGIN;
		INSERT INTO $table SELECT 0 FROM generate_series(1, 1500);
		ROLLBACK;
		BEGIN;
		INSERT INTO $table SELECT * FROM model WHERE k <> 0;
		ROLLBACK;
		VACUUM (INDEX_CLEANUP ON) $table;
		REINDEX INDEX $index;
		SELECT 'repaired', check_index('$index')},
		on_error_stop => 0,
		timeout => $PostgreSQL::Test::Utils::timeout_default);
	my ($verdict) = $errors =~ /\A(.*)^verified$/ms;

	like($verdict, $expected[$number], "$names[$number]: it is reported")
	  if $expected[$number];

	# A TID past the table's end can harm the table; see docs/reliability.md.
	my $count = $expected[$number] ? $rows : '\d+';
	like($output, qr/^repaired\|$count\z/m,
		"$names[$number]: it is survived and repaired")
	  or die "$errors\n", grep { /TRAP|PANIC|runtime error/ } split /^/,
	  log_since($node, 0);
}

# The buckets above have chains.  VACUUM reads a lone page by another way.
my $path = $node->safe_psql(
	'postgres', q{
	CREATE TABLE lone AS SELECT generate_series(1, 10) k;
	CREATE INDEX lone_k ON lone USING fasthash (k);
	DELETE FROM lone WHERE k + 0 = 1;
	SELECT pg_relation_filepath('lone_k')});
$node->stop;
my $lone = IndexFile->load($node->data_dir . "/$path");
my ($only) = $lone->blocks_of_kind('bucket');
$lone->set($only, row_offset => 0);
$lone->save;
$node->start;
like(
	($node->psql('postgres', 'VACUUM (INDEX_CLEANUP ON) lone'))[2],
	qr/corrupted at block $only\n.*Entry 0 is malformed/,
	'VACUUM reports a malformed entry in a bucket of one page');

# A unique check holds the buffer page exclusively when it locks the bucket.
$path = $node->safe_psql(
	'postgres', q{
	CREATE TABLE shared (k int);
	CREATE UNIQUE INDEX shared_k ON shared USING fasthash (k) WITH (write_buffer);
	SELECT pg_relation_filepath('shared_k')});
$node->stop;
my $shared = IndexFile->load($node->data_dir . "/$path");
$shared->set(0, base_block => $shared->get(0, 'base_buffer_block'));
$shared->save;
$node->start;
my (undef, undef, $overlap) = $node->psql(
	'postgres',
	'INSERT INTO shared VALUES (1)',
	timeout => $PostgreSQL::Test::Utils::timeout_default);
like(
	$overlap,
	qr/corrupted at block 0\n.*overlap/,
	'an insert does not wait for itself where the levels share a block');

done_testing();
