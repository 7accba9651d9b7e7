-- A user signs in and orders two items; then a worker does the oldest job.
\set user random(1, :users)
\set order random(1, :orders)
\set product random(1, 10000)
BEGIN;
SELECT id AS user_id FROM users WHERE email = md5(:user::text) || '@example.com' \gset
SELECT status FROM orders WHERE id = md5('order' || :order::text)::uuid;
INSERT INTO sessions VALUES (gen_random_uuid(), :user_id, now());
INSERT INTO idempotency_keys VALUES (gen_random_uuid()::text, 1)
	ON CONFLICT (key) DO UPDATE SET attempts = idempotency_keys.attempts + 1;
INSERT INTO orders VALUES (gen_random_uuid(), :user_id, 'new', now()) RETURNING id AS order_id \gset
INSERT INTO items (order_id, product, quantity) VALUES (:order_id, :product, 1);
INSERT INTO items (order_id, product, quantity) VALUES (:order_id, :product + 1, 2);
INSERT INTO events (order_id, kind, at) VALUES (:order_id, 'placed', now());
INSERT INTO jobs (order_id) VALUES (:order_id);
COMMIT;
WITH job AS (DELETE FROM jobs
             WHERE id = (SELECT id FROM jobs ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED)
             RETURNING order_id)
UPDATE orders SET status = 'paid' WHERE id = (SELECT order_id FROM job);
