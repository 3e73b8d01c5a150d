"""One module per format. Each is found by itself, and must say no to every other format.

A module has `read_file(file)` or `read_table(table)`. Either gives tables in the columns of
`mapping.FIELDS`, or None if the input is not in its format. A judge's reader gives `handle` and
`judge` in place of `student`, and `enrols` where an unknown handle should become a student.
"""

import pkgutil
from functools import cache
from importlib import import_module
from typing import Any

from upsolve.common.errors import UserError
from upsolve.imports.tables import Table


def read_known(function: str, given: Any) -> list[Table] | None:
    for module in _modules():
        try:
            if (
                hasattr(module, function)
                and (tables := getattr(module, function)(given)) is not None
            ):
                return tables
        except (LookupError, TypeError, ValueError, AttributeError, RecursionError) as error:
            name = module.__name__.rpartition(".")[2]
            raise UserError(
                f"{given.name} looks like a {name} file, but a part is missing or damaged: {error}."
            ) from None
    return None


@cache
def _modules() -> list[Any]:
    return [import_module(f"{__name__}.{found.name}") for found in pkgutil.iter_modules(__path__)]
