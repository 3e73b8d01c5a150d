"""What the benchmarks share: arguments, bootstrap intervals and Markdown tables."""

import argparse
import os
from collections.abc import Callable
from pathlib import Path

import numpy as np
lazy from scipy.stats import spearmanr  # its memory would count towards each timed command's

_DRAWS = 200


def arguments(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("folder", type=Path)
    return parser


def cpu_seconds() -> float:
    """Of this process and its children. Unlike the clock, it ignores what else is running."""
    return sum(os.times()[:4])


def heading(title: str, *columns: str) -> None:
    print(f"\n### {title}\n")
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells: object) -> None:
    """Printed at once, since a table can take an hour."""
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def with_interval(
    measure: Callable[[np.ndarray], float], group: np.ndarray, digits: int = 3
) -> str:
    """`measure` takes a weight for each row. The 95% interval redraws whole groups."""
    index = np.unique(group, return_inverse=True)[1]
    size = index.max() + 1
    draws = np.random.default_rng(0).multinomial(size, np.full(size, 1 / size), _DRAWS)
    low, high = np.nanquantile([measure(draw[index]) for draw in draws], [0.025, 0.975])
    return f"{measure(np.ones(len(index), int)):.{digits}f} ({low:.{digits}f}–{high:.{digits}f})"


def weighted_auc(outcome: np.ndarray, chance: np.ndarray) -> Callable[[np.ndarray], float]:
    """Sorts once for all the draws, where scikit-learn would sort for each."""
    rank = np.unique(chance, return_inverse=True)[1]

    def measure(weights: np.ndarray) -> float:
        wins, losses = (np.bincount(rank, weights * side) for side in (outcome, ~outcome))
        return float(wins @ (losses.cumsum() - losses / 2) / (wins.sum() * losses.sum()))

    return measure


SCORE_COLUMNS = ("AUC", "Log loss", "RMSE")


def score_cells(outcome: np.ndarray, chance: np.ndarray, student: np.ndarray) -> list[str]:
    losses = -np.log(np.where(outcome, chance, 1 - chance).clip(1e-7))
    return [
        with_interval(weighted_auc(outcome, chance), student),
        with_interval(lambda weights: float(np.average(losses, weights=weights)), student),
        f"{np.sqrt(np.mean((outcome - chance) ** 2)):.3f}",
    ]


def spearman_cell(estimate: np.ndarray, truth: np.ndarray) -> str:
    def measure(weights: np.ndarray) -> float:
        return spearmanr(estimate.repeat(weights), truth.repeat(weights), nan_policy="omit")[0]

    return with_interval(measure, np.arange(len(truth)))
