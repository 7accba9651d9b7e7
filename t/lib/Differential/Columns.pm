# The columns that the differential test indexes: a type, a collation, and
# values among which some are equal but not identical, if the type has such.
package Differential::Columns;

use strict;
use warnings FATAL => 'all';

use Exporter 'import';

our @EXPORT = qw(sample_types class_type is_collatable collations column wrapped);

my @integers = (-32768, -1, 0, 1, 2, 7, 32767);
my @floats = qw(-Infinity -0 0 1 1.0 1.5 0.1 NaN -NaN Infinity);
my @days = qw(-infinity 1999-12-31 2000-01-01 2024-02-29 infinity);
my @networks = qw(10.0.0.0/8 10.0.0.0/16 10.1.2.3/32 ::ffff:10.1.2.3/128 ::/0);
my @bits = ('', qw(0 00 1 10 100000000));
my @books = qw(978-0-393-04002-9 0-393-04002-X 9780393040029! 978-3-16-148410-0);
my @music = qw(M-345-24680-5 979-0-345-24680-5 M-345-24680-5! M-2306-7118-7);
my @serials = qw(1436-4522 977-1436-452-00-8 1436-4522! 0317-8471);
my @goods = qw(220356483481 220356483481! 036000291452);

# The accent is written both as part of its letter and after it.
my @words = (
	'', ' ', 'bob', 'Bob', 'BOB', 'bob ', 'a01', 'a1', 'a10', 'cafe',
	"caf\xc3\xa9", "cafe\xcc\x81", "CAF\xc3\x89", 'strasse', "stra\xc3\x9fe");

# Long enough to be compressed, in the table and in a btree.  A reference is
# taken as SQL, not as a literal.
my @long = map { \"repeat('$_', 600)" } qw(long LONG);
my @texts = (@words, @long);

# Under a nondeterministic collation, citext orders as equal some words that its
# "=" tells apart.  btree is no model there: its own upserts never end.
my @plain_words = ('', 'bob', 'Bob', 'BOB', 'bob ', 'a1', 'A1', @long);

#<<< one type a line
my %samples = (
	_int4 => [ '{}', '{1,2}', '{2,1}', '[0:1]={1,2}', '{{1,2}}', '{1,NULL}' ],
	aclitem => [ map { "$_/pg_monitor" } qw(=r =rw =wr pg_monitor=r pg_monitor=r*) ],
	bit => \@bits,
	bool => [qw(f t)],
	bpchar => \@texts,
	bytea => [ '', qw(\x00 \x0000 a \x61 \xff), @long ],
	caseless => \@plain_words,
	char => [ '', qw(a A z \377) ],
	cid => [qw(0 1 7 4294967295)],
	cidr => \@networks,
	citext => \@plain_words,
	cube => [ '(0)', '(-0)', '(0),(0)', '(1,2)', '(1,2),(3,4)', '(3,4),(1,2)', '(1,2,0)' ],
	date => [ @days, '5874897-12-31' ],
	ean13 => [ grep { tr,0-9,, == 13 } @books, @music, @serials ],
	earth => [ '(6378168,0,0)', '(6378168,-0,0)', '(0,6378168,0)' ],
	float4 => \@floats,
	float8 => [ @floats, '1e300', '1.0000000001' ],
	hstore => [ '', 'a=>1', 'a=>1,b=>2', 'b=>2,a=>1', 'a=>NULL', 'A=>1' ],
	inet => [ @networks, '10.1.2.3', '10.1.2.3/8' ],
	int2 => \@integers,
	int4 => [ @integers, 65537, -2147483648, 2147483647 ],
	int8 => [ @integers, 65537, qw(4294967296 4294967297 -9223372036854775808) ],
	interval => [ '0', '1 day', '24 hours', '1 mon', '30 days', '1 mon -30 days', '-1 s' ],
	isbn => \@books,
	isbn13 => \@books,
	ismn => \@music,
	ismn13 => \@music,
	issn => \@serials,
	issn13 => \@serials,
	jsonb => [ qw(null 1 1.0 "1" [] [1] [1.00] {} {"a":0} {"a":-0.0}) ],
	lo => [qw(0 1 4294967295)],
	ltree => [ '', qw(a a.b a.B ab a.b.c) ],
	macaddr => [qw(00:00:00:00:00:00 08:00:2b:01:02:03 08002b010204 ff:ff:ff:ff:ff:ff)],
	macaddr8 => [qw(08:00:2b:01:02:03 08:00:2b:ff:fe:01:02:03 08:00:2b:01:02:03:04:05)],
	money => [qw(-1 0 1 1.00 1.01)],
	mood => [qw(sad calm happy)],
	name => \@words,
	numeric => [ @floats[ 0 .. 7 ], qw(0.00 1.50 1e3 1000.0 1e-30) ],
	nummultirange => [ '{}', '{[1,2)}', '{[1.0,2.00)}', '{[1,1.5),[1.5,2)}', '{(,0),[1,)}' ],
	numrange => [ 'empty', '[1,1)', '[1,2)', '[1.0,2.00)', '[1,2]', '(,)' ],
	oid => [qw(0 1 2147483648 4294967295)],
	oid8 => [qw(0 1 4294967296 18446744073709551615)],
	oidvector => [ '', '1', '1 2', '2 1', '4294967295' ],
	pair => [ '(1,0)', '(1.0,-0)', '(1,)', '(,)', '(NaN,NaN)', '(2,1)' ],
	pg_lsn => [qw(0/0 0/1 1/0 1/1 FFFFFFFF/FFFFFFFF)],
	regtype => [qw(int4 integer text bool)],
	seg => [qw(1 1.0 1..2 1.0..2.0 ~1 <1 0 -0)],
	text => \@texts,
	tid => [ '(0,0)', '(0,1)', '(1,0)', '(65536,1)', '(4294967295,65535)' ],
	time => [qw(00:00 00:00:00.000001 12:00 24:00)],
	timestamp => [ @days, '2000-01-01 00:00:00.000001' ],
	timestamptz => [ @days, '2000-01-01 12:00+00', '2000-01-01 13:00+01' ],
	timetz => [qw(00:00+00 12:00+00 13:00+01 24:00-15)],
	tsquery => [qw(a b a&b b&a a|b !a a:*)],
	tsvector => [ '', 'a', 'a b', 'b a', 'a:1', 'a:1A' ],
	upc => \@goods,
	uuid => [ '0' x 32, '0' x 31 . '1', '1' . '0' x 31, 'f' x 32, 'F' x 32 ],
	varbit => \@bits,
	varchar => \@texts,
	xid => [qw(0 3 7 4294967295)],
	xid8 => [qw(0 3 4294967299 18446744073709551615)]);
#>>>

# The types that are indexed by another type's classes.
my %class_types = (
	_int4 => 'anyarray',
	cidr => 'inet',
	earth => 'cube',
	lo => 'oid',
	mood => 'anyenum',
	nummultirange => 'anymultirange',
	numrange => 'anyrange',
	pair => 'record',
	regtype => 'oid',
	varchar => 'text');

sub sample_types
{
	my @types = sort keys %samples;

	return @types;
}

# Return the input type of the operator classes that index a type.
sub class_type
{
	my ($type) = @_;

	return $class_types{$type} // $type;
}

sub is_collatable
{
	my ($type) = @_;

	return scalar grep { $samples{$type} == $_ } \@words, \@texts, \@plain_words;
}

# Return a COLLATE clause, which may be empty, for each collation to try.
sub collations
{
	my ($type) = @_;

	return '' unless is_collatable($type);
	return '', map { " COLLATE $_" } qw(german no_case no_accents);
}

# Return a column of a sample type.  Its fields are:
#
#   base        the sample type
#   class_type  the input type of the classes that can index it
#   type        its own type, in SQL
#   collation   its COLLATE clause
#   setup       statements that create its type
#   values      expressions of its type
sub column
{
	my ($base, $collation) = @_;

	# Unquoted, bit and char would mean a length of one.
	return {
		base => $base,
		class_type => class_type($base),
		type => qq{"$base"},
		collation => $collation // '',
		setup => [],
		values => [ map { (ref $_ ? $$_ : "'$_'") . qq{::"$base"} } @{ $samples{$base} } ]
	};
}

# Return a column whose type is a domain, array, record or range over another's.
sub wrapped
{
	my ($column, $wrapper) = @_;
	my ($type, $collation) = @$column{qw(type collation)};
	my $range_collation = $collation =~ s/ COLLATE/, COLLATION =/r;

	# Each gives the class type, the type's definition, and formats for values.
	my %wrappers = (
		domain => [
			$column->{class_type}, "CREATE DOMAIN wrapper AS $type$collation",
			'%s::wrapper'
		],
		array => [
			'anyarray', "CREATE DOMAIN element AS $type$collation",
			'ARRAY[%s::element]', 'ARRAY[NULL::element, %s::element]'
		],
		record => [
			'record',
			"CREATE TYPE wrapper AS (f $type$collation, g int)",
			'ROW(%s, 1)::wrapper',
			'ROW(%s, NULL)::wrapper'
		],
		range => [
			'anyrange',
			"CREATE TYPE wrapper AS RANGE (SUBTYPE = $type$range_collation)",
			'wrapper(%s, NULL)',
			q{wrapper(%1$s, %1$s, '[]')}
		]);
	my ($class_type, $definition, @formats) = @{ $wrappers{$wrapper} };
	my @values;

	for my $format (@formats)
	{
		push @values, map { sprintf $format, $_ } @{ $column->{values} };
	}
	return {
		%$column,
		class_type => $class_type,
		type => $wrapper eq 'array' ? 'element[]' : 'wrapper',
		collation => '',
		setup => [$definition],
		values => \@values
	};
}

1;
