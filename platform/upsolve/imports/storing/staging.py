from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import polars as pl
from django.db.models import Model

from upsolve.common import frames
from upsolve.courses.models import Course
from upsolve.imports.models import Import


@dataclass
class Staging:
    """An import under way. `course` is None for the public catalogue."""

    course: Course | None
    batch: Import
    judge: str
    added: int = 0
    updated: int = 0
    touched_students: set[int] = field(default_factory=set)
    touches_everyone: bool = False
    steps: list[Callable[[], Any]] = field(default_factory=list)

    def on_publish(self, step: Callable[..., Any], *args: Any, **kwargs: Any) -> None:
        self.steps.append(partial(step, *args, **kwargs))

    def own(self, model: Any) -> Any:
        """The course's rows, with those that this import has added."""
        return model.with_unpublished.filter(course=self.course)

    def new(self, model: type[Model], **fields: Any) -> Any:
        return model(course=self.course, batch=self.batch, **fields)

    def insert(self, model: type[Model], rows: pl.DataFrame) -> None:
        owner = {"course_id": pl.lit(self.batch.course_id), "batch_id": pl.lit(self.batch.pk)}
        frames.insert(model, rows.with_columns(**owner))
        self.added += len(rows)

    def change(self, stored: Model, given: dict[str, Any]) -> bool:
        """A blank cell never erases what is stored."""
        changes = {k: v for k, v in given.items() if v is not None and getattr(stored, k) != v}
        if changes:
            self.on_publish(type(stored)._base_manager.filter(pk=stored.pk).update, **changes)
        return bool(changes)


def last_given(rows: pl.DataFrame, key: str) -> pl.DataFrame:
    """One row per key, with the last value given in each column."""
    return rows.group_by(key, maintain_order=True).agg(pl.all().drop_nulls().last())


def with_ids(rows: pl.DataFrame, **ids: dict[str, int]) -> pl.DataFrame:
    return rows.with_columns(
        pl.col(name)
        .replace_strict(mapping, return_dtype=pl.Int64)
        .cast(pl.Int64)
        .alias(f"{name}_id")
        for name, mapping in ids.items()
    )
