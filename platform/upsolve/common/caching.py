"""Keeps what is costly to load in a process's memory, for as long as it is current."""

from collections.abc import Callable, Hashable
from functools import lru_cache
from threading import Lock
from typing import Any

_MOST_OWNERS = 16


class LatestOnly[Loaded]:
    """Caches `load(owner, *version)`. A new version takes the place of its owner's last."""

    def __init__(self, load: Callable[..., Loaded]) -> None:
        self._slots = lru_cache(_MOST_OWNERS)(lambda owner: (Lock(), lru_cache(1)(load)))
        self.cache_clear = self._slots.cache_clear

    def __call__(self, owner: Hashable, *version: Any) -> Loaded:
        lock, latest = self._slots(owner)
        with lock:  # or every waiting request would load a new version for itself
            return latest(owner, *version)
