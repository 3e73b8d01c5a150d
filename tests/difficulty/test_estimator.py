"""The shipped starter, on the demo's problems. It has seen none of them."""

import re
from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import spearmanr
from transformers import AutoTokenizer

from difficulty.encoders import EncoderSource
from difficulty.estimator import Estimator
from difficulty.features import TAGS, read
from difficulty.problems import Problem
from difficulty.training import adapt_levels, adapt_ratings
from tests.devices import needs_cuda
from upsolve.demo.simulation import problem_bank

BANK = problem_bank()[::2]
PROBLEMS = [Problem.from_fields(row) for row in BANK]
RATINGS = np.array([row["rating"] for row in BANK])


@pytest.fixture(scope="module")
def estimator():
    starter = Estimator.starter()
    starter.load_encoders(EncoderSource())
    return starter


def ratings(estimator, problems):
    return np.array([estimate.rating for estimate in estimator.estimate(problems)])


def test_it_orders_problems_from_easy_to_hard_with_or_without_encoders(estimator):
    for model in (estimator, Estimator.starter()):
        assert spearmanr(ratings(model, PROBLEMS), RATINGS)[0] > 0.65


@needs_cuda
def test_a_gpu_gives_the_estimates_that_a_cpu_gives(estimator):
    on_gpu = Estimator.starter()
    on_gpu.load_encoders(EncoderSource(), "cuda")
    problems = PROBLEMS + [Problem(problem.statement) for problem in PROBLEMS]
    # Estimates are rounded to ten.
    assert np.abs(ratings(on_gpu, problems) - ratings(estimator, problems)).max() <= 10


def test_a_missing_solution_widens_the_range(estimator):
    whole = estimator.estimate(PROBLEMS[:12])
    bare = estimator.estimate([Problem(problem.statement) for problem in PROBLEMS[:12]])
    assert sum(e.high - e.low for e in bare) > sum(e.high - e.low for e in whole)
    assert all(e.low <= e.rating <= e.high for e in whole + bare)
    assert all(sum(e.level_chances.values()) == pytest.approx(1, abs=1e-4) for e in whole + bare)


def test_comments_and_layout_do_not_move_it(estimator):
    in_cpp = [problem for problem in PROBLEMS if problem.language == "cpp"][:10]
    noisy = [
        replace(p, solution="// hard: flows\n" + p.solution.replace("\n", "\n\n")) for p in in_cpp
    ]
    assert np.abs(ratings(estimator, noisy) - ratings(estimator, in_cpp)).max() <= 20


def test_a_statement_pasted_without_its_markup_hardly_moves(estimator):
    marked = [Problem(problem.statement) for problem in PROBLEMS]
    pasted = [Problem(re.sub(r"[#$*`]", "", problem.statement)) for problem in PROBLEMS]
    assert np.abs(ratings(estimator, pasted) - ratings(estimator, marked)).mean() <= 10


def test_a_statement_in_another_language_comes_with_a_caution(estimator):
    text = "Дано число. Найдите сумму его цифр и выведите её в одной строке. " * 5
    assert estimator.estimate([Problem(text)])[0].caution


def test_it_adapts_to_a_courses_ratings_and_levels_and_survives_saving():
    starter, names = Estimator.starter(), ["first year", "contest"]
    shifted = adapt_ratings(starter, PROBLEMS, RATINGS + 600)
    assert shifted.error_after < shifted.error_before / 2
    labels = (np.median(RATINGS) < RATINGS).astype(int)
    levelled = adapt_levels(shifted.estimator, PROBLEMS, names, labels)
    assert levelled.error_after < 0.3
    loaded = Estimator.from_bytes(levelled.estimator.to_bytes())
    assert np.abs(ratings(loaded, PROBLEMS) - ratings(shifted.estimator, PROBLEMS)).max() <= 5
    chosen = [estimate.level for estimate in loaded.estimate(PROBLEMS, names)]
    assert np.mean(np.array(names)[labels] == chosen) > 0.7


def test_it_learns_what_a_courses_own_skills_say_of_the_level():
    names, labels = ["core", "extension"], np.random.default_rng(0).integers(0, 2, len(PROBLEMS))
    weeks = [
        replace(p, skills=(f"Week {1 + 8 * k}",)) for p, k in zip(PROBLEMS, labels, strict=True)
    ]
    adapted = adapt_levels(Estimator.starter(), weeks[:-20], names, labels[:-20]).estimator
    estimates = Estimator.from_bytes(adapted.to_bytes()).estimate(weeks[-20:], names)
    assert np.mean([names.index(e.level) for e in estimates] == labels[-20:]) >= 0.85


@pytest.mark.parametrize("labelled_with_solutions", [True, False])
def test_what_a_course_taught_it_holds_with_and_without_a_solution(labelled_with_solutions):
    whole = [problem for problem in PROBLEMS if problem.solution]
    wanted = RATINGS[[bool(problem.solution) for problem in PROBLEMS]] + 600
    bare, names = [Problem(problem.statement) for problem in whole], ["first year", "contest"]
    labelled, asked = (whole, bare) if labelled_with_solutions else (bare, whole)
    adapted = adapt_ratings(Estimator.starter(), labelled, wanted).estimator
    assert abs(np.mean(ratings(adapted, asked) - wanted)) < 150
    labels = (np.median(wanted) < wanted).astype(int)
    levelled = adapt_levels(adapted, labelled, names, labels).estimator
    chosen = [names.index(estimate.level) for estimate in levelled.estimate(asked, names)]
    assert np.mean(chosen == labels) > np.bincount(labels).max() / len(labels) + 0.05


def test_each_encoder_has_learned_something_of_its_own(estimator):
    guesses, _, tags = estimator.guesses([read(problem) for problem in PROBLEMS])
    for alone in guesses.T:
        assert spearmanr(alone, RATINGS)[0] > 0.3
        assert alone.std() > 50
    is_about_graphs = np.array(["graphs" in row["skills"] for row in BANK])
    chance = tags[:, TAGS.index("graphs")]
    assert chance[is_about_graphs].mean() > 1.5 * chance[~is_about_graphs].mean()


def test_the_encoder_reads_what_its_own_tokenizer_would_give_it(estimator):
    reading, side = (
        read(Problem("Find the shortest palindromic subsequence.")),
        estimator.cbert.text,
    )
    tokens = estimator.cbert.tokenise([reading])[0]
    ids = tokens.ids[tokens.mask][1:].tolist()
    assert ids == AutoTokenizer.from_pretrained(side.tokenizer.name_or_path)(reading.text).input_ids
