"""Ridge regression on hashed TF-IDF of the statement and of the code."""

from collections.abc import Sequence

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
VIEW_COUNT = 3


def _counts(readings: Sequence[Reading]) -> list[sparse.csr_matrix]:
    """Words of the statement, the code's shape, and the library names that it uses."""
    shapes = [" ".join(_SHAPES.get(t.type, t.text) for t in r.code) for r in readings]
    kinds = (TokenType.LIBRARY, TokenType.KEYWORD, TokenType.NUMBER)
    names = [" ".join(t.text for t in r.code if t.type in kinds) for r in readings]
    views = (
        ([reading.text for reading in readings], r"\w+(?:\^\d+)?|[≤×]", 2),
        (shapes, r"\S+", 5),
        (names, r"\S+", 2),
    )
    return [
        HashingVectorizer(
            token_pattern=pattern,
            ngram_range=(1, longest),
            n_features=_BUCKETS,
            alternate_sign=False,
            norm=None,
            dtype=np.float32,
        ).transform(documents)
        for documents, pattern, longest in views
    ]


class Lexical(nn.Module):
    """Gives one score per view. A module only so that it is stored with the other weights."""

    rarity: Tensor
    weights: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("rarity", torch.zeros(VIEW_COUNT, _BUCKETS))
        self.register_buffer("weights", torch.zeros(VIEW_COUNT, _BUCKETS))

    def fit(self, readings: Sequence[Reading], targets: np.ndarray) -> np.ndarray:
        """Returns out-of-fold scores, which are as noisy as those of unseen problems."""
        scores = np.zeros((len(readings), VIEW_COUNT), np.float32)
        for view, counts in enumerate(_counts(readings)):
            rarity = np.log((1 + len(readings)) / (1 + counts.getnnz(axis=0))) + 1
            self.rarity[view] = torch.from_numpy(rarity)
            vectors = self._vectors(view, counts)
            # Unshuffled, so that a problem's easy and hard versions stay on one side.
            for known, held in KFold(8).split(targets):
                weights = _ridge(vectors[known], targets[known])
                scores[held, view] = vectors[held] @ weights
            self.weights[view] = torch.from_numpy(_ridge(vectors, targets))
        return scores

    def score(self, readings: Sequence[Reading]) -> np.ndarray:
        return np.column_stack([
            self._vectors(view, counts) @ self.weights[view].numpy()
            for view, counts in enumerate(_counts(readings))
        ])  # fmt: skip

    def _vectors(self, view: int, counts: sparse.csr_matrix) -> sparse.csr_matrix:
        counts.data = np.log1p(counts.data) * self.rarity[view].numpy()[counts.indices]
        return normalize(counts)


def _ridge(vectors: sparse.csr_matrix, targets: np.ndarray) -> np.ndarray:
    return Ridge(_PENALTY, fit_intercept=False, solver="lsqr", tol=1e-3).fit(vectors, targets).coef_
