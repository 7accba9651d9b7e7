-- One row with a random UUID.
INSERT INTO :table VALUES (gen_random_uuid());
