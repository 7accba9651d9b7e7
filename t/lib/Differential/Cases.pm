# Draws the cases of one round of the differential test.  Steps.pm describes
# their fields.
package Differential::Cases;

use strict;
use warnings FATAL => 'all';

use Differential::Columns;
use Differential::Steps;
use Exporter 'import';
use List::Util qw(first);

our @EXPORT = qw(read_classes draw_cases title);

# The classes of btree and hash, as the view model_classes gives them.
my @classes;

# Changes of type that keep the stored values, or that change what is equal.
my @conversions = (
	[qw(text citext)], [qw(varchar citext)],
	[qw(citext text)], [qw(text caseless)],
	[qw(text text)], [qw(varchar bpchar)],
	[qw(text name)], [qw(int4 int8)],
	[qw(int4 oid)], [qw(int2 numeric)],
	[qw(cidr inet)], [qw(timestamp timestamptz)],
	[qw(isbn ean13)]);

sub read_classes
{
	my ($node) = @_;

	for my $line (split /\n/, $node->safe_psql('postgres', 'TABLE model_classes'))
	{
		my %class;

		@class{qw(method name type default core operators relatives)} = split /\|/,
		  $line, -1;
		$class{$_} = $class{$_} eq 't' for qw(default core);
		push @classes, \%class;
	}
}

sub default_class
{
	my ($method, $type) = @_;

	return
	  first { $_->{method} eq $method && $_->{type} eq $type && $_->{default} } @classes;
}

# Return the class that is the model for a method's index on a type.  It keeps
# only the relatives that the method can search for.
sub model_class
{
	my ($method, $type) = @_;
	my ($ordered, $hashed) = map { default_class($_, $type) // 0 } qw(btree hash);

	return $ordered if $method eq 'fastbtree';
	return { %{ $ordered || $hashed }, relatives => $hashed ? $hashed->{relatives} : '' };
}

# Return whether a method has cause to refuse a case's columns.
sub may_refuse
{
	my ($case) = @_;

	for my $column (grep { defined } @$case{qw(column becomes)})
	{
		my $class = default_class($case->{method} eq 'fasthash' ? 'hash' : 'btree',
			class_type($column->{base}));

		return 1 if !$class || $case->{unsynced} && !$class->{core};
		return 1 if "$column->{collation} @{ $column->{setup} }" =~ /no_case|no_accents/;
	}
	return 0;
}

sub new_case
{
	my ($method, $column, $class, %fields) = @_;
	my %case = (
		method => $method,
		model => $class->{method},
		column => $column,
		class => $class,
		shape => pick(shapes($method, $class->{method})),
		%fields);

	return { %case, may_refuse => may_refuse(\%case) };
}

# Return the cases that name a class of btree or hash, for its mirror.
sub class_cases
{
	my ($class) = @_;
	my $method = $class->{method} eq 'hash' ? 'fasthash' : 'fastbtree';
	my $base = pick(grep { class_type($_) eq $class->{type} } sample_types())
	  // die "there are no samples of type $class->{type}";

	# All of a type's hash classes have the equality of its default btree class.
	my $model =
		$method eq 'fastbtree'
	  ? $class
	  : { %{ model_class($method, $class->{type}) }, relatives => $class->{relatives} };

	return
	  map { new_case($method, column($base, $_), $model, named => $class->{name}) }
	  collations($base);
}

# Return the cases that leave the choice of class to the server.
sub type_cases
{
	my ($method, $base) = @_;
	my ($ordered, $hashed) =
	  map { scalar default_class($_, class_type($base)) } qw(btree hash);
	my $column = column($base, pick(collations($base)));

	return () unless $ordered || $method eq 'fasthash';

	# With no hash for its elements, a container fails as it does in core's hash.
	# The server finds none for a domain over a range, which our arrays would hold.
	my $nests = $ordered && ($method eq 'fastbtree' || $hashed && $base !~ /range$/);
	my $outer = wrapped($column, pick('domain', $nests ? qw(array record range) : ()));
	my @cases = new_case(
		$method, $outer,
		model_class($method, $outer->{class_type}),
		unsynced => rand() < 0.15);
	my $class = model_class($method, class_type($base));

	push @cases, new_case($method, $column, $class, unsynced => 1)
	  if is_collatable($base) || !$class->{core} && rand() < 0.3;
	return @cases;
}

sub conversion_cases
{
	my ($method, $from, $to) = @_;

	return map {
		my $column = column($to, pick('', collations($to)));
		my $original = column($from);

		# The old rows must be fit for the new type.
		$original->{values} = [ map { "${_}::$original->{type}" } @{ $column->{values} } ]
		  if is_collatable($to);
		$column = wrapped($column, 'domain') if rand() < 0.25;
		new_case(
			$method, $original, model_class($method, class_type($from)),
			shape => pick('unique', grep { !/emptied/ } shapes($method, 'btree')),
			becomes => $column,
			new_class => model_class($method, class_type($to)),
			unsynced => $_)
	} is_collatable($to) ? (0, 1) : pick(0, 1);
}

# Return a round's cases: every class, every type and every change of type.
sub draw_cases
{
	my @cases = map { class_cases($_) } @classes;

	# This one is new in 19.
	my $has_oid8 = grep { $_->{type} eq 'oid8' } @classes;
	my @types = grep { $has_oid8 || $_ ne 'oid8' } sample_types();

	for my $method (qw(fasthash fastbtree))
	{
		push @cases, map { type_cases($method, $_) } @types;
		push @cases, map { conversion_cases($method, @$_) } @conversions;
	}
	return @cases;
}

sub title
{
	my ($case) = @_;
	my @columns = map { $_->{setup}[0] // "$_->{type}$_->{collation}" }
	  grep { defined } @$case{qw(column becomes)};

	return join ', ', $case->{method}, join(' into ', @columns),
	  $case->{named} // (), $case->{shape},
	  $case->{unsynced} ? 'unsynced' : ();
}

1;
