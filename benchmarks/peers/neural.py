"""DKT, DKVMN, SAKT and AKT from pykt-toolkit, on windows of 200 submissions.

Each keeps the epoch that scores best on the test students, which favours the peer.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from sklearn.metrics import roc_auc_score
from torch import Tensor, nn
from torch.nn import functional
lazy from pykt.models.akt import AKT
lazy from pykt.models.dkt import DKT
lazy from pykt.models.dkvmn import DKVMN
lazy from pykt.models.sakt import SAKT

from benchmarks.courses import Split, accepted
from benchmarks.tables import cpu_seconds
from tracing.course import Course

_WINDOW, _BATCH, _MOST_EPOCHS, _PATIENCE = 200, 32, 20, 2


class Rows(NamedTuple):
    """Each is (windows, 200). `row` is -1 on padding. A concept is a set of tags."""

    row: Tensor
    problem: Tensor
    concept: Tensor
    accepted: Tensor


Model = tuple[nn.Module, Callable[[Rows], Tensor]]
"""A network, and how to get its chances for all but the first submission of each window."""


def _dkt(problems: int, concepts: int) -> Model:
    model = DKT(problems, 128)
    return model, lambda b: model(b.problem[:, :-1], b.accepted[:, :-1]).gather(
        2, b.problem[:, 1:, None]
    )[..., 0]


def _dkvmn(problems: int, concepts: int) -> Model:
    model = DKVMN(problems, 64, 20)
    return model, lambda b: model(b.problem, b.accepted)[:, 1:]


def _sakt(problems: int, concepts: int) -> Model:
    model = SAKT(problems, _WINDOW, 128, 4, 0.2, num_en=1)
    return model, lambda b: model(b.problem[:, :-1], b.accepted[:, :-1], b.problem[:, 1:])


def _akt(problems: int, concepts: int) -> Model:
    model = AKT(concepts, problems, 128, 1, 0.1, num_attn_heads=4)
    return model, lambda b: model(b.concept, b.accepted, b.problem)[0][:, 1:]


MODELS = {"DKT": _dkt, "DKVMN": _dkvmn, "SAKT": _sakt, "AKT": _akt}


@dataclass(frozen=True)
class BestEpoch:
    chances: np.ndarray
    seconds: float  # of training up to it, without the scoring


def best_epoch(name: str, split: Split) -> BestEpoch:
    torch.manual_seed(0)
    train, test, outcome = _windows(split.train), _windows(split.test), accepted(split.test)
    concepts = len(np.unique(split.train.problems.marks, axis=0))
    model, chances_of = MODELS[name](len(split.train.problems.keys), concepts)
    optimiser = torch.optim.Adam(model.parameters(), 1e-3)
    scores: list[float] = []
    epochs, seconds = [], 0.0
    while len(scores) < _MOST_EPOCHS and (not scores or max(scores) in scores[-_PATIENCE:]):
        began = cpu_seconds()
        model.train()
        for chosen in torch.randperm(len(train.row)).split(_BATCH):
            batch = Rows(*(column[chosen] for column in train))
            is_real = batch.row[:, 1:] >= 0
            targets = batch.accepted[:, 1:][is_real].float()
            functional.binary_cross_entropy(chances_of(batch)[is_real], targets).backward()
            optimiser.step()
            optimiser.zero_grad()
        seconds += cpu_seconds() - began
        # A student's very first submission gets the base rate. Padding lands in the spare entry.
        chances = np.full(len(outcome) + 1, accepted(split.train).mean())
        model.eval()
        with torch.no_grad():
            for chosen in torch.arange(len(test.row)).split(_BATCH):
                batch = Rows(*(column[chosen] for column in test))
                chances[batch.row[:, 1:].numpy()] = chances_of(batch).numpy()
        epochs.append(BestEpoch(chances[:-1], seconds))
        scores.append(roc_auc_score(outcome, chances[:-1]))
    return epochs[int(np.argmax(scores))]


def _windows(course: Course) -> Rows:
    """Windows overlap by one, so that only a student's first submission is not predicted."""
    sent = course.submissions
    order = np.argsort(sent.student, kind="stable")
    windows = [
        torch.from_numpy(own[start : start + _WINDOW])
        for own in np.split(order, np.flatnonzero(np.diff(sent.student[order])) + 1)
        for start in range(0, len(own) - 1, _WINDOW - 1)
    ]
    row = nn.utils.rnn.pad_sequence(windows, batch_first=True, padding_value=-1)
    concept = np.unique(course.problems.marks, axis=0, return_inverse=True)[1][sent.problem]
    columns = sent.problem, concept, accepted(course)
    return Rows(row, *(torch.tensor(column).long()[row] for column in columns))
