# For the tests of fasthash.batch_scope: a server, and transactions of one-row INSERTs.
package Waiting;

use strict;
use warnings FATAL => 'all';
use feature 'state';

use Exporter 'import';
use PostgreSQL::Test::Cluster;

our @EXPORT = qw(start_server next_key inserts);

# verify() checks every index against its table.  counts gives the session's
# batched entries and its flushes.
my $helpers = q{
	CREATE EXTENSION fasthash;
	CREATE EXTENSION amcheck;

	CREATE PROCEDURE verify() LANGUAGE plpgsql AS $$
	DECLARE
		i record;
	BEGIN
		FOR i IN SELECT c.oid::regclass AS index, amname FROM pg_class c JOIN pg_am a ON a.oid = relam
				 WHERE relkind = 'i' AND relnamespace = 'public'::regnamespace
		LOOP
			EXECUTE format('SELECT %s($1, true)',
						   CASE i.amname WHEN 'btree' THEN 'bt_index_check' ELSE i.amname || '_verify' END)
				USING i.index;
		END LOOP;
	END $$;

	CREATE VIEW counts AS
	SELECT format('%s entries, %s flushes', sum(value) FILTER (WHERE counter = 'batch_entries'),
				  sum(value) FILTER (WHERE counter = 'batch_flushes'))
	FROM fasthash_activity();
	GRANT SELECT ON counts TO PUBLIC;
};

# Start a server on which nothing is set that concerns the extension.
sub start_server
{
	my ($name, @settings) = @_;
	my $node = PostgreSQL::Test::Cluster->new($name);

	$node->init;
	$node->append_conf(
		'postgresql.conf', join "\n", 'autovacuum = off',
		'jit = off',
		'log_statement = none',
		'max_prepared_transactions = 1', @settings);
	$node->start;
	$node->safe_psql('postgres', $helpers);
	return $node;
}

# Return a new key.  They come in no order, and none is below 1 or above 100,002.
sub next_key
{
	state $count = 0;

	return ++$count * 61_813 % 100_003;
}

# Return one line of statements, in each of which KEY has become a new key.
sub inserts
{
	my ($count, $statement) = @_;

	return join ' ',
	  map { my $key = next_key(); "$statement;" =~ s/KEY/$key/gr } 1 .. $count;
}

1;
