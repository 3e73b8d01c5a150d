"""A backup is a zip: each table as JSON Lines, the stored files, and the migrations it was at.

A restore rebuilds the schema as it then stood, loads it, and migrates forward. So a backup opens
in any later release, on either database.
"""

import json
import os
import shutil
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

from django.apps import apps
from django.core.files import File
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import IntegrityError, connection, models, transaction
from django.db.migrations.executor import MigrationExecutor

from tracing.course import Progress
from upsolve.common.encoding import ExactEncoder
from upsolve.common.errors import UserError
from upsolve.common.locks import exclusive

FORMAT = 1
_MANIFEST, _FILES = "manifest.json", "files/"
_BATCH = 2000
_CONVERTED = (models.DateField, models.JSONField, models.BinaryField)
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError, IntegrityError)


def backup_write(path: Path, progress: Progress) -> None:
    """From one moment of a running site. The file appears only once it is whole."""
    migrations = MigrationExecutor(connection).loader.graph.leaf_nodes()
    tables = _tables(apps)
    with NamedTemporaryFile(dir=path.parent, prefix=f".{path.name}", delete=False) as unfinished:
        try:
            with (
                _snapshot(),
                zipfile.ZipFile(unfinished, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
            ):
                for done, model in enumerate(tables):
                    progress("Backing up", done, len(tables))
                    _write_table(archive, model)
                for name in _stored_files(""):
                    # An upload's file goes once it is imported, which may be meanwhile.
                    with (
                        suppress(FileNotFoundError),
                        default_storage.open(name) as source,
                        archive.open(_FILES + name, "w", force_zip64=True) as target,
                    ):
                        shutil.copyfileobj(source, target)
                archive.writestr(
                    _MANIFEST, json.dumps({"format": FORMAT, "migrations": migrations})
                )
            unfinished.flush()
            os.fsync(unfinished.fileno())
            Path(unfinished.name).replace(path)
        finally:
            Path(unfinished.name).unlink(missing_ok=True)


def backup_restore(path: Path, progress: Progress) -> None:
    with exclusive("migrate"):
        _refuse_unless_empty()
        try:
            with zipfile.ZipFile(path) as archive:
                if damaged := archive.testzip():
                    raise ValueError(f"{damaged} does not match its checksum")
                _restore(archive, progress)
        except _DAMAGE as error:
            raise UserError(f"{path} is not a whole Upsolve backup: {error}.") from None
        call_command("migrate", verbosity=0, interactive=False, skip_checks=True)


def _tables(registry: Any) -> list[Any]:
    found = registry.get_models(include_auto_created=True)
    return [
        model for model in found if model._meta.app_label != "sessions" and not model._meta.proxy
    ]


@contextmanager
def _snapshot() -> Iterator[None]:
    """Not `atomic`, which on SQLite would keep every writer waiting."""
    isolation = " ISOLATION LEVEL REPEATABLE READ" * (connection.vendor == "postgresql")
    with connection.cursor() as cursor:
        cursor.execute(f"BEGIN{isolation}")
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


def _write_table(archive: zipfile.ZipFile, model: Any) -> None:
    """The first line names the fields, and each later one is a list of rows."""
    names = [field.attname for field in model._meta.concrete_fields]
    rows = model._base_manager.order_by("pk").values_list(*names).iterator(_BATCH)
    with archive.open(f"tables/{model._meta.db_table}.jsonl", "w", force_zip64=True) as stream:
        lines: Any = names
        while lines:
            stream.write(json.dumps(lines, cls=ExactEncoder).encode() + b"\n")
            lines = list(islice(rows, _BATCH))


def _stored_files(folder: str) -> Iterator[str]:
    with suppress(FileNotFoundError):
        folders, files = default_storage.listdir(folder)
        yield from (folder + name for name in files)
        for name in folders:
            yield from _stored_files(f"{folder}{name}/")


def _refuse_unless_empty() -> None:
    present = connection.introspection.table_names()
    for model in map(apps.get_model, ("accounts.User", "courses.Course", "problems.Problem")):
        if model._meta.db_table in present and model._base_manager.exists():
            raise UserError("This installation holds data. Restore into a new, empty one.")


def _restore(archive: zipfile.ZipFile, progress: Progress) -> None:
    manifest, executor = json.loads(archive.read(_MANIFEST)), MigrationExecutor(connection)
    targets = [(app, name) for app, name in manifest["migrations"]]
    if manifest["format"] > FORMAT or not set(targets) <= executor.loader.graph.nodes.keys():
        raise UserError("This backup is from a later release of Upsolve. Upgrade first.")
    tables = _tables(executor.migrate(targets).apps)
    for name in archive.namelist():
        if name.startswith(_FILES):
            default_storage.delete(name.removeprefix(_FILES))
            default_storage.save(name.removeprefix(_FILES), File(archive.open(name)))
    with transaction.atomic(), connection.cursor() as cursor:
        # Migrating has filled the tables of permissions and content types.
        for statement in connection.ops.sql_flush(no_style(), [m._meta.db_table for m in tables]):
            cursor.execute(statement)
        for done, model in enumerate(tables):
            progress("Restoring", done, len(tables))
            _read_table(archive, model, cursor)
        for statement in connection.ops.sequence_reset_sql(no_style(), tables):
            cursor.execute(statement)


def _read_table(archive: zipfile.ZipFile, model: Any, cursor: Any) -> None:
    quote, table = connection.ops.quote_name, model._meta.db_table
    with archive.open(f"tables/{table}.jsonl") as lines:
        fields = [model._meta.get_field(name) for name in json.loads(next(lines))]
        columns, marks = ", ".join(quote(f.column) for f in fields), ", ".join(["%s"] * len(fields))
        converted = [(i, field) for i, field in enumerate(fields) if isinstance(field, _CONVERTED)]
        for rows in map(json.loads, lines):
            for row in rows:
                for index, field in converted:
                    row[index] = field.get_db_prep_save(field.to_python(row[index]), connection)
            cursor.executemany(f"INSERT INTO {quote(table)} ({columns}) VALUES ({marks})", rows)
