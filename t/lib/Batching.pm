# The three kinds of index that are batched, and the plain btree that they are held against.
package Batching;

use strict;
use warnings FATAL => 'all';

use Exporter 'import';

our @EXPORT = qw(batched_kinds all_kinds method_of settings_of counter);

sub batched_kinds
{
	return qw(accelerated fastbtree fasthash);
}

sub all_kinds
{
	return ('plain', batched_kinds());
}

sub method_of
{
	my ($kind) = @_;

	return $kind =~ /^fast/ ? $kind : 'btree';
}

# Return SQL after which a session batches all that it can for that kind.
sub settings_of
{
	my ($kind) = @_;
	my $on = $kind eq 'plain' ? 'off' : 'on';

	return "LOAD 'fasthash'; SET jit = off; SET fasthash.debug_seed = 1;"
	  . "SET fasthash.accelerate_btree = $on; SET fasthash.batch_unique = $on;";
}

# Return an expression for one of the session's counters.
sub counter
{
	my ($name) = @_;

	return "(SELECT value FROM fasthash_activity() WHERE counter = '$name')";
}

1;
