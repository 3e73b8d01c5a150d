"""Is `p_solve` true? Predicts every problem of each live round, tried or not, before it starts."""

import numpy as np

from benchmarks import courses, tables, tracers
from benchmarks.courses import Split
from benchmarks.peers.elo import elo_on_rounds, rate_on_rounds
from benchmarks.tracers import offer_chances, trace_test
from tracing.tracer import Tracer
from upsolve.practice.ladder import BANDS, HALF_WIDTH

_HARD = 2600
_PLAIN_STEPS = (-240, 0, 190)  # where Elo's own formula promises 0.8, 0.5 and 0.25


def main() -> None:
    parser = tables.arguments(__doc__)
    parser.add_argument("--tuning", action="store_true", help="score training students instead")
    options = parser.parse_args()
    split = courses.load(options.folder / "codeforces-mixed", options.tuning)
    offers = split.test.offers
    is_hard = split.test.problems.rating[offers.problem] >= _HARD
    hard = f"Mean for {_HARD}+ (truth {offers.solved[is_hard].mean():.4f})"
    tables.heading("Rounds", "Model", *tables.SCORE_COLUMNS, hard, "Spearman")

    def report(name: str, chances: np.ndarray, levels: np.ndarray) -> None:
        scores = tables.score_cells(offers.solved, chances, offers.student)
        spearman = tables.spearman_cell(levels, split.test_ratings)
        tables.row(name, *scores, f"{chances[is_hard].mean():.4f}", spearman)

    report("Elo", *elo_on_rounds(split))
    for name, tracer in (("starter", Tracer.starter()), ("default", tracers.trained(split.train))):
        trace = trace_test(tracer, split)
        report(name, offer_chances(trace), trace.ability[trace.timeline.ends])
    report(
        "default, no skill offsets", offer_chances(trace, False), trace.ability[trace.timeline.ends]
    )
    _paper_mastery(split)
    _bands(split, offer_chances(trace))


def _paper_mastery(split: Split) -> None:
    mastery = tracers.paper(split)[1].mean(1)
    tables.row("paper", "", "", "", "", tables.spearman_cell(mastery, split.test_ratings))


def _bands(split: Split, chances: np.ndarray) -> None:
    step = np.diff(rate_on_rounds(split.test)[0])[:, 0]
    tables.heading("Ladder bands", "Band", "Promised", "Solved", "Problems", "Elo + step", "Solved")
    solved = split.test.offers.solved
    for band, plain_step in zip(BANDS, _PLAIN_STEPS, strict=True):
        rows = np.abs(chances - band.target) <= HALF_WIDTH
        by_rule = solved[np.abs(step - plain_step) <= 100].mean()
        cells = f"{solved[rows].mean():.3f}", f"{rows.sum():,}", f"{plain_step:+}", f"{by_rule:.3f}"
        tables.row(band.name, band.target, *cells)


if __name__ == "__main__":
    main()
