"""Works out which student an imported id, address or handle means."""

from collections import defaultdict
from collections.abc import Collection

import polars as pl

from upsolve.imports.storing.staging import Staging
from upsolve.imports.tables import ROW, LeftOut
from upsolve.students.models import ErasedId, Handle, Student


class Directory:
    def __init__(self, staging: Staging) -> None:
        assert staging.course
        self._staging, self._course = staging, staging.course
        stored = list(staging.own(Student).values_list("pk", "key", "email"))
        self._exact = {key: pk for pk, key, _ in stored}
        self._exact |= dict(self._course.former_ids.values_list("key", "student"))
        self._loose: dict[str, set[int]] = defaultdict(set)
        for name, pk in [*self._exact.items(), *((email, pk) for pk, _, email in stored if email)]:
            self._loose[name.casefold()].add(pk)
        self._keys = {pk: key for pk, key, _ in stored}
        self._erased = set(self._course.erased_ids.values_list("digest", flat=True))
        self.owners: dict[tuple[str, str], set[int]] = defaultdict(set)
        for judge, name, pk in self._course.handles.values_list("judge", "name", "student"):
            self.owners[judge, name.lower()].add(pk)

    def is_erased(self, *identifiers: str | None) -> bool:
        return bool(self._erased) and any(
            ErasedId.digest_of(self._course, name) in self._erased for name in identifiers if name
        )

    def find(self, key: str, beside: Collection[str] = (), email: str | None = None) -> int | None:
        """Letter case, or an address, may stand in for the id, unless the id is `beside` it."""
        if key in self._exact:
            return self._exact[key]
        found = (
            self._loose.get(key.casefold()) or self._loose.get((email or "").casefold()) or set()
        )
        others = [pk for pk in found if self._keys.get(pk) not in beside]
        return others[0] if len(found) == len(others) == 1 else None

    def enrol(self, fields_by_key: dict[str, dict[str, str]]) -> dict[str, int]:
        new = [self._staging.new(Student, key=key, **own) for key, own in fields_by_key.items()]
        for student in Student.objects.bulk_create(new, batch_size=1000):
            self._exact[student.key], self._keys[student.pk] = student.pk, student.key
            for name in filter(None, (student.key, student.email)):
                self._loose[name.casefold()].add(student.pk)
            self._staging.touched_students.add(student.pk)
        self._staging.report.name("New students", [str(student) for student in new])
        return {student.key: student.pk for student in new}

    def with_students(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Adds `student_id` and `team_size`. A team's row is repeated for each of its members.

        A stranger's handle in a whole contest's file is left out, once the course has any handle
        on that judge. Until then every contestant becomes a student.
        """
        who = ["student", "is_handle", "enrols", "judge"]
        if rows["is_handle"].any():  # a judge takes a handle in any letter case
            first = pl.col("student").first().over(pl.col("student").str.to_lowercase())
            rows = rows.with_columns(first)
        people = rows.select(who).unique(maintain_order=True)
        beside, judges = set(people["student"]), {judge for judge, _ in self.owners}
        found: list[list[int]] = []
        new: dict[str, dict[str, str]] = {}
        for name, is_handle, enrols, judge in people.rows():
            own = self.owners.get((judge, name.lower())) if is_handle else None
            found.append(sorted(own or filter(None, [self.find(name, beside)])))
            if not found[-1] and not self.is_erased(name) and (enrols or judge not in judges):
                new[name] = {}
        ids = self.enrol(new)
        members = [
            own or [ids[n]] if own or n in ids else None
            for own, n in zip(found, people["student"], strict=True)
        ]
        people = people.with_columns(student_id=pl.Series(members, dtype=pl.List(pl.Int64)))
        self._link_own_handles(people.filter("is_handle", "enrols").drop_nulls("student_id"))
        people = people.with_columns(team_size=pl.col("student_id").list.len()).explode(
            "student_id"
        )
        matches = (
            rows.select(who)
            .with_row_index()
            .join(people, on=who, nulls_equal=True, maintain_order="left")
        )
        if len(matches) > len(rows):  # only teams make it worth copying every column
            rows = rows[matches["index"]]
        rows = rows.with_columns(matches["student_id"], matches["team_size"])
        self._report_strangers(rows.filter(pl.col("student_id").is_null()))
        return rows.drop_nulls("student_id")

    def _link_own_handles(self, people: pl.DataFrame) -> None:
        """One person's history says that the handle is theirs, so a sync can carry it on."""
        new = []
        for name, judge, (student,) in people.select("student", "judge", "student_id").rows():
            if not self.owners.get((judge, name.lower())):
                self.owners[judge, name.lower()] = {student}
                new.append(Handle(course=self._course, student_id=student, judge=judge, name=name))
        self._staging.create_on_publish(Handle, new)

    def _report_strangers(self, rows: pl.DataFrame) -> None:
        report, names = self._staging.report, rows["student"].unique(maintain_order=True)
        erased = [name for name in names if self.is_erased(name)]
        report.name("Handles that match no student", [n for n in names if n not in erased])
        reason = pl.when(pl.col("student").is_in(erased)).then(pl.lit("an erased student's"))
        rows = rows.with_columns(reason=reason.otherwise(pl.lit("no student has this handle")))
        for file, why, numbers in (
            rows.group_by("file", "reason").agg(pl.col(ROW).unique().sort()).rows()
        ):
            report.left_out.append(LeftOut(file, why, numbers))

    def leave_out_erased(self, rows: pl.DataFrame, identifiers: list[str]) -> pl.DataFrame:
        is_erased = pl.Series(
            [self.is_erased(*row) for row in rows.select(identifiers).rows()], dtype=pl.Boolean
        )
        for file, numbers in rows.filter(is_erased).group_by("file").agg(ROW).rows():
            self._staging.report.left_out.append(LeftOut(file, "an erased student's", numbers))
        return rows.filter(~is_erased)
