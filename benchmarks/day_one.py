"""Small classes: each class of course-chinavis alone, and course-codeworkout."""

from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks import courses, tables, tracers
from benchmarks.courses import Split, accepted
from benchmarks.peers.linear import best_lr
from benchmarks.tracers import accept_chances, trace_test
from tracing.course import Course
from tracing.evaluation import Scores
from tracing.folds import EVERYONE
from tracing.profiles import mastery
from tracing.tracer import Tracer

_MODELS = {
    "default": lambda split: accept_chances(trace_test(tracers.trained(split.train), split)),
    "starter": lambda split: accept_chances(trace_test(Tracer.starter(), split)),
    "Best-LR": best_lr,
}


def main() -> None:
    folder = tables.arguments(__doc__).parse_args().folder
    _compare(
        "course-codeworkout, its 8 test students", [courses.load(folder / "course-codeworkout")]
    )
    course = courses.whole(folder / "course-codeworkout")
    fold = np.arange(len(course.students)) % 5
    _compare(
        "course-codeworkout, five folds", [_split(course, fold != f, fold == f) for f in range(5)]
    )
    _first_term(course)
    _compare("course-chinavis, each class alone", _classes(folder / "course-chinavis"))


def _split(course: Course, train: np.ndarray, test: np.ndarray) -> Split:
    return Split(course.only(np.flatnonzero(train)), course.only(np.flatnonzero(test)), np.zeros(0))


def _classes(folder: Path) -> list[Split]:
    course, students = courses.whole(folder), pl.read_csv(folder / "students.csv")
    work = pl.read_csv(folder / "submissions.csv.gz").unique("student", keep="first")
    own = students.join(work, on="student", how="left", maintain_order="left")["class_name"]
    is_test = (students["split"] == "test").to_numpy()
    members = [own.eq_missing(name).to_numpy() for name in own.drop_nulls().unique().sort()]
    return [_split(course, rows & ~is_test, rows & is_test) for rows in members]


def _compare(title: str, splits: list[Split]) -> None:
    tables.heading(title, "Model", *tables.SCORE_COLUMNS, "Parts with a higher AUC than Best-LR")
    outcomes = [accepted(split.test) for split in splits]
    student = np.concatenate([np.take(s.test.students, s.test.submissions.student) for s in splits])
    chances = {name: [model(split) for split in splits] for name, model in _MODELS.items()}
    aucs = {
        name: np.array([
            tables.weighted_auc(*pair)(np.ones(len(pair[0])))
            for pair in zip(outcomes, own, strict=True)
        ])
        for name, own in chances.items()
    }  # fmt: skip
    for name, own in chances.items():
        scores = tables.score_cells(np.concatenate(outcomes), np.concatenate(own), student)
        tables.row(name, *scores, f"{(aucs[name] > aucs['Best-LR']).sum()} of {len(splits)}")


def _first_term(course: Course) -> None:
    """As a new user meets it: starter weights, and a survey of the class itself."""
    trace = Tracer.starter().trace(course)
    timeline = trace.timeline
    trials = timeline.targets(trace.survey.scale)
    chance = trace.p_solve(trials.position, timeline.problem[trials.event])
    student = timeline.student[trials.event]
    _calibration(trials.solved, chance, student)

    middle = (timeline.starts + timeline.ends) // 2
    variance, reference = trace.inputs.evidence.variance[middle], trace.survey.placed[EVERYONE]
    shown = mastery(trace.ability[middle], variance, reference, trace.curves.of(EVERYONE))
    is_later = trials.position >= middle[student]
    columns = "Third of the class", "Mastery halfway", "Later problems solved within three tries"
    tables.heading("course-codeworkout, the heatmap", *columns)
    thirds = np.array_split(np.argsort(shown), 3)
    for name, group in zip(("lowest", "middle", "highest"), thirds, strict=True):
        solved = trials.solved[is_later & np.isin(student, group)]
        tables.row(name, f"{shown[group].mean():.2f}", f"{solved.mean():.2f} of {len(solved)}")


def _calibration(solved: np.ndarray, chance: np.ndarray, student: np.ndarray) -> None:
    tables.heading("course-codeworkout, p_solve", "Predicted", "Happened", "Problems tried")
    band = np.digitize(chance, [0.5, 0.6, 0.7, 0.8, 0.9])
    for rows in (band == number for number in np.unique(band)):
        happened = tables.with_interval(partial(np.average, solved[rows], None), student[rows], 2)
        tables.row(f"{chance[rows].mean():.2f}", happened, rows.sum())
    scores = Scores.of(solved, chance)
    print(f"\nAUC {scores.auc:.3f}, log loss {scores.log_loss:.3f}.")


if __name__ == "__main__":
    main()
