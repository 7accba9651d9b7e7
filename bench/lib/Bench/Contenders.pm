# The indexes that are compared.  Each gets a table of its own, with a column k.

package Bench::Contenders;

use strict;
use warnings FATAL => 'all';

use Bench::Server;
use Exporter 'import';
use List::Util qw(pairkeys);

our @EXPORT =
  qw(all_contenders is_ours method_of table_of index_of settings_of create_table
  create_index index_size);

my @unbatched = ('fasthash.batch_memory = 0');
my @accelerated = ('fasthash.accelerate_btree = on');
my @batch_unique = ('fasthash.batch_unique = on');
my @batch_scope = ('fasthash.batch_scope = transaction');

# In the order of the tables' columns.  Loads.pm explains "rebuilt",
# and the section "application" explains "advised".
my @contenders = (
	'no index' => { method => 'none' },
	'btree' => { method => 'btree' },
	'btree rebuilt' => { method => 'btree' },
	'btree accelerated' => { method => 'btree', settings => \@accelerated },
	'btree batch_unique' =>
	  { method => 'btree', settings => [ @accelerated, @batch_unique ] },
	'btree batch_scope' =>
	  { method => 'btree', settings => [ @accelerated, @batch_unique, @batch_scope ] },
	'hash' => { method => 'hash' },
	'fasthash unbatched' => { method => 'fasthash', settings => \@unbatched },
	'fasthash' => { method => 'fasthash' },
	'fasthash buffered' => { method => 'fasthash', with => 'write_buffer = on' },
	'advised' => { method => 'fasthash' },
	'fastbtree unbatched' => { method => 'fastbtree', settings => \@unbatched },
	'fastbtree' => { method => 'fastbtree' });
my %contenders = @contenders;

sub all_contenders
{
	return pairkeys @contenders;
}

sub method_of
{
	my ($contender) = @_;

	return $contenders{$contender}{method};
}

# Return the "name = value" of each setting that the contender writes under.
sub settings_of
{
	my ($contender) = @_;

	return @{ $contenders{$contender}{settings} // [] };
}

# Return whether the extension has a part in the contender's work.
sub is_ours
{
	my ($contender) = @_;

	return method_of($contender) =~ /^fast/ || scalar settings_of($contender);
}

sub table_of
{
	my ($contender) = @_;

	return 't_' . $contender =~ tr/ /_/r;
}

sub index_of
{
	my ($contender) = @_;

	return table_of($contender) . '_k';
}

# Replace the contender's table with an empty one, not yet indexed.
sub create_table
{
	my ($contender, $type) = @_;
	my $table = table_of($contender);

	sql("DROP TABLE IF EXISTS $table", "CREATE TABLE $table (k $type)");
	return $table;
}

# Index the contender's table, and return the nanoseconds that this took.
sub create_index
{
	my ($contender, %options) = @_;
	my $table = $options{table} // table_of($contender);
	my ($index, $method) = (index_of($contender), method_of($contender));
	my $unique = $options{unique} ? 'UNIQUE' : '';
	my $with = $options{with} // $contenders{$contender}{with};

	return 0 if $method eq 'none';
	return timed("CREATE $unique INDEX $index ON $table USING $method (k)"
		  . ($with ? " WITH ($with)" : ''));
}

sub index_size
{
	my ($contender) = @_;

	return sql(
		"SELECT coalesce(pg_relation_size(to_regclass('${\ index_of($contender)}')), 0)");
}

1;
