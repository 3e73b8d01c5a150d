"""Moves many rows between the database and Polars, without a model instance for each."""

from contextlib import suppress
from itertools import chain, groupby
from typing import Any

import polars as pl
from django.core.exceptions import EmptyResultSet
from django.db import connection, transaction
from django.db.models import Model, QuerySet, TextField
from django.db.models.functions import Cast

TIME = pl.Datetime("us", "UTC")
_BATCH = 50_000
_MOST_PARAMETERS = 999  # in a statement, in the oldest SQLite that Django supports
# Both databases store and give back UTC in this form; PostgreSQL adds "+00".
_STORED_TIME = "%Y-%m-%d %H:%M:%S"


def read(rows: QuerySet[Any], **columns: Any) -> pl.DataFrame:
    """`columns` maps field names to Polars types."""
    times = [name for name, kind in columns.items() if kind == TIME]
    selected = [Cast(name, TextField()) if name in times else name for name in columns]
    raw = columns | dict.fromkeys(times, pl.String)
    parts = []
    with suppress(EmptyResultSet), connection.cursor() as cursor:
        cursor.execute(*rows.values_list(*selected).query.sql_with_params())
        while batch := cursor.fetchmany(_BATCH):
            parts.append(pl.DataFrame(batch, schema=raw, orient="row"))
    table = pl.concat(parts or [pl.DataFrame(schema=raw)], rechunk=True)
    if not times:
        return table
    return table.with_columns(
        pl.col(times)
        .str.strip_suffix("+00")
        .str.to_datetime(f"{_STORED_TIME}%.f", time_unit="us", time_zone="UTC")
    )


def insert(model: type[Model], rows: pl.DataFrame) -> None:
    """Columns are named as in the table. Each batch commits alone, to let other writers in."""
    for batch in rows.iter_slices(_BATCH):
        with transaction.atomic(), connection.cursor() as cursor:
            if connection.vendor == "postgresql":
                target = _target(model, batch.columns)
                with cursor.copy(f"COPY {target} FROM STDIN (FORMAT csv)") as copy:
                    copy.write(batch.write_csv(include_header=False, quote_style="non_numeric"))
            else:
                _insert_in_sqlite(cursor, model, _stored(batch))


def _insert_in_sqlite(cursor: Any, model: type[Model], rows: pl.DataFrame) -> None:
    """Binding values is slow, so a statement takes many rows and each shared value once."""
    shared = [name for name in rows.columns[1:] if rows[name].eq_missing(rows[name][0]).all()]
    own, same = rows.drop(shared), [rows[name][0] for name in shared]
    opening = f"INSERT INTO {_target(model, own.columns + shared)} SELECT *{', %s' * len(same)}"
    values, marks = list(chain.from_iterable(own.rows())), f"({', '.join(['%s'] * own.width)})"
    if len(rows) == _BATCH:  # not for a push: each web thread would keep such a cache
        cursor.execute("PRAGMA cache_size=-64000")  # holds the indexes' busy pages
    size = (_MOST_PARAMETERS - len(same)) // own.width * own.width
    chunks = (values[start : start + size] for start in range(0, len(values), size))
    for length, alike in groupby(chunks, len):
        statement = f"{opening} FROM (VALUES {', '.join([marks] * (length // own.width))})"
        cursor.executemany(statement, (same + chunk for chunk in alike))


def _target(model: type[Model], columns: list[str]) -> str:
    quote = connection.ops.quote_name
    return f"{quote(model._meta.db_table)} ({', '.join(map(quote, columns))})"


def update(model: type[Model], rows: pl.DataFrame) -> None:
    """Sets the other columns of the rows named by `id`."""
    quote = connection.ops.quote_name
    rows = rows.select(pl.exclude("id"), "id")
    changes = ", ".join(f"{quote(name)} = %s" for name in rows.columns[:-1])
    with connection.cursor() as cursor:
        statement = f"UPDATE {quote(model._meta.db_table)} SET {changes} WHERE id = %s"
        cursor.executemany(statement, _stored(rows).rows())


def upsert(model: Any, rows: list[Any]) -> None:
    """Instances, replacing any stored under the same primary key."""
    others = [field.name for field in model._meta.fields if not field.primary_key]
    key = [model._meta.pk.name]
    model.objects.bulk_create(
        rows, 500, update_conflicts=True, unique_fields=key, update_fields=others
    )


def _stored(rows: pl.DataFrame) -> pl.DataFrame:
    as_text = pl.col(TIME).dt.strftime(f"{_STORED_TIME}%.6f").str.strip_suffix(".000000")
    # sqlite3 binds an int far faster than a bool.
    flags = [pl.col(pl.Boolean).cast(pl.Int8)] * (connection.vendor == "sqlite")
    return rows.with_columns(as_text, *flags)


def to_csv(rows: pl.DataFrame) -> str:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    text = pl.col(pl.String).replace("", None).str.replace(r"^([=+\-@\t\r])", "'$1")
    return rows.with_columns(text).write_csv(datetime_format="%Y-%m-%dT%H:%M:%S%.fZ")
