"""A lock that every process of an installation shares, and that dies with its holder."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.db import connection
from filelock import FileLock


@contextmanager
def exclusive(name: str) -> Iterator[None]:
    if connection.vendor != "postgresql":
        with FileLock(settings.UPSOLVE_HOME / "locks" / name):
            yield
        return
    key = zlib.crc32(name.encode())
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", [key])
        try:
            yield
        finally:
            cursor.execute("SELECT pg_advisory_unlock(%s)", [key])
