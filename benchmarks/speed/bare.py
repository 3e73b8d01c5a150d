"""The floor for an import: the database alone, storing the same rows under the same indexes."""

import sqlite3
import time
from contextlib import closing
from pathlib import Path

import psycopg

_TABLE = "submissions_submission"


def sqlite_seconds(home: Path) -> float:
    seconds = 0.0
    with (
        closing(sqlite3.connect(home / "upsolve.sqlite3")) as source,
        closing(sqlite3.connect(home / "bare.sqlite3")) as bare,
    ):
        bare.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL")
        for (statement,) in source.execute(
            "SELECT sql FROM sqlite_master WHERE tbl_name = ?", [_TABLE]
        ):
            bare.execute(statement)
        stored = source.execute(f"SELECT * FROM {_TABLE}")
        while rows := stored.fetchmany(1_000_000):
            began = time.perf_counter()
            with bare:
                bare.executemany(
                    f"INSERT INTO {_TABLE} VALUES ({','.join('?' * len(rows[0]))})", rows
                )
            seconds += time.perf_counter() - began
    (home / "bare.sqlite3").unlink()
    return seconds


def postgres_seconds(url: str) -> float:
    """With the table's foreign keys too, since checking them is part of storing a row."""
    with psycopg.connect(url, autocommit=True) as server, server.cursor() as cursor:
        with cursor.copy(f"COPY {_TABLE} TO STDOUT") as copy:
            data = b"".join(bytes(row) for row in copy)
        cursor.execute(f"CREATE TABLE bare (LIKE {_TABLE} INCLUDING ALL)")
        keys = "SELECT pg_get_constraintdef(oid) FROM pg_constraint"
        keys += " WHERE conrelid = %s::regclass AND contype = 'f'"
        for (key,) in cursor.execute(keys.encode(), [_TABLE]).fetchall():
            cursor.execute(f"ALTER TABLE bare ADD {key}".encode())
        began = time.perf_counter()
        with cursor.copy("COPY bare FROM STDIN") as copy:
            copy.write(data)
        seconds = time.perf_counter() - began
        cursor.execute("DROP TABLE bare")
    return seconds
