-- A small database with indexes of many shapes, for the tests that move or
-- install the extension.  It carries its own checks: CALL check_sample().

CREATE TABLE items (id int8, token uuid, url text, shop int4, code text, created timestamptz);

CREATE UNIQUE INDEX items_url ON items USING fasthash (url);
CREATE INDEX items_token ON items USING fasthash (token) WITH (fillfactor = 80);
CREATE INDEX items_shop ON items USING fasthash (shop);
CREATE INDEX items_pair ON items USING fasthash (code, created);
CREATE INDEX items_upper ON items USING fasthash (upper(code)) WHERE id % 2 = 0;
CREATE UNIQUE INDEX items_id ON items USING fastbtree (id) INCLUDE (shop);
CREATE INDEX items_created ON items USING fastbtree (created DESC NULLS LAST);

CREATE TABLE events (item int8, amount numeric) PARTITION BY HASH (item);
CREATE TABLE events_0 PARTITION OF events FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE events_1 PARTITION OF events FOR VALUES WITH (MODULUS 2, REMAINDER 1);
CREATE INDEX ON events USING fasthash (item);
CREATE INDEX ON events USING fastbtree (amount);

CREATE TABLE rooms (name text, CONSTRAINT rooms_name EXCLUDE USING fasthash (name WITH =));

-- Add 10,000 items, half of them in one shop, and delete some old ones.
CREATE PROCEDURE change_sample() LANGUAGE plpgsql AS $$
DECLARE
	last int8 := coalesce(max(id), 0) FROM items;
BEGIN
	DELETE FROM items WHERE id % 7 = 3;
	INSERT INTO items
	SELECT i, md5(i::text)::uuid, 'https://example.com/' || i, i % 2 * i, 'c' || i % 500,
		timestamptz '2025-01-01Z' + i * interval '1 s'
	FROM generate_series(last + 1, last + 10000) AS i;
	INSERT INTO events SELECT id / 3, id / 4.0 FROM items WHERE id > last;
	INSERT INTO rooms SELECT 'room ' || id FROM items WHERE id > last AND id % 10 = 0;
	ANALYZE items, events, rooms;
END $$;

-- Raise an error unless the rows that meet a condition can be found through the
-- given index, and are those that a sequential scan finds.
CREATE PROCEDURE check_lookup(index_name text, table_name text, condition text)
LANGUAGE plpgsql AS $$
DECLARE
	query text := format('SELECT array_agg(t::text ORDER BY t::text) FROM %I t WHERE %s',
		table_name, condition);
	plan json;
	by_index text[];
	by_scan text[];
BEGIN
	SET LOCAL enable_seqscan = off;
	SET LOCAL enable_indexscan = on;
	SET LOCAL enable_bitmapscan = on;
	EXECUTE 'EXPLAIN (FORMAT JSON) ' || query INTO plan;
	EXECUTE query INTO by_index;

	SET LOCAL enable_seqscan = on;
	SET LOCAL enable_indexscan = off;
	SET LOCAL enable_bitmapscan = off;
	EXECUTE query INTO by_scan;

	ASSERT plan::text ~ index_name, format('%s is not used: %s', index_name, plan);
	ASSERT by_index = by_scan, format('%s finds the wrong rows, or none', index_name);
END $$;

CREATE PROCEDURE check_duplicate(statement text) LANGUAGE plpgsql AS $$
BEGIN
	EXECUTE statement;
	RAISE 'a duplicate was accepted: %', statement;
EXCEPTION WHEN unique_violation OR exclusion_violation THEN
END $$;

-- Raise an error unless every index is sound, is used, and keeps its promises.
CREATE PROCEDURE check_sample() LANGUAGE plpgsql AS $$
DECLARE
	verification text;
BEGIN
	FOR verification IN
		SELECT format('SELECT %s.%s_verify(%L, true)',
			e.extnamespace::regnamespace, a.amname, c.oid::regclass)
		FROM pg_class c JOIN pg_am a ON a.oid = c.relam, pg_extension e
		WHERE a.amname IN ('fasthash', 'fastbtree') AND c.relkind = 'i' AND e.extname = 'fasthash'
	LOOP
		EXECUTE verification;
	END LOOP;

	CALL check_lookup('items_url', 'items', $q$url = 'https://example.com/42'$q$);
	CALL check_lookup('items_token', 'items', $q$token IN (md5('1')::uuid, md5('9999')::uuid)$q$);
	CALL check_lookup('items_shop', 'items', 'shop = 0::int8');
	CALL check_lookup('items_(pair|created)', 'items',
		$q$code = 'c60' AND created = '2025-01-01 00:01Z'$q$);
	CALL check_lookup('items_upper', 'items', $q$upper(code) = 'C8' AND id % 2 = 0$q$);
	CALL check_lookup('items_id', 'items', 'id BETWEEN 9900 AND 10100');
	CALL check_lookup('items_created', 'items', $q$created < '2025-01-01 00:02Z'$q$);
	CALL check_lookup('events_._item_idx', 'events', 'item = 1000');
	CALL check_lookup('events_._amount_idx', 'events', 'amount > 2490');
	CALL check_lookup('rooms_name', 'rooms', $q$name = 'room 50'$q$);

	CALL check_duplicate($q$INSERT INTO items (url) VALUES ('https://example.com/42')$q$);
	CALL check_duplicate('INSERT INTO items (id) VALUES (42)');
	CALL check_duplicate($q$INSERT INTO rooms VALUES ('room 50')$q$);

	INSERT INTO items (url) VALUES ('https://example.com/42') ON CONFLICT (url) DO NOTHING;
	ASSERT NOT FOUND, 'ON CONFLICT missed a duplicate';
END $$;

CALL change_sample();
