# The database of an order-taking application, whose transaction is
# bench/pgbench/order.sql.  Each copy of it has a schema of its own.

package Bench::Shop;

use strict;
use warnings FATAL => 'all';

use Bench::Buffer;
use Bench::Measure;
use Bench::Server;
use Exporter 'import';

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

# Do all that fasthash_advice() proposes for the current schema.
sub follow_advice
{
	my (@arguments) = @_;
	my $advice = <<~"SQL";
		FROM fasthash_advice(${\ join ', ', @arguments}) JOIN pg_class c ON c.oid = index
		WHERE relnamespace = current_schema::regnamespace
		SQL

	print STDERR "$_\n"
	  for sql_list(
		"SELECT concat(index, ': ', choice, CASE WHEN write_buffer THEN ', buffered' END) $advice"
	  );
	sql(sql_list("SELECT unnest(statements) $advice"));
}

# Make a shop in a new schema.  Given arguments for fasthash_advice(), follow its
# advice when four fifths of the orders are there.  The rest go in unbatched, which
# brings write buffers to their steady state.
sub create_shop
{
	my ($schema, $users, $orders, @advice) = @_;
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
		'ANALYZE users, sessions, idempotency_keys, orders, items, events');
	follow_advice(@advice) if @advice;

	# These rows are known to satisfy the foreign keys.
	with_settings(
		[ 'fasthash.batch_memory = 0', 'session_replication_role = replica' ],
		sub {
			add_orders($users, $built + 1, $warm);
			@advice ? check_steady($finish) : $finish->();
		});
	sql("INSERT INTO jobs (order_id) SELECT md5('order' || $orders - i)::uuid FROM generate_series(0, 999) AS i",
		'VACUUM (ANALYZE) users, sessions, idempotency_keys, orders, items, events, jobs',
		'RESET search_path');
}

1;
