#!/usr/bin/perl
#
# Lay out C files in place as PostgreSQL's own are, with pg_bsd_indent.
#
# Usage: indent.pl HEADER_DIR SOURCE_DIR FILE...
#
# pg_bsd_indent must be told which names are types.  They are collected from
# the server's headers under HEADER_DIR and from our sources under SOURCE_DIR.

use strict;
use warnings FATAL => 'all';

use File::Find;
use File::Temp;

my @layout = qw(-bad -bap -bbb -bc -bl -cli1 -cp33 -cdb -nce -d0 -di12 -nfc1
  -i4 -l79 -lp -lpl -nip -npro -sac -tpg -ts4);

# Types of the server that are more often the names of variables.
my @ambiguous = qw(date interval iterator other pointer reference string
  timestamp type);

sub slurp
{
	my ($path) = @_;

	open my $file, '<', $path or die "could not read $path: $!\n";
	local $/ = undef;
	my $text = <$file>;
	close $file;
	return $text;
}

sub spew
{
	my ($path, $text) = @_;

	open my $file, '>', $path or die "could not write $path: $!\n";
	print {$file} $text;
	close $file or die "could not write $path: $!\n";
	return;
}

# Return the code of all C files under a directory, without comments.
sub code_under
{
	my ($dir) = @_;
	my $code = '';

	find(sub { $code .= slurp($_) if /\.[ch]$/ }, $dir);
	return $code =~ s{/\*.*?\*/}{}gsr;
}

sub defined_types
{
	my ($code) = @_;

	return (
		$code =~ /^typedef\b[^;{(]*\b(\w+)(?:\[\w*\])?\s*;/gm,
		$code =~ /^typedef\b[^;{(]*\(\s*\*\s*(\w+)\s*\)/gm,
		$code =~ /^\}[ \t]*(\w+)\s*;/gm);
}

# Types of other server versions and of the compiler are in none of the headers
# that we read.  They are recognized by their spelling, where a type must stand.
sub used_types
{
	my ($code) = @_;
	my $type = qr/[A-Z]+[a-z]\w*|\w+_t|__m\d+i?/;
	my $start = qr/(?:^|[(,])\s*(?:(?:static|extern|inline|const|volatile)\s+)*/m;

	return ($code =~ /$start($type)[ \t]+\**\w+\s*[;,=()\[]/g,
		$code =~ /\((?:const )?($type) \*+\)/g);
}

my ($header_dir, $source_dir, @files) = @ARGV;
my $ours = code_under($source_dir);
my %types = map { $_ => 1 } 'bool', defined_types(code_under($header_dir)),
  defined_types($ours), used_types($ours);
delete @types{@ambiguous};

# pg_bsd_indent's table is small, so list only the types that we mention.
my %mentioned = map { $_ => 1 } $ours =~ /\w+/g;
my $typedefs = File::Temp->new;
spew($typedefs, join '', map { "$_\n" } grep { $mentioned{$_} } sort keys %types);

for my $path (@files)
{
	my $original = slurp($path);
	my ($in, $out) = (File::Temp->new, File::Temp->new);

	# A comment that opens with dashes keeps its layout, if they touch the star.
	spew($in, $original =~ s{/\* +---}{/*---KEEP}gr);
	system('pg_bsd_indent', @layout, "-U$typedefs", "$in", "$out") == 0
	  or die "could not indent $path\n";
	my $indented = slurp($out) =~ s{/\*---KEEP}{/* ---}gr;

	# pg_bsd_indent aligns a return type's star as it would a variable's.
	$indented =~ s/^(\w+)\h+(\*+)$/$1 $2/gm;
	spew($path, $indented) if $indented ne $original;
}
