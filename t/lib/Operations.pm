# Each change to an index that takes more than one WAL record, in the smallest
# setting that brings it about.
package Operations;

use strict;
use warnings FATAL => 'all';

use Exporter 'import';

our @EXPORT = qw(operations define_neighbors setup_sql);

# Return SQL for a table of keys that, under seed 1, share the bucket of the
# lowest hashes in any small index.
sub define_neighbors
{
	return q{
		CREATE FUNCTION stir(h bigint, shift int, factor bigint) RETURNS bigint
		RETURN (h # (h >> shift))::numeric * factor % 4294967296;

		CREATE TABLE neighbors AS
		SELECT row_number() OVER (ORDER BY k) AS n, k FROM generate_series(1, 5000::bigint) k
		WHERE stir(stir((fasthash_int8_extended(k, 1) # 1) & 4294967295, 16, 2246822507),
		           13, 3266489909) < 2 ^ 24;};
}

sub rows_of
{
	my ($key, $count) = @_;

	return "INSERT INTO t SELECT $key, g FROM generate_series(1, $count) g;";
}

# Too few rows of each key for a posting tree, so that they make a chain.
sub crowd
{
	my ($keys) = @_;

	return
	  "INSERT INTO t SELECT k, g FROM neighbors, generate_series(1, 390) g WHERE n <= $keys;";
}

# One row at a time, which takes them through a write buffer.
sub singly
{
	my ($sql) = @_;

	return "SET fasthash.batch_memory = 0; $sql RESET fasthash.batch_memory;";
}

my $vacuum = 'VACUUM (INDEX_CLEANUP ON) t;';

# An index scan marks the dead entries that it meets.
my $mark_dead = q{
	SET enable_seqscan = off; SET enable_bitmapscan = off;
	SELECT count(v) FROM t WHERE k = ANY (ARRAY(SELECT k FROM neighbors) || 7::bigint);
	RESET enable_seqscan; RESET enable_bitmapscan;};

# An operation has
#
#   name
#   before, after  SQL to run before and after index i is built on t (k, v)
#   method         that index's, if not fasthash
#   fillfactor     likewise, if not 100
#   pack           'on' for a packed index; the default is the format of 1.1
#   buffer_pages   the size of its write buffer, if it must have one
#   action         SQL that performs the operation
#   rows           how many rows t has before the action, and after it
#   counters       those of fasthash_activity() that the action must advance
#   points         the fault points that it must pass
sub operations
{
	return (
		{
			name => 'split of a chain',
			before => crowd(3),
			after => 'ALTER INDEX i SET (fillfactor = 55);',
			action => rows_of('-g', 200),
			rows => [ 1170, 1370 ],
			counters => [qw(splits overflow_claims overflow_frees batch_flushes)],
			points => [
				qw(batch-start step-added page-claimed split-ready page-unlinked hash-flush)
			],
		},
		{
			name => 'new overflow page',
			before => crowd(2),
			action => 'SET fasthash.batch_memory = 0;'
			  . rows_of('(SELECT k FROM neighbors WHERE n = 3)', 30),
			rows => [ 780, 810 ],
			counters => [qw(overflow_batches overflow_claims)],
			points => [qw(file-extended free-pages-added page-claimed)],
		},
		{
			name => 'new bitmap page',
			before => rows_of('g', 3480),
			fillfactor => 10,
			action => rows_of('-g', 150),
			rows => [ 3480, 3630 ],
			counters => [qw(splits)],
			points => [qw(bitmap-created file-extended step-added)],
		},
		{
			name => 'growth of a posting tree',
			action => rows_of(7, 3000),
			rows => [ 0, 3000 ],
			counters => [qw(postings_created overflow_claims)],
			points => [qw(page-claimed hash-flush)],
		},
		{
			name => 'shedding from a chain',
			before => crowd(4) . rows_of('(SELECT k FROM neighbors WHERE n = 5)', 30),
			after => "DELETE FROM t WHERE v > 100; $mark_dead",
			action => rows_of('(SELECT k FROM neighbors WHERE n = 6)', 30),
			rows => [ 430, 460 ],
			counters => [qw(entries_shed overflow_frees)],
			points => [qw(shed-announced page-unlinked)],
		},
		{
			name => 'shedding from a posting leaf',
			before => rows_of(7, 1320),
			after => "DELETE FROM t WHERE v > 100; $mark_dead",
			action => rows_of(7, 30),
			rows => [ 100, 130 ],
			counters => [qw(entries_shed)],
			points => [qw(shed-announced)],
		},
		{
			name => 'VACUUM of a long chain',
			before => crowd(9),
			after => 'DELETE FROM t WHERE v = 1;',
			action => $vacuum,
			rows => [ 3501, 3501 ],
			counters => [qw(overflow_claims overflow_frees)],
			points => [qw(page-claimed page-unlinked vacuum-walked)],
		},
		{
			name => 'VACUUM of a posting tree',
			before => rows_of(7, 3000),
			after => 'DELETE FROM t WHERE v % 100 <> 0;',
			action => $vacuum,
			rows => [ 30, 30 ],
			counters => [qw(postings_dissolved overflow_frees)],
			points => [qw(page-unlinked)],
		},
		{
			name => 'move to a chain',
			buffer_pages => 1,
			before => crowd(2),
			after =>
			  singly(rows_of('(SELECT k FROM neighbors WHERE n = 3 + g % 3)', 800)),
			action => rows_of(7, 1),
			rows => [ 1580, 1581 ],
			counters => [qw(entries_moved overflow_claims)],
			points => [qw(entries-moved page-claimed)],
		},
		{
			name => 'move to a posting tree',
			buffer_pages => 1,
			before => rows_of(7, 1300),
			after => singly(rows_of(7, 800)),
			action => rows_of(7, 1),
			rows => [ 2100, 2101 ],
			counters => [qw(entries_moved overflow_claims)],
			points => [qw(entries-moved)],
		},
		{
			name => 'split of a buffer page',
			buffer_pages => 1,
			fillfactor => 10,
			before => rows_of('g', 2950),
			after => singly(rows_of('g', 400)),
			action => rows_of('-g', 300),
			rows => [ 3350, 3650 ],
			counters => [qw(buffer_splits entries_buffered)],
			points => [qw(split-ready)],
		},
		{
			name => 'VACUUM of a buffer',
			buffer_pages => 1,
			before => rows_of('g', 100),
			after => singly(rows_of('-g', 300)) . 'DELETE FROM t WHERE v % 3 = 0;',
			action => $vacuum,
			rows => [ 267, 267 ],
			counters => [],
			points => [qw(buffer-vacuumed)],
		},
		{
			name => 'packing of a bucket and a leaf',
			pack => 'on',
			action => singly(rows_of('greatest(g % 100 - 94, 0)', 7000)),
			rows => [ 0, 7000 ],
			counters => [qw(postings_created)],
			points => [],
		},
		{
			name => 'merge into lists',
			pack => 'on',
			before => rows_of('g % 10', 500),
			action => rows_of('greatest(g % 100 - 90, 0)', 5000),
			rows => [ 500, 5500 ],
			counters => [qw(postings_created batch_flushes)],
			points => [qw(page-claimed hash-flush)],
		},
		{
			name => 'split of a packed bucket',
			pack => 'on',
			before => rows_of('g % 100', 2000),
			after => 'ALTER INDEX i SET (fillfactor = 10);',
			action => rows_of('g % 100', 400),
			rows => [ 2000, 2400 ],
			counters => [qw(splits)],
			points => [],
		},
		{
			name => 'growth of a packed tree',
			pack => 'on',
			before => rows_of(7, 4100),
			action => rows_of(7, 5500),
			rows => [ 4100, 9600 ],
			counters => [qw(overflow_claims)],
			points => [qw(page-claimed)],
		},
		{
			name => 'shedding from lists',
			pack => 'on',
			before => rows_of(7, 1000),
			after => "DELETE FROM t WHERE v > 100; $mark_dead",
			action => rows_of(7, 1000),
			rows => [ 100, 1100 ],
			counters => [qw(entries_shed)],
			points => [qw(lists-thinned)],
		},
		{
			name => 'VACUUM of a packed chain',
			pack => 'on',
			before =>
			  'INSERT INTO t SELECT k, g FROM neighbors, generate_series(1, 3000) g WHERE n <= 3;',
			after => 'DELETE FROM t WHERE v % 100 <> 0;',
			action => $vacuum,
			rows => [ 90, 90 ],
			counters => [qw(overflow_frees)],
			points => [qw(lists-thinned)],
		},
		{
			name => 'VACUUM of a packed tree',
			pack => 'on',
			before => rows_of(7, 9000),
			after => 'DELETE FROM t WHERE v % 100 <> 0;',
			action => $vacuum,
			rows => [ 90, 90 ],
			counters => [qw(postings_dissolved overflow_frees)],
			points => [],
		},
		{
			name => 'move to a packed bucket',
			pack => 'on',
			buffer_pages => 1,
			before => rows_of('g % 10', 2000),
			after => singly(rows_of('g % 10', 800)),
			action => rows_of(7, 1),
			rows => [ 2800, 2801 ],
			counters => [qw(entries_moved)],
			points => [],
		},
		{
			name => 'flush of a fastbtree batch',
			method => 'fastbtree',
			before => rows_of('g', 1000),

			# One key is for a full leaf, which core splits.
			action => rows_of('CASE g WHEN 20 THEN 1 ELSE 1000 + g END', 500),
			rows => [ 1000, 1500 ],
			counters => [qw(batch_flushes leaf_merges leaf_splits cache_misses)],
			points => [
				qw(batch-start btree-flush btree-flush-core btree-split btree-split-filled)
			],
		});
}

# Return SQL that brings t and i to where an operation starts.
sub setup_sql
{
	my ($operation) = @_;
	my %setting = (
		before => '',
		after => '',
		method => 'fasthash',
		fillfactor => 100,
		pack => 'off',
		%$operation);
	my $buffer_pages = $setting{buffer_pages} // 'DEFAULT';

	return qq{
		SET client_min_messages = warning;
		LOAD 'fasthash';
		SET fasthash.debug_seed = 1;
		SET fasthash.debug_group_shift = 6;
		SET fasthash.debug_buffer_pages = $buffer_pages;
		SET fasthash.debug_pack = $setting{pack};
		DROP TABLE IF EXISTS t;
		CREATE TABLE t (k bigint, v int);
		$setting{before}
		CREATE INDEX i ON t USING $setting{method} (k) WITH (fillfactor = $setting{fillfactor});
		$setting{after}
	};
}

1;
