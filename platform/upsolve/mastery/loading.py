"""Reads a course out of the database as the tracer's arrays. Decides what counts as evidence."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from django.utils import timezone

from tracing import course as arrays
from tracing.course import Verdict
from upsolve.common import frames
from upsolve.courses.models import Course
from upsolve.problems.bank import Bank, bank_of, find
from upsolve.students.selectors import known_until
from upsolve.submissions.models import Submission
from upsolve.submissions.selectors import offers_of, work_of
from upsolve.submissions.verdicts import Outcome, read_verdict

PART_SUBMISSIONS, _PART_STUDENTS = 1_000_000, 25_000


@dataclass(frozen=True)
class Loaded:
    course: arrays.Course
    bank: Bank  # its rows are the problems' indices
    student_ids: np.ndarray
    work: pl.DataFrame  # every submission, evidence or not


def parts_of(course: Course) -> list[list[int] | None]:
    """Even samples of the students, each small enough to trace at once. None is everyone."""
    students = list(course.students.order_by("pk").values_list("pk", flat=True))
    size = Submission.with_unpublished.filter(course=course).count()
    count = max(size // PART_SUBMISSIONS, len(students) // _PART_STUDENTS) + 1
    return [students[first::count] for first in range(count)] if count > 1 else [None]


def load(course: Course, students: list[int] | None = None) -> Loaded:
    bank = bank_of(course)
    chosen = course.students.all() if students is None else course.students.filter(pk__in=students)
    roster = frames.read(chosen, id=pl.Int64, key=pl.String).sort("key")
    student_ids = roster["id"].to_numpy()

    def indexed(rows: pl.DataFrame) -> pl.DataFrame:
        """Rows that an import published since the roster was read wait for the next refresh."""
        return rows.with_columns(
            student=find(student_ids, rows["student_id"].to_numpy()).astype(np.int32),
            problem=bank.main_rows(rows["problem_id"].to_numpy()).astype(np.int32),
        ).filter(pl.col("student") >= 0, pl.col("problem") >= 0)

    work = indexed(work_of(course, students))
    # The blank keeps the mapping, and so the column's type, when there is no work yet.
    meanings = {raw: read_verdict(raw) for raw in ["", *work["verdict"].unique()]}
    kinds = {raw: meaning.evidence for raw, meaning in meanings.items()}
    pending = [raw for raw, meaning in meanings.items() if meaning.outcome == Outcome.PENDING]
    work = work.with_columns(
        pl.col("verdict").replace_strict(kinds, return_dtype=pl.Int8),
        is_pending=pl.col("verdict").is_in(pending),
    ).with_columns(
        counts=pl.col("verdict").is_not_null() & ~pl.col("is_team") & ~pl.col("is_excluded")
    )
    own = work.filter("counts")
    full_marks = bank.rows["max_score"].fill_null(1).to_numpy()[own["problem"].to_numpy()]
    submissions = arrays.Submissions(
        own["student"].to_numpy(),
        own["problem"].to_numpy(),
        own["verdict"].to_numpy(),
        (own["score"].to_numpy() / np.maximum(full_marks, 1e-9)).clip(0, 1),
        seconds(own["submitted_at"]),
        (own["mode"] == Submission.Mode.CONTEST).to_numpy(),
    )
    offers = _settled(indexed(offers_of(course, students)), work, known_until(course, chosen))
    problems = arrays.Problems(
        bank.rows["key"].to_list(),
        [skill.name for skill in bank.skills],
        bank.marks,
        bank.rows["rating_override"].fill_null(bank.rows["rating"]).to_numpy(),
        bank.rows["estimate__rating"].to_numpy(),
    )
    return Loaded(
        arrays.Course(roster["key"].to_list(), problems, submissions, offers),
        bank,
        student_ids,
        work.select("student", "problem", "submitted_at", "verdict", "counts"),
    )


def seconds(times: pl.Series) -> np.ndarray:
    return (times.dt.epoch("us") / 1e6).to_numpy()


def _settled(offers: pl.DataFrame, work: pl.DataFrame, known: pl.DataFrame) -> arrays.Offers:
    """Offers whose outcome is known, and is the student's own.

    An outcome that the file does not give is read from submissions, but only for a student who
    submitted during the round, and only once submissions have arrived since it ended.
    """
    offers = offers.filter(pl.col("ends_at") <= timezone.now()).unique(
        ["round_id", "student", "problem"], maintain_order=True
    )
    time, is_accepted = pl.col("submitted_at"), pl.col("verdict") == Verdict.ACCEPTED
    is_during = time.is_between("starts_at", "ends_at")
    is_own_solve = pl.col("counts") & is_accepted
    offers = offers.with_row_index("offer")
    facts = (
        offers.select("offer", "student", "problem", "starts_at", "ends_at")
        .join(work.drop("student_id", "problem_id", "score", "mode"), on=["student", "problem"])
        .group_by("offer")
        .agg(
            tried=(is_during & pl.col("counts")).any(),
            accepted=(is_during & is_own_solve).any(),
            solved_before=(is_accepted & (time < pl.col("starts_at"))).any(),
            with_team=(is_during & pl.col("is_team")).any(),
            set_aside=(is_during & (pl.col("is_pending") | pl.col("is_excluded"))).any(),
        )
    )
    offers = offers.join(facts, on="offer", how="left", maintain_order="left")
    offers = offers.with_columns(pl.col(facts.columns[1:]).fill_null(False))
    sitting = ["round_id", "student"]
    is_synced = pl.col("ends_at") <= pl.col("known_until")
    offers = offers.join(known, on="student_id", maintain_order="left").filter(
        pl.col("solved").is_not_null() | (pl.col("tried").any().over(sitting) & is_synced),
        ~pl.col("with_team").any().over(sitting),
        ~pl.col("solved_before"),
        pl.col("accepted") | ~pl.col("set_aside"),
    )
    return arrays.Offers(
        offers["student"].to_numpy(),
        offers["problem"].to_numpy(),
        seconds(offers["starts_at"]),
        seconds(offers["ends_at"]),
        offers["solved"].fill_null(offers["accepted"]).to_numpy(),
    )
