"""As a course really runs: learn from the first four fifths of the time, predict the rest.

Scores test students' work on problems that nobody had met before the cut, with ratings hidden.
"""

from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks import courses, problem_sets, tables, tracers
from benchmarks.courses import Split, accepted
from benchmarks.peers import elo, linear, trees
from difficulty.plain import PlainModel
from tracing.course import Problems
from tracing.scale import Scale
from tracing.survey import choose_scale
from tracing.tracer import Tracer

_PEERS = {"LightGBM": trees.boosted_trees, "Best-LR": linear.best_lr, "Elo": elo.elo}


def main() -> None:
    parser = tables.arguments(__doc__)
    parser.add_argument("problems", type=Path, help="the problem sets, with solutions attached")
    options = parser.parse_args()
    whole = courses.load(options.folder / "codeforces-mixed")
    is_late, offered_late = whole.train.latest(0.2)
    earlier, test = whole.train.keep(~is_late, ~offered_late), whole.test
    bank, cut = earlier.problems, earlier.submissions.time.max()
    is_new = ~np.isin(
        range(len(bank.keys)), np.r_[earlier.submissions.problem, earlier.offers.problem]
    )
    sent = (test.submissions.time > cut) & is_new[test.submissions.problem]
    offered = (test.offers.starts > cut) & is_new[test.offers.problem]

    def split_with(problems: Problems) -> Split:
        return Split(
            replace(earlier, problems=problems), replace(test, problems=problems), np.zeros(0)
        )

    def report(name: str, chances: np.ndarray, rounds: str = "") -> None:
        rows = accepted(test)[sent], chances[sent], test.submissions.student[sent]
        tables.row(name, *tables.score_cells(*rows), rounds)

    title = f"{sent.sum():,} submissions and {offered.sum():,} round problems, all unseen"
    tables.heading(title, "Model", *tables.SCORE_COLUMNS, "Rounds log loss")
    unrated = replace(bank, rating=np.where(is_new, np.nan, bank.rating))
    estimated = replace(unrated, estimate=_estimates(options.problems, bank.keys, is_new))
    tracer = tracers.trained(split_with(unrated).train)
    for name, problems in (
        ("default, new problems estimated", estimated),
        ("default, new problems unrated", unrated),
        ("default, no ratings at all", replace(bank, rating=bank.rating * np.nan)),
    ):
        split = split_with(problems)
        is_rated = choose_scale(split.train) is Scale.RATED
        trace = tracers.trace_test(tracer if is_rated else tracers.trained(split.train), split)
        rows = test.offers.solved, tracers.offer_chances(trace), test.offers.student
        rounds = tables.score_cells(*(column[offered] for column in rows))[1]
        report(name, tracers.accept_chances(trace), rounds if is_rated else "")
    bare = split_with(replace(bank, rating=bank.rating * np.nan))
    starter = tracers.trace_test(Tracer.starter(), bare)
    report("starter, no ratings at all", tracers.accept_chances(starter))
    for name, peer in _PEERS.items():
        report(f"{name}, new problems unrated", peer(split_with(unrated)))


def _estimates(folder: Path, keys: list[str], is_new: np.ndarray) -> np.ndarray:
    """From a plain model trained afresh without the new problems, which the starter has seen."""
    problems = problem_sets.load(folder, ("codeforces",))
    is_wanted = np.isin(problems.key, np.array(keys)[is_new])
    model = PlainModel()
    model.fit(*problems[~is_wanted].rated())
    wanted = problems[is_wanted]
    guesses = model.rate([reading.without("tags") for reading in wanted.readings])[0]
    by_key = dict(zip(wanted.key, guesses, strict=True))
    return np.array([by_key.get(key, np.nan) for key in keys])


if __name__ == "__main__":
    main()
