"""Predicts each test student's next submission, with Upsolve's models and their peers."""

from collections.abc import Callable
from functools import partial

import numpy as np

from benchmarks import courses, tables, tracers
from benchmarks.courses import Split, accepted
from benchmarks.peers import bkt, elo, linear, neural, trees
from benchmarks.tables import cpu_seconds
from benchmarks.tracers import accept_chances, trace_test
from tracing.tracer import Tracer

SETS = ("codeforces-top500", "codeforces-mixed", "course-chinavis", "assistments09", "statics")
MODELS: dict[str, Callable[[Split], np.ndarray | neural.BestEpoch]] = {
    "default": lambda split: accept_chances(trace_test(tracers.trained(split.train), split)),
    "starter": lambda split: accept_chances(trace_test(Tracer.starter(), split)),
    "one-epoch": lambda s: accept_chances(trace_test(tracers.from_scratch(s.train, 1), s)),
    "paper": lambda split: tracers.paper(split)[0],
    "DKTFNN": lambda split: tracers.paper(split, embed_problems=False)[0],
    "LightGBM": trees.boosted_trees,
    "Best-LR": linear.best_lr,
    "PFA": linear.pfa,
    "Elo": elo.elo,
    "BKT": partial(bkt.bkt, forgets=False),
    "BKT-forgets": partial(bkt.bkt, forgets=True),
    **{name: partial(neural.best_epoch, name) for name in neural.MODELS},
}


def main() -> None:
    parser = tables.arguments(__doc__)
    parser.add_argument("--sets", nargs="+", default=SETS)
    parser.add_argument("--models", nargs="+", choices=MODELS, default=list(MODELS))
    parser.add_argument("--tuning", action="store_true", help="score training students instead")
    options = parser.parse_args()
    for name in options.sets:
        split = courses.load(options.folder / name, options.tuning)
        tables.heading(name, "Model", *tables.SCORE_COLUMNS, "CPU seconds")
        for model in options.models:
            tables.row(model, *_cells(model, split))


def _cells(model: str, split: Split) -> list[str]:
    began = cpu_seconds()
    try:
        result = MODELS[model](split)
    except ModuleNotFoundError as error:
        return [f"not run: {error}"]
    if isinstance(result, np.ndarray):
        result = neural.BestEpoch(result, cpu_seconds() - began)
    scores = tables.score_cells(
        accepted(split.test), result.chances, split.test.submissions.student
    )
    return [*scores, f"{result.seconds:.0f}"]


if __name__ == "__main__":
    main()
