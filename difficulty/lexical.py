"""Scores from the wording of a statement and of its code: ridge regression, and topics."""

import re
from collections.abc import Sequence
from itertools import zip_longest

import numpy as np
import torch
from scipy import sparse
from sklearn.linear_model import Ridge
from sklearn.utils.extmath import randomized_svd
from torch import nn

from difficulty.features import Reading
from difficulty.solutions import TokenType
from difficulty.terms import Terms, View

TOPIC_COUNT = 32
_PENALTY, _FOLDS, _LONGEST_RUN = 1.0, 10, 50
_WORD = r"\w+(?:\^\d+)?|[≤×]"
_SHAPES = {TokenType.VARIABLE: "v", TokenType.FUNCTION: "f", TokenType.TYPE: "t"}
_NAMES = (TokenType.LIBRARY, TokenType.KEYWORD, TokenType.NUMBER)


def _formats(reading: Reading) -> str:
    """What follows the story. Found by its words, since a pasted statement has no headings."""
    start = re.search(r"\b(first|only|single) line\b|\bconstraints\b", reading.text)
    return reading.text[start.start() :] if start else ""


def _shape(reading: Reading) -> str:
    return " ".join(_SHAPES.get(token.type, token.text) for token in reading.code)


def _library_names(reading: Reading) -> str:
    return " ".join(token.text for token in reading.code if token.type in _NAMES)


# The views of a group share one regression. The first group reads no code.
_GROUPS = {
    "statement": (
        View(lambda reading: reading.text, _WORD, 3, 2**16),
        View(_formats, _WORD, 3, 2**15, 0.55),
        View(lambda reading: reading.text, r"≤ (?:\d+ × )?[\d^]+", 3, 2**13, 0.5),
    ),
    "shape": (View(_shape, r"\S+", 5, 2**16),),
    "library": (View(_library_names, r"\S+", 2, 2**14),),
}
GROUP_COUNT = len(_GROUPS)


class Lexical(nn.Module):
    """Gives a score per group and output."""

    def __init__(self, outputs: int) -> None:
        super().__init__()
        self.groups = [[Terms(view, outputs) for view in views] for views in _GROUPS.values()]
        for name, group in zip(_GROUPS, self.groups, strict=True):
            self.add_module(name, nn.ModuleList(group))

    def fit(
        self,
        readings: Sequence[Reading],
        targets: np.ndarray,
        trust: np.ndarray,
        features: Sequence[np.ndarray] = (),
    ) -> np.ndarray:
        """Returns out-of-fold scores, which are as noisy as those of unseen problems.

        Given `features` for each group, the last score says only what those leave unsaid.
        """
        # In runs, so that a problem's easy and hard versions stay on one side.
        run = np.clip(len(readings) // _FOLDS, 1, _LONGEST_RUN)
        folds = np.arange(len(readings)) // run % _FOLDS
        scores = np.zeros((GROUP_COUNT, *targets.shape), np.float32)
        for group, own, beside in zip_longest(self.groups, scores, features):
            parts = [terms.learn(readings) for terms in group]
            vectors = sparse.hstack(parts, "csr")
            for held in (folds == fold for fold in np.unique(folds)):
                own[held] = vectors[held] @ _weights(vectors, beside, targets, trust * ~held)
            ends = np.cumsum([part.shape[1] for part in parts[:-1]], dtype=int)
            shares = np.split(_weights(vectors, beside, targets, trust), ends)
            for terms, weights in zip(group, shares, strict=True):
                terms.weights = torch.from_numpy(weights).float()
        return np.hstack(list(scores))

    def score(self, readings: Sequence[Reading]) -> np.ndarray:
        return np.hstack([sum(terms(readings) for terms in group) for group in self.groups])

    def wording_rarity(self, readings: Sequence[Reading]) -> np.ndarray:
        """How rare each statement's words were in training, on average."""
        return self.groups[0][0].mean_rarity(readings)


class Topics(Terms):
    """The directions in which statements differ most."""

    def __init__(self) -> None:
        super().__init__(View(lambda reading: reading.text, _WORD, 2, 2**13), TOPIC_COUNT)

    def fit(self, readings: Sequence[Reading]) -> np.ndarray:
        vectors = self.learn(readings)
        directions = randomized_svd(vectors, TOPIC_COUNT, random_state=0)[2]
        self.weights = torch.from_numpy(directions.T).float()
        return vectors @ directions.T


def as_shown(scores: np.ndarray, readings: Sequence[Reading]) -> np.ndarray:
    """Scores of whole problems, less those of the code where a reading hides it."""
    is_shown = [[True] + [bool(reading.code)] * (GROUP_COUNT - 1) for reading in readings]
    return scores * np.repeat(is_shown, scores.shape[1] // GROUP_COUNT, axis=1)


def _weights(
    vectors: sparse.csr_matrix, features: np.ndarray | None, targets: np.ndarray, trust: np.ndarray
) -> np.ndarray:
    """(terms, outputs)."""
    if features is None:
        return _ridge(vectors, targets, trust)
    standard = (features - features.mean(0)) / (features.std(0) + 0.2)
    both = sparse.hstack([vectors, standard / features.shape[1] ** 0.5], "csr")
    last = _ridge(both, targets[:, -1:], trust)[: vectors.shape[1]]
    return np.hstack([_ridge(vectors, targets[:, :-1], trust), last])


def _ridge(inputs: sparse.csr_matrix, targets: np.ndarray, trust: np.ndarray) -> np.ndarray:
    if not inputs.shape[1]:  # a course may have no solutions
        return np.zeros((0, targets.shape[1]))
    ridge = Ridge(_PENALTY, fit_intercept=False, solver="lsqr", tol=1e-3)
    return ridge.fit(inputs, targets, trust).coef_.reshape(targets.shape[1], -1).T
