import numpy as np
import polars as pl

from upsolve.courses.models import Course
from upsolve.mastery.placement import Placement, placement_of


def problem_rows(placement: Placement) -> pl.DataFrame:
    """Every problem with its one difficulty in service, and where that comes from."""
    bank = placement.bank
    row, column = np.nonzero(bank.marks)
    names = pl.Series([skill.name for skill in bank.skills], dtype=pl.String).gather(column)
    skills = pl.DataFrame({"row": row, "skills": names}).group_by("row").agg("skills")
    return (
        bank.rows.with_columns(
            row=np.arange(len(bank)),
            difficulty=pl.Series(placement.shown, nan_to_null=True).cast(pl.Int64),
            margin=pl.Series(placement.margin, nan_to_null=True).cast(pl.Int64),
            source=placement.source,
            attempted=placement.attempted,
            solved=placement.solved,
        )
        .join(skills, on="row", how="left", maintain_order="left")
        .with_columns(pl.col("skills").fill_null([]))
    )


def similar_problems(placement: Placement, row: int, count: int = 5) -> list[int]:
    """Rows nearest by problem vector, leaving out the problem's own twins."""
    bank = placement.bank
    distance = np.linalg.norm(placement.vectors - placement.vectors[row], axis=1)
    candidates = np.flatnonzero(bank.is_main & (bank.main != bank.main[row]) & ~np.isnan(distance))
    return candidates[np.argsort(distance[candidates], kind="stable")[:count]].tolist()


def problems_table(course: Course) -> pl.DataFrame:
    return problem_rows(placement_of(course)).select(
        pl.col("key").alias("problem"),
        "title",
        pl.col("skills").list.join(";"),
        pl.col("rating").cast(pl.Int64),
        "difficulty",
        "source",
        "attempted",
        "solved",
        "max_score",
        "url",
        hidden=pl.col("is_hidden").cast(pl.Int8),
    )
