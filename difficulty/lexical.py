"""Ridge regression on hashed TF-IDF of the statement and of the code."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from scipy import sparse
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold
from sklearn.preprocessing import normalize
from torch import Tensor, nn

from difficulty.features import Reading
from difficulty.solutions import TokenType

_BUCKETS = 2**17
_PENALTY = 1.0
_SHAPES = {TokenType.VARIABLE: "v", TokenType.FUNCTION: "f", TokenType.TYPE: "t"}
_NAMES = (TokenType.LIBRARY, TokenType.KEYWORD, TokenType.NUMBER)
# The statement's words, the code's shape and its library names: text, word pattern, longest n-gram.
_VIEWS: tuple[tuple[Callable[[Reading], str], str, int], ...] = (
    (lambda reading: reading.text, r"\w+(?:\^\d+)?|[≤×]", 2),
    (lambda reading: " ".join(_SHAPES.get(t.type, t.text) for t in reading.code), r"\S+", 5),
    (lambda reading: " ".join(t.text for t in reading.code if t.type in _NAMES), r"\S+", 2),
)
VIEW_COUNT = len(_VIEWS)


def _counts(readings: Sequence[Reading], view: int) -> sparse.csr_matrix:
    document, pattern, longest = _VIEWS[view]
    return HashingVectorizer(
        token_pattern=pattern,
        ngram_range=(1, longest),
        n_features=_BUCKETS,
        alternate_sign=False,
        norm=None,
        dtype=np.float32,
    ).transform(map(document, readings))


class Lexical(nn.Module):
    """Gives a score per view and output. A module only so that it is stored with the weights."""

    rarity: Tensor
    weights: Tensor

    def __init__(self, outputs: int = 1) -> None:
        super().__init__()
        self.register_buffer("rarity", torch.zeros(VIEW_COUNT, _BUCKETS))
        self.register_buffer("weights", torch.zeros(VIEW_COUNT, _BUCKETS, outputs))

    def fit(self, readings: Sequence[Reading], targets: np.ndarray) -> np.ndarray:
        """Returns out-of-fold scores, which are as noisy as those of unseen problems."""
        scores = np.zeros((VIEW_COUNT, *targets.shape), np.float32)
        for view in range(VIEW_COUNT):
            counts = _counts(readings, view)
            rarity = np.log((1 + len(readings)) / (1 + counts.getnnz(axis=0))) + 1
            self.rarity[view] = torch.from_numpy(rarity)
            vectors = self._vectors(view, counts)
            # Unshuffled, so that a problem's easy and hard versions stay on one side.
            for known, held in KFold(8).split(targets):
                scores[view, held] = vectors[held] @ _ridge(vectors[known], targets[known])
            self.weights[view] = torch.from_numpy(_ridge(vectors, targets))
        return np.hstack(list(scores))

    def score(self, readings: Sequence[Reading]) -> np.ndarray:
        return np.hstack([
            self._vectors(view, _counts(readings, view)) @ self.weights[view].numpy()
            for view in range(VIEW_COUNT)
        ])  # fmt: skip

    def wording_rarity(self, readings: Sequence[Reading]) -> np.ndarray:
        """How rare each statement's words were in training, on average."""
        return normalize(_counts(readings, 0), "l1") @ self.rarity[0].numpy()

    def _vectors(self, view: int, counts: sparse.csr_matrix) -> sparse.csr_matrix:
        counts.data = np.log1p(counts.data) * self.rarity[view].numpy()[counts.indices]
        return normalize(counts)


def as_shown(scores: np.ndarray, readings: Sequence[Reading]) -> np.ndarray:
    """Scores of whole problems, less those of the code where a reading hides it."""
    is_shown = [[True] + [bool(reading.code)] * (VIEW_COUNT - 1) for reading in readings]
    return scores * np.repeat(is_shown, scores.shape[1] // VIEW_COUNT, axis=1)


def _ridge(vectors: sparse.csr_matrix, targets: np.ndarray) -> np.ndarray:
    ridge = Ridge(_PENALTY, fit_intercept=False, solver="lsqr", tol=1e-3).fit(vectors, targets)
    return ridge.coef_.reshape(-1, _BUCKETS).T
