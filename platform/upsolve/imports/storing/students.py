from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import polars as pl

from upsolve.common.judges import Judge
from upsolve.courses.models import Section
from upsolve.imports.storing.directory import Directory
from upsolve.imports.storing.staging import Staging, last_given
from upsolve.imports.tables import ROW, Kind, fail
from upsolve.students.models import Handle, Student

_Enrolment = Student.sections.through


def store_roster(staging: Staging, directory: Directory, rows: pl.DataFrame) -> set[int]:
    """Returns the students that it lists."""
    rows = directory.leave_out_erased(rows, ["student", "email", *Judge.values])
    given = {row["student"]: row for row in last_given(rows, "student").to_dicts()}
    ids = {key: directory.find(key, given, row["email"]) for key, row in given.items()}
    details = {k: {n: row[n] for n in ("name", "email") if row[n]} for k, row in given.items()}
    new = directory.enrol({key: details[key] for key, pk in ids.items() if pk is None})
    stored = staging.own(Student).in_bulk()
    by_id = {ids[key] or new[key]: row for key, row in given.items()}
    changed = {
        pk for key, pk in ids.items()
        if pk and staging.change(stored[pk], details[key] | {"is_dropped": False})
    }  # fmt: skip
    sections = [(pk, name) for pk, row in by_id.items() for name in row["sections"] or ()]
    changed |= join_sections(staging, sections, moves=True) | _link_handles(
        staging, directory, by_id
    )
    changed -= set(new.values())
    staging.report.count(Kind.STUDENTS, len(new), len(changed))
    staging.report.name("Changed students", [str(stored[pk]) for pk in sorted(changed)])
    return set(by_id)


def report_absent(staging: Staging, listed: set[int], drops: bool) -> None:
    absent = [s for s in staging.own(Student).filter(is_dropped=False) if s.pk not in listed]
    staging.report.name("Dropped" if drops else "Not on this roster", list(map(str, absent)))
    for student in absent if drops else ():
        staging.change(student, {"is_dropped": True})


def join_sections(staging: Staging, pairs: Iterable[tuple[int, str]], moves: bool) -> set[int]:
    """A roster `moves` students; a section named beside a submission only places those in none."""
    stored: dict[int, dict[str, int]] = defaultdict(dict)
    wanted = defaultdict(set)
    for student, name in pairs:
        wanted[student].add(name)
    enrolments = _Enrolment.objects.filter(section__course=staging.course)
    for student, name, pk in (
        enrolments.values_list("student", "section__name", "section") if wanted else ()
    ):
        stored[student][name] = pk
    changed = {s for s in wanted if wanted[s] != stored[s].keys() and (moves or not stored[s])}

    def publish() -> None:
        sections = {}
        for name in {name for student in changed for name in wanted[student]}:
            sections[name], is_new = Section.objects.get_or_create(course=staging.course, name=name)
            staging.created([sections[name]] * is_new)
        for student in changed:
            staging.undo["linked"][Student._meta.label].append(
                (student, "sections", [*stored[student].values()])
            )
            if stored[student]:
                enrolments.filter(student=student).delete()
        placed = set(enrolments.values_list("student", flat=True))
        _Enrolment.objects.bulk_create(
            _Enrolment(student_id=student, section=sections[name])
            for student in changed - placed
            for name in wanted[student]
        )

    if changed:
        staging.on_publish(publish)
    return changed


def _link_handles(
    staging: Staging, directory: Directory, rows: dict[int, dict[str, Any]]
) -> set[int]:
    new = []
    for student, row in rows.items():
        for judge in filter(row.get, Judge.values):
            owners = directory.owners[judge, row[judge].lower()]
            if owners - {student} and judge != Judge.DOMJUDGE:
                fail(
                    row["file"], row[ROW], f"the {judge} handle “{row[judge]}” is another student's"
                )
            if student not in owners:
                owners.add(student)
                new.append(
                    Handle(course=staging.course, student_id=student, judge=judge, name=row[judge])
                )
    staging.create_on_publish(Handle, new)
    return {handle.student_id for handle in new}
