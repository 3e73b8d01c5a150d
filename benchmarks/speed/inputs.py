"""Makes each size of course out of codeforces-mixed."""

from datetime import timedelta
from pathlib import Path

import polars as pl

SIZES = {"class": 1, "full": 1, "tenfold": 10}
_TIMES = ("submitted_at", "starts_at", "ends_at")


def write(source: Path, size: str, target: Path) -> None:
    """A class is every fiftieth student. Each further copy has new ids, and is a day later."""
    students = pl.read_csv(source / "students.csv")["student"].gather_every(
        50 if size == "class" else 1
    )
    for name in ("submissions", "rounds"):
        rows = pl.read_csv(source / f"{name}.csv.gz", try_parse_dates=True)
        rows = rows.filter(pl.col("student").is_in(students.implode()))
        times = pl.col([column for column in _TIMES if column in rows.columns])
        with (target / f"{name}.csv").open("wb") as file:
            for copy in range(SIZES[size]):
                moved = rows.with_columns(
                    times + timedelta(days=copy), student=pl.col("student") + f"-{copy}"
                )
                moved.write_csv(file, include_header=not copy, datetime_format="%Y-%m-%dT%H:%M:%SZ")
    asked = pl.read_csv(target / "rounds.csv", n_rows=200_000)
    asked.select("student", "problem", at="starts_at").write_csv(target / "queries.csv")
