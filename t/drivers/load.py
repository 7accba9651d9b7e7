"""Load orders through psycopg in several ways, for t/028_scope_drivers.pl.

Usage: load.py CONNINFO RECIPE

RECIPE is the code that docs/drivers.md gives.  Each way prints a line.
"""

import sys
import uuid

import psycopg

INSERT = "INSERT INTO orders (id, ref, customer) VALUES (%s, %s, %s)"
ROWS = 300


def make_rows():
    """Yield rows whose keys are new and in no order."""
    for number in range(1, 100_003):
        key = number * 61_813 % 100_003
        yield key, uuid.UUID(int=key << 64), key % 1000


def by_recipe(conn, rows):
    exec(sys.argv[2], {"conn": conn, "rows": rows})


def one_by_one(conn, rows):
    """Use the unnamed statement, and wait for each answer."""
    with conn.transaction():
        for row in rows:
            conn.execute(INSERT, row, prepare=False)


def by_simple_protocol(conn, rows):
    with conn.transaction(), psycopg.ClientCursor(conn) as cursor:
        for row in rows:
            cursor.execute(INSERT, row)


def in_one_pipeline(conn, rows):
    """Send even BEGIN and COMMIT without waiting."""
    with conn.pipeline():
        conn.execute("BEGIN")
        for row in rows:
            conn.execute(INSERT, row)
        conn.execute("COMMIT")


def without_begin(conn, rows):
    conn.cursor().executemany(INSERT, rows)


def with_duplicate(conn, rows):
    by_recipe(conn, rows + rows[:1])


def main():
    source = make_rows()
    for way in (
        by_recipe,
        one_by_one,
        by_simple_protocol,
        in_one_pipeline,
        without_begin,
        with_duplicate,
    ):
        with psycopg.connect(sys.argv[1], autocommit=True) as conn:
            outcome = "ok"
            try:
                way(conn, [next(source) for _ in range(ROWS)])
            except psycopg.errors.UniqueViolation as error:
                outcome = error.diag.constraint_name
            report = conn.execute("SELECT report()").fetchone()[0]
            print(f"{way.__name__}: {outcome}, {report}")


if __name__ == "__main__":
    main()
