from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import polars as pl
from django.db.models import Model

from upsolve.common import frames
from upsolve.courses.models import Course
from upsolve.imports.models import Import
from upsolve.imports.report import Report
from upsolve.imports.tables import Kind

_MOST_NAMED = 25_000  # within SQLite's limit on a query's parameters


@dataclass
class Staging:
    """An import under way. `course` is None for the public catalogue."""

    course: Course | None
    batch: Import
    judge: str = ""
    is_preview: bool = False
    report: Report = field(default_factory=Report)
    touched_students: set[int] = field(default_factory=set)
    touches_everyone: bool = False
    steps: list[Callable[[], Any]] = field(default_factory=list)
    # By model: "changed" holds (row, old values, new values), "created" rows, and "linked"
    # (row, field, the rows that it was linked to).
    undo: dict[str, dict[str, list]] = field(
        default_factory=lambda: defaultdict(lambda: defaultdict(list))
    )

    def on_publish(self, step: Callable[..., Any], *args: Any, **kwargs: Any) -> None:
        self.steps.append(partial(step, *args, **kwargs))

    def own(self, model: Any) -> Any:
        """The course's rows, with those that this import has added."""
        return model.with_unpublished.filter(course=self.course)

    def of_students(self, model: Any, rows: pl.DataFrame) -> Any:
        """At least the rows of the students named in `rows`, and few others."""
        students = rows["student_id"].unique()
        if len(students) > _MOST_NAMED:
            return self.own(model).filter(student__gte=students.min(), student__lte=students.max())
        return model.with_unpublished.filter(student__in=students.to_list())

    def new(self, model: type[Model], **fields: Any) -> Any:
        return model(course=self.course, batch=self.batch, **fields)

    def insert(self, kind: Kind, model: type[Model], rows: pl.DataFrame) -> None:
        owner = {"course_id": pl.lit(self.batch.course_id), "batch_id": pl.lit(self.batch.pk)}
        if not self.is_preview:
            frames.insert(model, rows.with_columns(**owner))
        self.report.count(kind, added=len(rows))

    def create_on_publish(self, model: Any, rows: list[Any]) -> None:
        self.on_publish(lambda: self.created(model.objects.bulk_create(rows)))

    def created(self, rows: Iterable[Model]) -> None:
        for row in rows:
            self.undo["created"][row._meta.label].append(row.pk)

    def change(self, stored: Model, given: dict[str, Any]) -> bool:
        """A blank cell never erases what is stored."""
        changes = {k: v for k, v in given.items() if v is not None and getattr(stored, k) != v}
        if changes:
            old = {name: getattr(stored, name) for name in changes}
            self.undo["changed"][stored._meta.label].append((stored.pk, old, changes))
            self.on_publish(type(stored)._base_manager.filter(pk=stored.pk).update, **changes)
        return bool(changes)

    def change_many(
        self, kind: Kind, model: type[Model], rows: pl.DataFrame, names: list[str]
    ) -> None:
        """`rows` has `id`, each of `names`, and its old value as NAME_stored."""
        self.on_publish(frames.update, model, rows.select("id", *names))
        self.undo["changed"][model._meta.label] += [
            (row["id"], {n: row[f"{n}_stored"] for n in names}, {n: row[n] for n in names})
            for row in rows.iter_rows(named=True)
        ]
        self.report.count(kind, updated=len(rows))


def last_given(rows: pl.DataFrame, key: str) -> pl.DataFrame:
    """One row per key, with the last value given in each column."""
    return rows.group_by(key, maintain_order=True).agg(pl.all().drop_nulls().last())
