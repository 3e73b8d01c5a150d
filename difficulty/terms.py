"""TF-IDF over the commonest n-grams of one view of a problem, with a weight for each."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from scipy import sparse
from sklearn.feature_extraction.text import HashingVectorizer
from torch import Tensor, nn

from difficulty.features import Reading

_BUCKETS = 2**31 - 1


class View(NamedTuple):
    document: Callable[[Reading], str]
    word: str  # a pattern
    longest: int  # n-gram
    most: int  # terms kept
    length: float = 1  # of a problem's vector


class Terms(nn.Module):
    """Terms are kept only as hashes. A module so that it is stored with the weights."""

    buckets: Tensor
    longest: Tensor
    hashes: Tensor  # (terms,), rising
    rarity: Tensor  # (terms,)
    weights: Tensor  # (terms, outputs)

    def __init__(self, view: View, outputs: int) -> None:
        super().__init__()
        self.view = view
        self.register_buffer("buckets", torch.tensor(_BUCKETS))
        self.register_buffer("longest", torch.tensor(view.longest))
        self.register_buffer("hashes", torch.zeros(0, dtype=torch.int32))
        self.register_buffer("rarity", torch.zeros(0))
        self.register_buffer("weights", torch.zeros(0, outputs))
        self.register_load_state_dict_pre_hook(_make_room)

    def learn(self, readings: Sequence[Reading]) -> sparse.csr_matrix:
        """Chooses the terms, and returns the problems' vectors. The caller sets `weights`."""
        counts = self._counts(readings)
        hashes, problems = np.unique(counts.indices, return_counts=True)
        commonest = np.argsort(-problems, kind="stable")[: self.view.most]
        kept = np.sort(commonest[problems[commonest] > 1])
        self.hashes = torch.from_numpy(hashes[kept]).int()
        self.rarity = torch.from_numpy(1 + np.log((1 + len(readings)) / (1 + problems[kept])))
        self.rarity = self.rarity.float()
        return self._vectors(counts)

    def forward(self, readings: Sequence[Reading]) -> np.ndarray:
        return self._vectors(self._counts(readings)) @ self.weights.numpy()

    def mean_rarity(self, readings: Sequence[Reading]) -> np.ndarray:
        """An unknown term counts as the rarest."""
        counts, rarity = self._counts(readings), self.rarity.numpy()
        short_of_rarest = self._known(counts) @ (rarity.max() - rarity)
        return rarity.max() - short_of_rarest / counts.sum(1).A1.clip(1)

    def _counts(self, readings: Sequence[Reading]) -> sparse.csr_matrix:
        return HashingVectorizer(
            token_pattern=self.view.word,
            ngram_range=(1, int(self.longest)),
            n_features=int(self.buckets),
            alternate_sign=False,
            norm=None,
            dtype=np.float32,
        ).transform(map(self.view.document, readings))

    def _known(self, counts: sparse.csr_matrix) -> sparse.csr_matrix:
        """(problems, buckets) to (problems, terms)."""
        hashes, found = self.hashes.numpy(), counts.tocoo()
        columns = np.searchsorted(hashes, found.col)
        is_known = np.append(hashes, [-1])[columns] == found.col
        cells = found.data[is_known], (found.row[is_known], columns[is_known])
        return sparse.csr_matrix(cells, shape=(counts.shape[0], len(hashes)))

    def _vectors(self, counts: sparse.csr_matrix) -> sparse.csr_matrix:
        vectors = self._known(counts)
        vectors.data = np.log1p(vectors.data) * self.rarity.numpy()[vectors.indices]
        lengths = np.sqrt(vectors.power(2).sum(1).A1)
        vectors.data *= self.view.length / np.repeat(lengths, np.diff(vectors.indptr))
        return vectors


def _make_room(terms: Terms, stored: dict[str, Tensor], prefix: str, *_: object) -> None:
    for name, own in terms.named_buffers():
        setattr(terms, name, own.new_empty(stored[prefix + name].shape))
