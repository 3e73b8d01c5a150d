"""What each student has been doing, summed up at refresh so that the front page need not."""

from typing import Any

import numpy as np
import polars as pl

from tracing.course import Verdict
from tracing.tracer import Trace
from upsolve.mastery.loading import Loaded, seconds
from upsolve.mastery.models import WEEK_RECORD

_TREND_SECONDS = 21 * 86400
_TREND_EVIDENCE = 10  # events before the period; an earlier level is mostly the prior
_MOST_WEEKS = 26


def activity_fields(loaded: Loaded, trace: Trace, zone: str) -> list[dict[str, Any]]:
    """Team and excluded submissions count as activity, though they are no evidence."""
    time, accepted = (
        pl.col("submitted_at"),
        (pl.col("verdict") == Verdict.ACCEPTED).fill_null(False),
    )
    work = loaded.work.with_row_index("order")
    # Weeks since the Monday before 1970, which began on a Thursday.
    week = (time.dt.convert_time_zone(zone).dt.date().cast(pl.Int32) + 3) // 7
    weeks = (
        work.drop_nulls("submitted_at")
        .group_by("student", week=week)
        .agg(sent=pl.len(), accepted=accepted.sum())
    )
    weeks = weeks.sort("week").group_by("student").tail(_MOST_WEEKS)
    by_problem = work.group_by("student", "problem").agg(
        stuck_tries=(pl.col("counts") & (pl.col("verdict") != Verdict.NOT_COMPILED)).sum(),
        solved=accepted.any(), last=time.max(), order=pl.col("order").max(),
    )  # fmt: skip
    recency = pl.struct("last", "order").rank("ordinal", descending=True).over("student")
    stuck = by_problem.filter(recency <= 3, ~pl.col("solved")).sort("stuck_tries", "order")
    totals = work.group_by("student").agg(count=pl.len(), last_active=time.max())
    rows = (
        pl.DataFrame({"student": np.arange(len(loaded.student_ids), dtype=np.int32)})
        .join(totals, "student", "left", maintain_order="left")
        .join(stuck.unique("student", keep="last"), "student", "left", maintain_order="left")
    )  # fmt: skip

    timeline, last_active = trace.timeline, seconds(rows["last_active"])
    before = timeline.position_before(rows["student"].to_numpy(), last_active - _TREND_SECONDS)
    trend = (trace.ability[timeline.ends] - trace.ability[before]) * (
        before - timeline.starts >= _TREND_EVIDENCE
    )
    packed = {
        student: own.select(WEEK_RECORD.names).to_numpy().astype("<i4").tobytes()
        for (student,), own in weeks.partition_by("student", as_dict=True).items()
    }
    return [
        {
            "weeks": packed.get(student, b""),
            "submission_count": count or 0,
            "last_active": None if np.isnan(last_active[student]) else float(last_active[student]),
            "trend": float(trend[student]),
            "stuck_on": None if problem is None else int(loaded.bank.ids[problem]),
            "stuck_tries": tries or 0,
        }
        for student, count, problem, tries in rows.select(
            "student", "count", "problem", "stuck_tries"
        ).rows()
    ]
