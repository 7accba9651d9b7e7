-- An order-taking application with btrees only, and 20,000 orders.

CREATE FUNCTION key(kind text, n bigint) RETURNS uuid IMMUTABLE RETURN md5(kind || n)::uuid;

CREATE TABLE users (id uuid PRIMARY KEY, email varchar(80) NOT NULL, name text, referrer uuid, score float8, mentor uuid);
CREATE UNIQUE INDEX users_email ON users (lower(email));
CREATE INDEX users_name ON users (name);
CREATE INDEX users_prefix ON users (email varchar_pattern_ops);
CREATE INDEX users_referrer ON users (referrer);
CREATE INDEX users_mentored ON users (mentor) WHERE mentor IS NOT NULL;
CREATE INDEX users_score ON users (score);
INSERT INTO users
SELECT key('user', g), md5(g::text) || '@example.com', md5('name' || g),
       CASE WHEN g % 2 = 0 THEN key('user', g / 2) END, hashint4(g),
       CASE WHEN g % 2 = 1 THEN key('user', g / 2) END
FROM generate_series(1, 20000) g;

CREATE SCHEMA "Odd Schema";
CREATE TABLE "Odd Schema"."it's" ("The Token" text, state varchar(10));
CREATE INDEX "by token" ON "Odd Schema"."it's" USING hash ("The Token" COLLATE "POSIX") WHERE state IN ('new', 'open');
INSERT INTO "Odd Schema"."it's" SELECT md5(g::text), 'open' FROM generate_series(1, 20000) g;

CREATE TABLE orders (id uuid PRIMARY KEY WITH (fillfactor = 70), number bigserial UNIQUE, user_id uuid,
                     shop int, placed timestamptz);
CREATE INDEX orders_user ON orders (user_id);
CREATE INDEX orders_shop ON orders (shop) WITH (fillfactor = 80, deduplicate_items = off);
COMMENT ON INDEX orders_shop IS 'For the page of a shop';
ALTER TABLE orders REPLICA IDENTITY USING INDEX orders_pkey;
CREATE INDEX orders_placed ON orders (placed);
CREATE INDEX orders_history ON orders (user_id, number);
INSERT INTO orders (id, user_id, shop, placed)
SELECT key('order', g), key('user', g % 10000 + 1), g % 400, timestamptz '2025-01-01Z' + hashint4(g) * interval '1 ms'
FROM generate_series(1, 20000) g;
ALTER TABLE orders ADD FOREIGN KEY (user_id) REFERENCES users;

CREATE TABLE items (order_id uuid, line int, code bigint, PRIMARY KEY (order_id, line));
CREATE INDEX items_code ON items USING hash (code);
INSERT INTO items SELECT key('order', g / 2), g % 2, g FROM generate_series(2, 20001) g;
ALTER TABLE items ADD FOREIGN KEY (order_id) REFERENCES orders;

CREATE TABLE requests (tenant int, token text);
CREATE UNIQUE INDEX requests_token ON requests (tenant, token) NULLS NOT DISTINCT;
INSERT INTO requests SELECT g % 50, md5(g::text) FROM generate_series(1, 20000) g;

CREATE TABLE events (id uuid, day int, subject uuid, PRIMARY KEY (day, id)) PARTITION BY RANGE (day);
CREATE TABLE events_1 PARTITION OF events FOR VALUES FROM (0) TO (10);
CREATE TABLE events_2 PARTITION OF events FOR VALUES FROM (10) TO (20) PARTITION BY RANGE (day);
CREATE TABLE events_2a PARTITION OF events_2 DEFAULT;
CREATE INDEX events_subject ON events (subject);
INSERT INTO events SELECT key('event', g), g / 2000, key('subject', g) FROM generate_series(0, 39999) g;

ANALYZE;
