-- Ten rows with random keys, in one statement.
\set k0 random(1, 4000000000000000000)
\set k1 random(1, 4000000000000000000)
\set k2 random(1, 4000000000000000000)
\set k3 random(1, 4000000000000000000)
\set k4 random(1, 4000000000000000000)
\set k5 random(1, 4000000000000000000)
\set k6 random(1, 4000000000000000000)
\set k7 random(1, 4000000000000000000)
\set k8 random(1, 4000000000000000000)
\set k9 random(1, 4000000000000000000)
INSERT INTO :table VALUES (:k0), (:k1), (:k2), (:k3), (:k4), (:k5), (:k6), (:k7), (:k8), (:k9);
