"""Feeds timelines to an LSTM in short windows that carry its state, so no history is cut off.

Training draws windows in random order, each starting from the state that its predecessor last
ended in (stored-state replay; Kapturowski et al. 2019). Inference takes them in order, exactly.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

WIDTH = 48
Table = dict[str, np.ndarray]
"""Arrays of one length. A table of questions has a `position` column."""


@dataclass
class Batch:
    """B windows of T events. Each question gains `slot`, its place among the B * T, and `row`."""

    events: dict[str, Tensor]  # each (B, T, ...); `position` is -1 on padding
    questions: dict[str, dict[str, Tensor]]
    state: Tensor  # (2, B, hidden): the LSTM's at the start, and at the end once it has read

    def read_with(self, lstm: nn.LSTM, inputs: Tensor) -> Tensor:
        outputs, state = lstm(inputs, (self.state[:1].contiguous(), self.state[1:].contiguous()))
        self.state = torch.cat(state).detach().float()
        return outputs  # (B, T, hidden)


class Windows:
    def __init__(self, starts: np.ndarray, events: Table, **questions: Table) -> None:
        """`starts` says where in `events` each student's history begins."""
        self._events, self._questions = events, questions
        size = len(next(iter(events.values())))
        step = np.arange(size) - np.repeat(starts, np.diff(starts, append=size))
        self._start = np.flatnonzero(step % WIDTH == 0)
        self._stop = np.append(self._start[1:], [size])
        self._depth = step[self._start] // WIDTH
        self._sorted = {}
        for name, table in questions.items():
            order = np.argsort(table["position"], kind="stable")
            bounds = np.searchsorted(table["position"][order], np.append(self._start, [size]))
            self._sorted[name] = order, bounds
        self._ended_in = torch.zeros(0)

    def __len__(self) -> int:
        return len(self._start)

    def reset(self, hidden: int, device: torch.device) -> None:
        self._ended_in = torch.zeros(2, len(self), hidden, device=device)

    def in_order(self, size: int = 512) -> Iterator[np.ndarray]:
        for depth in range(self._depth.max(initial=-1) + 1):
            windows = np.flatnonzero(self._depth == depth)
            yield from np.array_split(windows, -(-len(windows) // size))

    def shuffled(self, size: int, random: np.random.Generator) -> list[np.ndarray]:
        return np.array_split(random.permutation(len(self)), -(-len(self) // size))

    def batch(self, windows: np.ndarray) -> Batch:
        device = self._ended_in.device

        def take(table: Table, rows: np.ndarray, **more: np.ndarray) -> dict[str, Tensor]:
            arrays = {name: column[rows] for name, column in table.items()} | more
            return {name: torch.from_numpy(array).to(device) for name, array in arrays.items()}

        start = self._start[windows]
        position = start[:, None] + np.arange(WIDTH)
        position[position >= self._stop[windows, None]] = -1
        questions = {}
        for name, (order, bounds) in self._sorted.items():
            counts = bounds[windows + 1] - bounds[windows]
            window = np.repeat(np.arange(len(windows)), counts)
            rows = order[np.arange(len(window)) + (bounds[windows + 1] - counts.cumsum())[window]]
            slot = window * WIDTH + self._questions[name]["position"][rows] - start[window]
            questions[name] = take(self._questions[name], rows, slot=slot, row=rows)
        continues = torch.from_numpy(self._depth[windows] > 0).to(device)
        state = self._ended_in[:, windows - 1] * continues[:, None]
        return Batch(take(self._events, position, position=position), questions, state)

    def carry(self, windows: np.ndarray, batch: Batch) -> None:
        self._ended_in[:, windows] = batch.state
