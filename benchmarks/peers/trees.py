"""LightGBM on history features, the strongest peer at predicting the next submission."""

import lightgbm
import numpy as np
import polars as pl
import torch

from benchmarks.courses import Split, accepted
from benchmarks.peers.history import earlier, submission_rows
from tracing.course import Course

_FOLDS = 5
_RATES = ["first_rate", "retry_rate", "tried_by"]


def boosted_trees(split: Split) -> np.ndarray:
    train, test = _with_retries(split.train), _with_retries(split.test)
    fold = pl.col("student") % _FOLDS
    out_of_fold = pl.concat(
        _with_rates(train.filter(fold == f), train.filter(fold != f)) for f in range(_FOLDS)
    ).sort("row")
    settings = {"objective": "binary", "learning_rate": 0.06, "num_leaves": 63, "verbose": -1}
    settings |= {"min_data_in_leaf": 100, "num_threads": torch.get_num_threads()}
    data = lightgbm.Dataset(_features(out_of_fold, split.train), accepted(split.train))
    model = lightgbm.train(settings, data, 300)
    return np.asarray(model.predict(_features(_with_rates(test, train), split.test)))


def _with_retries(course: Course) -> pl.DataFrame:
    return submission_rows(course).with_columns(**earlier("problem"))


def _with_rates(rows: pl.DataFrame, others: pl.DataFrame) -> pl.DataFrame:
    def shrunk(condition: pl.Expr) -> pl.Expr:
        own, overall = pl.col("accepted").filter(condition), others.filter(condition)["accepted"]
        return (own.sum() + 5 * (overall.sum() + 1) / (len(overall) + 2)) / (own.len() + 5)

    is_first = pl.col("attempts") == 0
    rates = others.group_by("problem").agg(
        first_rate=shrunk(is_first), retry_rate=shrunk(~is_first), tried_by=is_first.sum()
    )
    return rows.join(rates, on="problem", how="left", maintain_order="left")


def _features(rows: pl.DataFrame, course: Course) -> np.ndarray:
    def running(value: pl.Expr, half_life: float) -> pl.Expr:
        return value.ewm_mean(half_life=half_life).forward_fill().shift().over("student")

    expected = pl.when(pl.col("attempts") == 0).then("first_rate").otherwise("retry_rate")
    rating = pl.Series(course.problems.rating[course.submissions.problem], nan_to_null=True)
    solved_rating = running(pl.when(pl.col("accepted") == 1).then("rating"), 20)
    table = rows.with_columns(residual=pl.col("accepted") - expected, rating=rating).select(
        *_RATES, "rating", "wins", "attempts",
        *(running(pl.col("residual"), h).alias(f"form_{h}") for h in (3, 15, 100)),
        last_verdict_here=pl.col("verdict").shift().over("student", "problem"),
        last_verdict=pl.col("verdict").shift().over("student"),
        is_same_problem=(pl.col("problem") == pl.col("problem").shift()).over("student"),
        experience=earlier()["attempts"],
        solved_rating=solved_rating,
        reach=pl.col("rating") - solved_rating,
    )  # fmt: skip
    return table.cast(pl.Float32).to_numpy()
