from collections import defaultdict
from collections.abc import Iterable

import polars as pl

from upsolve.courses.models import Section
from upsolve.imports.storing.staging import Staging, last_given
from upsolve.imports.tables import ROW, fail
from upsolve.problems.models import Judge
from upsolve.students.models import Handle, Student

_Enrolment = Student.sections.through


def store_students(
    staging: Staging, rows: pl.DataFrame | None, mentioned: Iterable[str]
) -> dict[str, int]:
    """Also creates students who are only `mentioned` in other records. Returns every id."""
    given = (
        {} if rows is None else {r["student"]: r for r in last_given(rows, "student").to_dicts()}
    )
    students = {student.key: student for student in staging.own(Student)}
    changed = set()
    new = []
    for key in dict.fromkeys([*given, *mentioned]):
        fields = {
            name: value for name in ("name", "email") if (value := given.get(key, {}).get(name))
        }
        if key not in students:
            new.append(staging.new(Student, key=key, **fields))
        elif staging.change(students[key], fields):
            changed.add(students[key].pk)
    Student.objects.bulk_create(new, batch_size=1000)
    ids = {student.key: student.pk for student in (*students.values(), *new)}

    sections = [(ids[key], name) for key, row in given.items() for name in row["sections"] or ()]
    changed |= join_sections(staging, sections, moves=True) | _link_handles(staging, given, ids)
    staging.touched_students |= {student.pk for student in new}
    staging.added += sum(student.key in given for student in new)
    staging.updated += len(changed - {student.pk for student in new})
    return ids


def join_sections(staging: Staging, pairs: Iterable[tuple[int, str]], moves: bool) -> set[int]:
    """A roster `moves` students; a section named beside a submission only places those in none."""
    stored, wanted = defaultdict(set), defaultdict(set)
    enrolments = _Enrolment.objects.filter(section__course=staging.course)
    for student, name in enrolments.values_list("student", "section__name"):
        stored[student].add(name)
    for student, name in pairs:
        wanted[student].add(name)
    changed = {s for s in wanted if wanted[s] != stored[s] and (moves or not stored[s])}

    def publish() -> None:
        sections = {
            name: Section.objects.get_or_create(course=staging.course, name=name)[0]
            for name in {name for student in changed for name in wanted[student]}
        }
        for student in changed:
            if stored[student]:
                enrolments.filter(student=student).delete()
        placed = set(enrolments.values_list("student", flat=True))
        _Enrolment.objects.bulk_create(
            _Enrolment(student_id=student, section=sections[name])
            for student in changed - placed
            for name in wanted[student]
        )

    staging.on_publish(publish)
    return changed


def _link_handles(staging: Staging, given: dict[str, dict], ids: dict[str, int]) -> set[int]:
    stored = Handle.objects.filter(course=staging.course).values_list("judge", "name", "student")
    owners = {(judge, name.lower()): student for judge, name, student in stored}
    new = []
    for key, row in given.items():
        for judge in filter(row.get, Judge.values):
            identity = judge, row[judge].lower()
            if identity not in owners:
                new.append(
                    Handle(course=staging.course, student_id=ids[key], judge=judge, name=row[judge])
                )
            if owners.setdefault(identity, ids[key]) != ids[key]:
                fail(
                    row["file"], row[ROW], f"the {judge} handle “{row[judge]}” is another student's"
                )
    staging.on_publish(Handle.objects.bulk_create, new)
    return {handle.student_id for handle in new}
