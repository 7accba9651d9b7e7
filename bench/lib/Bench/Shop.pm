# The database of an order-taking application, whose transaction is
# bench/pgbench/order.sql.  Each copy of it has a schema of its own.

package Bench::Shop;

use strict;
use warnings FATAL => 'all';

use Bench::Buffer;
use Bench::Measure;
use Bench::Pgbench;
use Bench::Server;
use Exporter 'import';
use List::Util qw(max);

our @EXPORT = qw(create_shop);

my $tables = <<~'SQL';
	CREATE TABLE users (id uuid, email text, name text);
	CREATE TABLE sessions (token uuid, user_id uuid, started timestamptz);
	CREATE TABLE idempotency_keys (key text, attempts int);
	CREATE TABLE orders (id uuid, user_id uuid, status text, placed timestamptz);
	CREATE TABLE items (id bigserial, order_id uuid, product int, quantity int);
	CREATE TABLE events (id bigserial, order_id uuid, kind text, at timestamptz)
		PARTITION BY RANGE (at);
	CREATE TABLE events_old PARTITION OF events FOR VALUES FROM (MINVALUE) TO ('2025-01-02Z');
	CREATE TABLE events_new PARTITION OF events FOR VALUES FROM ('2025-01-02Z') TO (MAXVALUE);
	CREATE TABLE jobs (id bigserial, order_id uuid)
	SQL

my $all_tables = 'users, sessions, idempotency_keys, orders, items, events, jobs';

# Inserts leave a btree of random keys 70% full, as these are after the last fifth.
my $random = 'WITH (fillfactor = 56)';
my $indexes = <<~"SQL";
	ALTER TABLE users ADD PRIMARY KEY (id) WITH (fillfactor = 70);
	CREATE UNIQUE INDEX ON users (email) WITH (fillfactor = 70);
	ALTER TABLE sessions ADD PRIMARY KEY (token) $random, ADD FOREIGN KEY (user_id) REFERENCES users;
	CREATE INDEX ON sessions (user_id) $random;
	ALTER TABLE idempotency_keys ADD PRIMARY KEY (key) $random;
	ALTER TABLE orders ADD PRIMARY KEY (id) $random, ADD FOREIGN KEY (user_id) REFERENCES users;
	CREATE INDEX ON orders (user_id) $random;
	CREATE INDEX ON orders (placed);
	ALTER TABLE items ADD PRIMARY KEY (id), ADD FOREIGN KEY (order_id) REFERENCES orders;
	CREATE INDEX ON items (order_id) $random;
	ALTER TABLE events ADD PRIMARY KEY (id, at);
	CREATE INDEX ON events (order_id) $random;
	ALTER TABLE jobs ADD PRIMARY KEY (id)
	SQL

# Add the orders numbered $first to $last, and the rows that go with them.
sub add_orders
{
	my ($users, $first, $last) = @_;
	my $numbers = "FROM (SELECT generate_series(${first}::int8, $last) AS i) AS numbers";
	my $order = "md5('order' || i)::uuid";
	my $user = "md5('user' || abs(hashint8extended(i, 0) % $users) + 1)::uuid";
	my $time = "timestamptz '2025-01-01Z' + i * interval '1 s'";

	sql("INSERT INTO sessions SELECT md5('session' || i)::uuid, $user, $time $numbers",
		"INSERT INTO idempotency_keys SELECT md5('key' || i)::uuid::text, 1 $numbers",
		"INSERT INTO orders SELECT $order, $user, 'paid', $time $numbers",
		"INSERT INTO items (order_id, product, quantity) SELECT $order, i % 10000, generate_series(1, 2) $numbers",
		"INSERT INTO events (order_id, kind, at) SELECT $order, 'placed', $time $numbers"
	);
}

# Give the advice its evidence: one interval between checkpoints with $count new
# orders, and customers who follow their orders.
sub run_trial
{
	my ($schema, $users, $orders, $count) = @_;
	my $checkpoints =
	  sql('SHOW server_version_num') < 170000 ? 'bgwriter' : 'checkpointer';

	sql('SELECT pg_stat_force_next_flush()',
		"VACUUM (ANALYZE) $all_tables",
		"SELECT pg_stat_reset_shared('$checkpoints')");
	run_pgbench(
		'order', 8, max($count, 1000),
		settings => ["search_path = $schema,public"],
		variables => { users => $users, orders => $orders },
		latency => 1);
	sql(<<~'SQL', 'SELECT pg_stat_force_next_flush()', 'CHECKPOINT');
		SELECT count((SELECT max(kind) FROM events WHERE order_id = md5('order' || i)::uuid))
		FROM generate_series(1, 1000) AS i
		SQL
}

# Do all that fasthash_advice() proposes for the current schema.  Returns whether
# that includes a write buffer.
sub follow_advice
{
	sql(<<~'SQL');
		CREATE TEMP TABLE advice AS
		SELECT a.* FROM fasthash_advice() a JOIN pg_class c ON c.oid = index
		WHERE relnamespace = current_schema::regnamespace
		SQL
	print STDERR "$_\n"
	  for sql_list(
		"SELECT concat(index, ': ', choice, CASE WHEN write_buffer THEN ', buffered' END, '. ', reason) FROM advice"
	  );
	die "the advice lacks evidence\n"
	  if sql("SELECT count(*) FROM advice WHERE unproven_statements <> '{}'");

	my $buffers = sql('SELECT count(*) FROM advice WHERE write_buffer');
	sql(sql_list('SELECT unnest(statements) FROM advice'), 'DROP TABLE advice');
	return $buffers > 0;
}

# Make a shop in a new schema.  Given the share by which its orders grow between
# checkpoints, follow the advice for that when four fifths of them are there, which
# needs pg_stat_statements.  The rest go in unbatched, which brings write buffers to
# their steady state.
sub create_shop
{
	my ($schema, $users, $orders, $share) = @_;
	my $buffered;
	my ($built, $warm) = map { int($orders * $_) } 0.8, 0.95;
	my $finish = sub { add_orders($users, $warm + 1, $orders) };

	sql("DROP SCHEMA IF EXISTS $schema CASCADE",
		"CREATE SCHEMA $schema",
		"SET search_path = $schema, public",
		split(/;/, $tables), <<~"SQL");
		INSERT INTO users SELECT md5('user' || i)::uuid, md5(i::text) || '\@example.com', 'User ' || i
		FROM generate_series(1, $users) AS i
		SQL
	add_orders($users, 1, $built);
	sql(split(/;/, $indexes),
		"INSERT INTO jobs (order_id) SELECT md5('order' || $built - i)::uuid FROM generate_series(0, 999) AS i",
		"ANALYZE $all_tables");
	if ($share)
	{
		run_trial($schema, $users, $built, int($orders * $share));
		$buffered = follow_advice();
	}

	# These rows are known to satisfy the foreign keys.
	with_settings(
		[ 'fasthash.batch_memory = 0', 'session_replication_role = replica' ],
		sub {
			add_orders($users, $built + 1, $warm);
			$buffered ? check_steady($finish) : $finish->();
		});
	sql("VACUUM (ANALYZE) $all_tables", 'RESET search_path');
}

1;
