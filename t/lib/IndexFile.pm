# The file of a fasthash index, as src/hash/format/format.h lays it out with 8 kB
# blocks.  To be changed, its server must not be running.
package IndexFile;

use strict;
use warnings FATAL => 'all';

use constant BLOCK_SIZE => 8192;

my %kinds = (
	0xFA01 => 'meta',
	0xFA02 => 'bitmap',
	0xFA03 => 'bucket',
	0xFA04 => 'overflow',
	0xFA05 => 'posting',
	0xFA06 => 'free',
	0xFA07 => 'buffer');

# Offsets and pack() formats.  Of an array, only the first items are named.
my %fields = (
	lower => [ 12, 'S' ],
	upper => [ 14, 'S' ],
	special => [ 16, 'S' ],
	kind => [ 24, 'S' ],
	flags => [ 26, 'S' ],
	owner => [ 28, 'L' ],
	next => [ 32, 'L' ],
	depth => [ 36, 'L' ],
	nlists => [ 44, 'S' ],
	nlisted => [ 46, 'S' ],
	spare => [ 48, 'L' ],

	magic => [ 64, 'L' ],
	version => [ 68, 'L' ],
	features => [ 72, 'L' ],
	seed => [ 76, 'L' ],
	group_shift => [ 80, 'L' ],
	base_buckets => [ 84, 'L' ],
	base_block => [ 88, 'L' ],
	nbuckets => [ 92, 'L' ],
	nblocks => [ 96, 'L' ],
	extras => [ 100, 'L' ],
	entries => [ 104, 'q' ],
	dead => [ 112, 'q' ],
	seeded_columns => [ 120, 'L' ],
	base_buffers => [ 124, 'L' ],
	base_buffer_block => [ 128, 'L' ],
	nbuffers => [ 132, 'L' ],
	row_shape => [ 136, 'Q' ],
	sampled_entries => [ 144, 'q' ],
	saving => [ 152, 'L' ],

	bits => [ 64, 'C' ],

	tag => [ 64, 'S' ],
	hash_high => [ 8184, 'S' ],
	row_offset => [ 8190, 'S' ],

	leaf_block => [ 66, 'S' ],
	leaf_offset => [ 68, 'S' ],

	child => [ 72, 'L' ],
	second_low => [ 78, 'S' ],
	second_child => [ 84, 'L' ]);

sub load
{
	my ($class, $path) = @_;

	open my $handle, '<:raw', $path or die "could not open $path: $!";
	my $bytes = do { local $/ = undef; <$handle> };
	return bless { path => $path, bytes => $bytes }, $class;
}

sub save
{
	my ($self) = @_;

	open my $handle, '>:raw', $self->{path} or die "could not open $self->{path}: $!";
	print {$handle} $self->{bytes};
	close $handle or die "could not write $self->{path}: $!";
}

sub nblocks
{
	my ($self) = @_;

	return length($self->{bytes}) / BLOCK_SIZE;
}

sub cut
{
	my ($self, $nblocks) = @_;

	$self->{bytes} = substr $self->{bytes}, 0, $nblocks * BLOCK_SIZE;
}

sub page
{
	my ($self, $block) = @_;

	return substr $self->{bytes}, $block * BLOCK_SIZE, BLOCK_SIZE;
}

sub overwrite
{
	my ($self, $block, $offset, $bytes) = @_;

	substr $self->{bytes}, $block * BLOCK_SIZE + $offset, length $bytes, $bytes;
}

sub get
{
	my ($self, $block, $field) = @_;
	my ($offset, $format) = @{ $fields{$field} };

	return unpack "x$offset $format", $self->page($block);
}

sub set
{
	my ($self, $block, $field, $value) = @_;
	my ($offset, $format) = @{ $fields{$field} };

	$self->overwrite($block, $offset, pack $format, $value);
}

# Overwrite the tag of a page's first list, or a field of that list's item.
sub set_list
{
	my ($self, $block, $field, $value) = @_;
	my %place = (hash_high => 0, nbytes => 2, ntids => 4);
	my $offset = $field eq 'tag' ? 0 : 2 * $self->get($block, 'nlists') + $place{$field};

	$self->overwrite($block, $self->get($block, 'special') + $offset, pack 'S', $value);
}

sub field_names
{
	my @names = sort keys %fields;

	return @names;
}

# A page's kind, with posting pages told apart as inner and leaf.
sub kind
{
	my ($self, $block) = @_;
	my $kind = $kinds{ $self->get($block, 'kind') } // 'free';

	return $kind ne 'posting' ? $kind : $self->get($block, 'depth') ? 'inner' : 'leaf';
}

sub blocks_of_kind
{
	my ($self, $kind) = @_;

	return grep { $self->kind($_) eq $kind } 0 .. $self->nblocks - 1;
}

1;
