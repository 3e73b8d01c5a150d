"""Moves many rows between the database and Polars, without a model instance for each."""

from contextlib import suppress
from typing import Any

import polars as pl
from django.core.exceptions import EmptyResultSet
from django.db import connection, transaction
from django.db.models import Model, QuerySet, TextField
from django.db.models.functions import Cast

TIME = pl.Datetime("us", "UTC")
_BATCH = 50_000
# Both databases store and give back UTC in this form; PostgreSQL adds "+00".
_STORED_TIME = "%Y-%m-%d %H:%M:%S"


def read(rows: QuerySet[Any], **columns: Any) -> pl.DataFrame:
    """`columns` maps field names to Polars types."""
    times = [name for name, kind in columns.items() if kind == TIME]
    selected = [Cast(name, TextField()) if name in times else name for name in columns]
    raw = columns | dict.fromkeys(times, pl.String)
    parts = [pl.DataFrame(schema=raw)]
    with suppress(EmptyResultSet), connection.cursor() as cursor:
        cursor.execute(*rows.values_list(*selected).query.sql_with_params())
        while batch := cursor.fetchmany(_BATCH):
            parts.append(pl.DataFrame(batch, schema=raw, orient="row"))
    return pl.concat(parts, rechunk=True).with_columns(
        pl.col(times)
        .str.strip_suffix("+00")
        .str.to_datetime(f"{_STORED_TIME}%.f", time_unit="us", time_zone="UTC")
    )


def insert(model: type[Model], rows: pl.DataFrame) -> None:
    """Columns are named as in the table. Each batch commits alone, to let other writers in."""
    quote = connection.ops.quote_name
    target = f"{quote(model._meta.db_table)} ({', '.join(map(quote, rows.columns))})"
    for batch in rows.iter_slices(_BATCH):
        with transaction.atomic(), connection.cursor() as cursor:
            if connection.vendor == "postgresql":
                with cursor.copy(f"COPY {target} FROM STDIN (FORMAT csv)") as copy:
                    copy.write(batch.write_csv(include_header=False, quote_style="non_numeric"))
            else:
                cursor.execute("PRAGMA cache_size=-64000")  # holds the indexes' busy pages
                marks = ", ".join(["%s"] * rows.width)
                cursor.executemany(f"INSERT INTO {target} VALUES ({marks})", _stored(batch))


def update(model: type[Model], rows: pl.DataFrame) -> None:
    """Sets the other columns of the rows named by `id`."""
    quote = connection.ops.quote_name
    rows = rows.select(pl.exclude("id"), "id")
    changes = ", ".join(f"{quote(name)} = %s" for name in rows.columns[:-1])
    with connection.cursor() as cursor:
        statement = f"UPDATE {quote(model._meta.db_table)} SET {changes} WHERE id = %s"
        cursor.executemany(statement, _stored(rows))


def upsert(model: Any, rows: list[Any]) -> None:
    """Instances, replacing any stored under the same primary key."""
    others = [field.name for field in model._meta.fields if not field.primary_key]
    key = [model._meta.pk.name]
    model.objects.bulk_create(
        rows, 500, update_conflicts=True, unique_fields=key, update_fields=others
    )


def _stored(rows: pl.DataFrame) -> list[tuple[Any, ...]]:
    as_text = pl.col(TIME).dt.strftime(f"{_STORED_TIME}%.6f").str.strip_suffix(".000000")
    # sqlite3 binds an int far faster than a bool.
    flags = [pl.col(pl.Boolean).cast(pl.Int8)] * (connection.vendor == "sqlite")
    return rows.with_columns(as_text, *flags).rows()


def to_csv(rows: pl.DataFrame) -> str:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    text = pl.col(pl.String).replace("", None).str.replace(r"^([=+\-@\t\r])", "'$1")
    return rows.with_columns(text).write_csv(datetime_format="%Y-%m-%dT%H:%M:%S%.fZ")
