"""The model that needs no encoders: small networks over explicit features and lexical scores."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from difficulty.features import FEATURE_COUNT, Reading, hide_at_random
from difficulty.lexical import VIEW_COUNT, Lexical
from difficulty.problems import restore_rating, standardise_rating

_MEMBERS, _EPOCHS, _BATCH_SIZE, _WIDTH = 5, 24, 128, 128
_INPUTS = FEATURE_COUNT + VIEW_COUNT


class PlainModel(nn.Module):
    mean: Tensor
    spread: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.lexical = Lexical()
        self.register_buffer("mean", torch.zeros(_INPUTS))
        self.register_buffer("spread", torch.ones(_INPUTS))
        self.members = nn.ModuleList(
            nn.Sequential(
                nn.Linear(_INPUTS, _WIDTH),
                nn.SiLU(),
                nn.Dropout(0.15),
                nn.Linear(_WIDTH, _WIDTH // 2),
                nn.SiLU(),
                nn.Linear(_WIDTH // 2, 1),
            )
            for _ in range(_MEMBERS)
        )

    def forward(self, inputs: Tensor) -> Tensor:
        """Each member's standardised rating, (problems, members)."""
        return torch.cat(
            [member((inputs - self.mean) / self.spread) for member in self.members], -1
        )

    def fit(self, readings: Sequence[Reading], ratings: np.ndarray) -> None:
        targets = torch.tensor(standardise_rating(ratings), dtype=torch.float32)
        scores = self.lexical.fit(readings, targets.numpy()[:, None])
        random = np.random.default_rng(0)
        shown = _inputs([hide_at_random(reading, random) for reading in readings], scores)
        self.mean, self.spread = shown.mean(0), shown.std(0) + 0.3
        optimiser = torch.optim.AdamW(self.parameters(), weight_decay=0.2, fused=True)
        steps = _EPOCHS * -(-len(readings) // _BATCH_SIZE)
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 4e-3, steps, pct_start=0.1)
        self.train()
        for _ in range(_EPOCHS):
            shown = _inputs([hide_at_random(reading, random) for reading in readings], scores)
            for rows in torch.randperm(len(readings)).split(_BATCH_SIZE):
                guesses = self(shown[rows])
                functional.smooth_l1_loss(
                    guesses, targets[rows, None].expand_as(guesses), beta=0.4
                ).backward()
                optimiser.step()
                optimiser.zero_grad()
                schedule.step()
        self.eval()

    @torch.inference_mode()
    def rate(self, readings: Sequence[Reading], scores: np.ndarray | None = None) -> np.ndarray:
        """`scores` are the lexical ones, if the caller has them already."""
        guesses = self(
            _inputs(readings, self.lexical.score(readings) if scores is None else scores)
        )
        return restore_rating(guesses.mean(-1).double().numpy())


def _inputs(readings: Sequence[Reading], scores: np.ndarray) -> Tensor:
    is_shown = [[True] + [bool(reading.code)] * (VIEW_COUNT - 1) for reading in readings]
    features = np.stack([reading.features for reading in readings])
    return torch.from_numpy(np.column_stack([features, 3 * scores * is_shown])).float()
