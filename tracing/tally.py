"""Running sums within groups, readable as they stood at any position."""

from collections.abc import Sequence

import numpy as np
from scipy.signal import lfilter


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
        rows = np.arange(len(self._group))
        before = np.maximum.accumulate(rows * (np.diff(self._group, prepend=-1) != 0)) - 1
        self._sums = np.zeros((len(rows), len(columns)), np.float32)
        for index, (values, half_life) in enumerate(columns):
            keep = 0.5 ** (1 / half_life)
            # One filter runs across all groups; what earlier groups left in it is taken out.
            sums = lfilter([1.0], [1.0, -keep], np.concatenate([[0.0], values[order]]))
            carried = sums[before] * np.exp((rows - before) * np.log(keep))
            self._sums[1:, index] = (sums - carried)[1:]

    def at(self, group: np.ndarray, position: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The sums up to and including each position, and where the last row was (0 if none)."""
        keys = group * self._span + np.minimum(position, self._span - 1)
        rows = np.searchsorted(self._keys, keys, side="right") - 1
        rows[self._group[rows] != group] = 0
        return self._sums[rows], self._position[rows]
