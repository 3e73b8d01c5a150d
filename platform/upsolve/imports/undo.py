"""Takes back a course's latest file import. What has been added or edited since is kept."""

from typing import Any

from django.apps import apps
from django.db import transaction

from upsolve.common.errors import UserError
from upsolve.courses.models import Course, Section
from upsolve.courses.services import audit, mark_stale
from upsolve.imports.models import Import
from upsolve.imports.services import importing
from upsolve.problems.models import Skill


def undoable(course: Course) -> Import | None:
    """Only the latest: a later file may hold the same rows, and would lose them too."""
    done = course.imports.filter(origin=Import.Origin.FILE, is_published=True, is_undone=False)
    latest = done.defer("report", "undo").order_by("id").last()
    return latest if latest and done.filter(pk=latest.pk, undo__isnull=False).exists() else None


def import_undo(course: Course, batch: Import, user: Any) -> None:
    with importing(course), transaction.atomic():
        if batch != undoable(course):
            raise UserError("Only the latest file import can be undone.")
        log = batch.undo or {}
        for label, changes in log.get("changed", {}).items():
            _change_back(apps.get_model(label), changes)
        for label, links in log.get("linked", {}).items():
            _link_back(apps.get_model(label), links)
        for rows in (course.submissions, course.offers, course.contests):
            rows.filter(batch=batch).delete()
        course.rounds.filter(batch=batch, offers=None).delete()
        unused = {"batch": batch, "submissions": None, "offers": None}
        course.students.filter(**unused, user=None, notes=None).delete()
        course.problems.filter(**unused, set_items=None).delete()
        still_used = {Skill: {"problems": None}, Section: {"students": None, "sets": None}}
        for label, rows in log.get("created", {}).items():
            model = apps.get_model(label)
            for start in range(0, len(rows), 500):
                model.objects.filter(
                    pk__in=rows[start : start + 500], **still_used.get(model, {})
                ).delete()
        Import.objects.filter(pk=batch.pk).update(is_undone=True, undo=None)
        # A sync may have skipped rows that the file had brought.
        course.handles.update(is_read_whole=False)
        audit(course, user, "undo", f"Import {batch.pk} was undone.")
        mark_stale(course)


def _change_back(model: Any, changes: list[tuple[int, dict, dict]]) -> None:
    for pk, old, new in reversed(changes):
        row = model.objects.filter(pk=pk)
        current = row.values(*new).first() or {}
        back = {
            name: field.to_python(old[name])
            for name, value in current.items()
            if (field := model._meta.get_field(name)).to_python(new[name]) == value
        }
        if back:
            row.update(**back)


def _link_back(model: Any, links: list[tuple[int, str, list[int]]]) -> None:
    for pk, name, others in reversed(links):
        row = model.objects.filter(pk=pk).first()
        if row and not getattr(row, "has_own_skills", False):
            linked = getattr(row, name)
            linked.set(linked.model.objects.filter(pk__in=others))
