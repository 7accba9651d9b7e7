-- Each kind of constraint on fasthash, for the tests of dumps and of pg_upgrade.
-- It needs PostgreSQL 18, and the extensions fasthash and citext.

CREATE TABLE accounts (
	id uuid PRIMARY KEY WITH (method = fasthash, fillfactor = 80, write_buffer = on),
	email citext NOT NULL UNIQUE WITH (method = fasthash),
	rank int UNIQUE WITH (method = fasthash) INITIALLY DEFERRED,
	code varchar(10)
);
INSERT INTO accounts
SELECT md5(g::text)::uuid, 'User' || g, g, g FROM generate_series(1, 2000) g;
ALTER TABLE accounts REPLICA IDENTITY USING INDEX accounts_email_key;
COMMENT ON CONSTRAINT accounts_pkey ON accounts IS 'Random';

CREATE UNIQUE INDEX accounts_code ON accounts USING fasthash (code);
ALTER TABLE accounts ADD UNIQUE USING INDEX accounts_code;
ALTER TABLE accounts ALTER code TYPE varchar(20);
REINDEX INDEX CONCURRENTLY accounts_pkey;

CREATE TABLE closed_accounts (LIKE accounts INCLUDING ALL);

CREATE TABLE visits (
	account uuid REFERENCES accounts ON DELETE CASCADE,
	day int,
	PRIMARY KEY (account, day) WITH (method = fasthash)
) PARTITION BY LIST (day);
CREATE TABLE visits_1 PARTITION OF visits FOR VALUES IN (1);
CREATE TABLE visits_2 (day int NOT NULL, account uuid NOT NULL);
ALTER TABLE visits ATTACH PARTITION visits_2 FOR VALUES IN (2);
INSERT INTO visits SELECT id, rank % 2 + 1 FROM accounts;

-- This view depends on the primary key, so a dump has to complete it late.
CREATE VIEW visit_counts AS
SELECT id, email, count(*) FROM accounts JOIN visits ON account = id GROUP BY id;
