"""Whether each service that an installation needs is usable."""

import secrets
from collections.abc import Callable

from django.conf import settings
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

lazy from upsolve.config.celery import app


def is_migrated() -> bool:
    executor = MigrationExecutor(connection)
    return not executor.migration_plan(executor.loader.graph.leaf_nodes())


def _storage_takes_files() -> bool:
    default_storage.delete(default_storage.save(f"probe-{secrets.token_hex(8)}", ContentFile(b".")))
    return True


def _broker_answers() -> bool:
    with app.connection_for_write() as broker:
        return bool(broker.ensure_connection(max_retries=0))


def states() -> dict[str, bool]:
    checks = {"database": is_migrated, "storage": _storage_takes_files}
    if settings.CELERY_BROKER_URL:
        checks["broker"] = _broker_answers
    return {name: _passes(check) for name, check in checks.items()}


def _passes(check: Callable[[], bool]) -> bool:
    try:
        return check()
    except Exception:  # each backend has errors of its own
        return False
