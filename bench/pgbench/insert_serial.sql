-- One row with the next key of the table's sequence.
INSERT INTO :table DEFAULT VALUES;
