"""A class whose true abilities are known."""

import numpy as np
from scipy.special import expit

from tracing.course import Course, Offers, Problems, Submissions, Verdict


def simulate(seed=0, students=24, problems=30, attempts=60, rated=True, leaning=0.0):
    """Gives the course, each student's ability, and their lean towards skill "a" over "b"."""
    random = np.random.default_rng(seed)
    ability, lean = random.normal(0, 1.3, students), random.normal(0, leaning, students)
    difficulty = np.linspace(-3, 3, problems)
    is_a = np.arange(problems) % 2 == 0

    def solves(student, problem):
        gap = ability[student] + lean[student] * np.where(is_a[problem], 1, -1)
        return random.random(len(student)) < expit(gap - difficulty[problem])

    student = random.permutation(np.repeat(np.arange(students), attempts))
    problem = random.integers(0, problems * 4 // 5, len(student))
    problem += problem // 4  # every fifth problem is kept for rounds
    failure = random.choice(list(Verdict)[1:], len(student))
    submissions = Submissions(
        student,
        problem,
        np.where(solves(student, problem), Verdict.ACCEPTED, failure),
        np.full(len(student), np.nan),
        1e9 + 600.0 * np.arange(len(student)),
        np.zeros(len(student), bool),
    )
    sitter, offered = (a.ravel() for a in np.meshgrid(range(students), range(4, problems, 5)))
    starts = 1e9 + 600 * len(student) * ((offered * 7 % 10) + 0.5) / 11 + 1
    offers = Offers(sitter, offered, starts, starts + 3000, solves(sitter, offered))
    rating = 1500 + 200 * difficulty if rated else np.full(problems, np.nan)
    rating[3::7] = np.nan
    marks = np.column_stack([is_a, ~is_a, np.zeros(problems, bool)])
    keys = [f"p{number}" for number in range(problems)]
    bank = Problems(keys, ["a", "b", "unused"], marks, rating, np.full(problems, np.nan))
    names = [f"s{number}" for number in range(students)]
    return Course(names, bank, submissions, offers if rated else Offers()), ability, lean
