import polars as pl

from upsolve.common import frames
from upsolve.imports.storing.staging import Staging
from upsolve.imports.tables import ROW, Kind, fail
from upsolve.submissions.models import Submission
from upsolve.submissions.verdicts import Outcome

_MOMENT = ["student_id", "problem_id", "submitted_at"]
_PLACE = [*_MOMENT, "occurrence"]
_DETAILS = {
    "judge": (pl.String, ""),
    "judge_id": (pl.String, ""),
    "verdict": (pl.String, ""),
    "outcome": (pl.Int64, None),
    "score": (pl.Float64, None),
    "language": (pl.String, ""),
    "mode": (pl.Int64, Submission.Mode.PRACTICE.value),
    "is_team": (pl.Boolean, False),
}
_COLUMNS = {
    "id": pl.Int64,
    "student_id": pl.Int64,
    "problem_id": pl.Int64,
    "submitted_at": frames.TIME,
    "occurrence": pl.Int64,
} | {name: kind for name, (kind, _) in _DETAILS.items()}
_HAS_ID = pl.col("judge_id").is_not_null()


def store_submissions(staging: Staging, rows: pl.DataFrame) -> None:
    """One file's rows. Those of earlier files in the same import count as stored."""
    rows = rows.with_row_index("index").with_columns(
        pl.col("judge").fill_null(pl.lit(staging.judge or None, pl.String)),
        is_team=pl.when(pl.col("team_size") > 1).then(True).otherwise("is_team"),
    )
    if rows["judge_id"].count():
        repeats = rows.filter(_HAS_ID).unique(["judge", "judge_id", *_MOMENT], maintain_order=True)
        clashes = repeats.filter(~pl.struct("student_id", "judge", "judge_id").is_first_distinct())
        _refuse(clashes, "its id is already that of another submission in the file")
        rows = rows.filter(~_HAS_ID | pl.struct("judge", "judge_id", *_MOMENT).is_last_distinct())
    rows = rows.with_columns(occurrence=pl.int_range(pl.len()).over(_MOMENT))
    stored = frames.read(staging.of_students(Submission, rows), **_COLUMNS)
    rows = _match(rows, stored)

    known = rows.filter(pl.col("id").is_not_null()).join(stored, on="id", suffix="_stored")
    changed = _changes(known)
    staging.change_many(Kind.SUBMISSIONS, Submission, changed, ["submitted_at", *_DETAILS])

    new = rows.filter(pl.col("id").is_null())
    if new["judge_id"].count():
        # A new id may arrive at a moment that already holds others.
        taken = stored.group_by(_MOMENT).agg(taken=pl.col("occurrence").max() + 1)
        new = new.join(taken, on=_MOMENT, how="left", nulls_equal=True, maintain_order="left")
        new = new.with_columns(
            occurrence=pl.int_range(pl.len()).over(_MOMENT) + pl.col("taken").fill_null(0)
        )
    details = (
        pl.col(n) if blank is None else pl.col(n).fill_null(blank)
        for n, (_, blank) in _DETAILS.items()
    )
    staging.insert(
        Kind.SUBMISSIONS, Submission, new.select(*_PLACE, *details, is_excluded=pl.lit(False))
    )
    staging.touched_students |= {*new["student_id"].unique(), *changed["student_id"].unique()}


def _match(rows: pl.DataFrame, stored: pl.DataFrame) -> pl.DataFrame:
    """Adds the stored row's `id`: by the judge's id, else by place where either side has none."""
    has_id = pl.col("judge_id") != ""
    by_id = stored.filter(has_id).select("student_id", "judge_id", by_id="id", stored_judge="judge")
    found = rows.select("index", "student_id", "judge_id", "judge").join(
        by_id, on=["student_id", "judge_id"]
    )
    same_judge = (
        pl.col("judge").is_null()
        | (pl.col("stored_judge") == "")
        | (pl.col("judge") == pl.col("stored_judge"))
    )
    found = found.filter(same_judge).unique("index").select("index", "by_id")
    by_place = stored.unique(_PLACE).select(*_PLACE, by_place="id", stored_has_id=has_id)
    rows = rows.join(found, on="index", how="left", maintain_order="left")
    rows = rows.join(by_place, on=_PLACE, how="left", nulls_equal=True, maintain_order="left")
    is_free = ~(_HAS_ID & pl.col("stored_has_id"))
    return rows.with_columns(id=pl.coalesce("by_id", pl.when(is_free).then("by_place")))


def _changes(known: pl.DataFrame) -> pl.DataFrame:
    def differs(name: str) -> pl.Expr:
        return pl.col(name).ne_missing(pl.col(f"{name}_stored"))

    def stored_if(condition: pl.Expr, name: str) -> pl.Expr:
        return pl.when(condition).then(f"{name}_stored").otherwise(name).alias(name)

    moved = differs("problem_id") | (pl.col("submitted_at") != pl.col("submitted_at_stored"))
    _refuse(known.filter(moved), "its id is already that of another stored submission")
    is_judged = pl.col("outcome_stored") != Outcome.PENDING
    # An older file must not turn a verdict back into "pending".
    is_old = (pl.col("outcome") == Outcome.PENDING) & is_judged
    known = known.with_columns(stored_if(is_old, name) for name in ("verdict", "outcome", "score"))
    is_anonymous = pl.col("submitted_at").is_null() & pl.col("by_id").is_null()
    _refuse(
        known.filter(is_anonymous & is_judged & differs("outcome")),
        "it differs from the stored attempt in its place, and without a submitted_at or an id"
        " it could be a new attempt or a new verdict; add either column",
    )
    columns = ["submitted_at", *_DETAILS]
    known = known.with_columns(stored_if(pl.col(name).is_null(), name) for name in columns)
    return known.filter(pl.any_horizontal(map(differs, columns)))


def _refuse(rows: pl.DataFrame, reason: str) -> None:
    if len(rows):
        fail(*rows.sort(ROW).select("file", ROW).row(0), reason)  # type: ignore[call-arg]
