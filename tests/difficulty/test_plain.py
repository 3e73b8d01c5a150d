"""The model without encoders, trained from nothing on made-up problems."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from difficulty.estimator import Estimator
from difficulty.features import read
from difficulty.lexical import GROUP_COUNT, Lexical
from difficulty.plain import PlainModel
from difficulty.problems import Problem

RANDOM = np.random.default_rng(0)
IS_HARD = RANDOM.random(600) < 0.5
FILLER = [" ".join(f"word{k}" for k in RANDOM.integers(0, 60, 12)) for _ in IS_HARD]
PROBLEMS = [
    Problem(f"{filler} {'count the matchings' if hard else 'print the sum'}")
    for filler, hard in zip(FILLER, IS_HARD, strict=True)
]
READINGS = [read(problem) for problem in PROBLEMS]
TARGETS = np.column_stack([IS_HARD, IS_HARD]) - 0.5


def gap(scores):
    return scores[IS_HARD].mean(0) - scores[~IS_HARD].mean(0)


def test_the_last_score_leaves_out_what_the_features_already_say():
    features = [np.column_stack([IS_HARD, ~IS_HARD]).astype(float)] * GROUP_COUNT
    whole, beside = gap(Lexical(2).fit(READINGS, TARGETS, np.ones(600), features))[:2]
    assert whole > 0.8
    assert beside < 0.25


def test_a_problems_own_rating_never_reaches_its_training_score():
    misrated = TARGETS.copy()
    misrated[7] = 100
    scores = [Lexical(2).fit(READINGS, t, np.ones(600))[7] for t in (TARGETS, misrated)]
    assert scores[0] == pytest.approx(scores[1], abs=1e-4)


def test_statements_with_no_word_in_common_score_nothing():
    readings, lexical = [read(Problem(f"word{k}")) for k in range(20)], Lexical(2)
    assert not lexical.fit(readings, TARGETS[:20], np.ones(20)).any()
    assert not lexical.score(READINGS[:3]).any()


def test_it_learns_from_trusted_ratings_and_survives_saving():
    is_doubted = np.arange(600) % 5 < 3
    ratings = np.where(IS_HARD ^ is_doubted, 2600, 1000)
    torch.manual_seed(0)
    plain = PlainModel()
    plain.fit(READINGS[:500], ratings[:500], np.where(is_doubted, 0.01, 1)[:500])
    guesses = plain.rate(READINGS[500:])[0]
    assert np.abs(guesses - np.where(IS_HARD, 2600, 1000)[500:]).mean() < 200
    loaded = Estimator.from_bytes(replace(Estimator.starter(), plain=plain).to_bytes())
    assert loaded.plain.rate(READINGS[500:])[0] == pytest.approx(guesses, abs=10)
