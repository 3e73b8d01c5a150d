"""Running sums within groups, readable as they stood at any position."""

from collections.abc import Sequence

import numpy as np
from scipy.linalg.blas import dtbsv


class Tally:
    """Rows come in order of position. A column with a half-life forgets, counted in rows."""

    def __init__(
        self,
        group: np.ndarray,
        position: np.ndarray,
        columns: Sequence[tuple[np.ndarray, float]],
    ) -> None:
        order = np.argsort(group, kind="stable")
        # Row 0 is a blank that belongs to no group, for look-ups that find nothing.
        self._group = np.concatenate([[-1], group[order]])
        self._position = np.concatenate([[0], position[order]])
        self._span = int(position.max(initial=0)) + 1
        self._keys = self._group * self._span + self._position
        continues = np.diff(self._group, append=-1) == 0
        self._sums = np.zeros((len(self._group), len(columns)), np.float32)
        for index, (values, half_life) in enumerate(columns):
            # sum[i] - keep * sum[i - 1] = value[i], within a group, is a banded triangular system.
            bands = np.ones((len(continues), 2))
            bands[:, 1] = -(0.5 ** (1 / half_life)) * continues
            self._sums[:, index] = dtbsv(
                1, bands.T, np.append([0.0], values[order]), lower=1, diag=1
            )

    def at(self, group: np.ndarray, position: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The sums up to and including each position, and where the last row was (0 if none)."""
        keys = group * self._span + np.minimum(position, self._span - 1)
        rows = np.searchsorted(self._keys, keys, side="right") - 1
        rows[self._group[rows] != group] = 0
        return self._sums[rows], self._position[rows]
