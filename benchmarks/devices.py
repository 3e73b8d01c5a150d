"""The models' work on the CPU and on a GPU, in seconds. Takes the DATA and PROBLEMS folders."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import torch

from benchmarks import courses, problem_sets, tables
from difficulty.encoders import EncoderSource
from difficulty.estimator import Estimator
from difficulty.problems import Problem
from tracing.course import Course
from tracing.tracer import Tracer

_DEVICES = ("cpu", "cuda")
_CLASS_SIZE, _COURSE_SIZE = 40, 300


def _work(device: str, full: Course, problems: list[Problem]) -> dict[str, Callable[[], object]]:
    """Each ends by reading its result on the CPU, so the clock waits for the GPU."""
    tracer, estimator = Tracer.starter().to(device), Estimator.starter()
    estimator.load_encoders(EncoderSource(), device)
    small, course = (full.only(np.arange(size)) for size in (_CLASS_SIZE, _COURSE_SIZE))

    def trace(course: Course) -> object:
        return tracer.trace(course).ability

    return {
        "trace a class, a process's first job": partial(trace, small),
        "trace a class": partial(trace, small),
        "trace codeforces-mixed": partial(trace, full),
        "retrain on a class": lambda: tracer.adapted(small).to_bytes(),
        f"retrain on {_COURSE_SIZE} students": lambda: tracer.adapted(course).to_bytes(),
        "estimate a problem, a process's first": partial(estimator.estimate, problems[:1]),
        "estimate a problem": partial(estimator.estimate, problems[1:2]),
        f"estimate {len(problems)} problems": partial(estimator.estimate, problems),
    }


def _seconds(work: Callable[[], object]) -> str:
    began = time.perf_counter()
    work()
    return f"{time.perf_counter() - began:.2f}"


def main() -> None:
    parser = tables.arguments(__doc__)
    parser.add_argument("problems", type=Path)
    options = parser.parse_args()
    full = courses.whole(options.folder / "codeforces-mixed")
    problems = problem_sets.sample(options.problems)
    title = f"{torch.cuda.get_device_name()}, {torch.get_num_threads()} CPU threads"
    tables.heading(title, "Work", *_DEVICES)
    tables.row("start the device", *(_seconds(partial(torch.ones, 1, device=d)) for d in _DEVICES))
    works = [_work(device, full, problems) for device in _DEVICES]
    for name in works[0]:
        tables.row(name, *(_seconds(work[name]) for work in works))


if __name__ == "__main__":
    main()
