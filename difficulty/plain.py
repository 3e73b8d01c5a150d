"""The model that needs no encoders: networks and trees over features and lexical scores."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from difficulty.features import FEATURE_COUNT, Reading, hide_at_random
from difficulty.lexical import VIEW_COUNT, Lexical, as_shown
from difficulty.problems import level_index, restore_rating, standardise_rating
from difficulty.quantiles import CHANCES, MEDIAN, NORMAL, offsets_of
from difficulty.trees import BoostedTrees

SCORES_A_VIEW = 4
_INPUTS = FEATURE_COUNT + VIEW_COUNT * SCORES_A_VIEW
_MEMBERS, _EPOCHS, _BATCH_SIZE, _WIDTH = 5, 14, 128, 128
_TREE_SHARE, _TREE_COPIES = 0.4, 2
_RATING_STEP = 1 / 7  # standardised: judges round ratings to a hundred


class Rater(nn.Module):
    """Small networks give a rating's quantiles, and trees have a share in where they lie."""

    tree_share: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.members = nn.ModuleList(_member() for _ in range(_MEMBERS))
        self.trees = BoostedTrees()
        self.register_buffer("tree_share", torch.tensor(_TREE_SHARE))

    def forward(self, inputs: Tensor) -> Tensor:
        """Standardised, (problems, quantiles)."""
        quantiles = torch.stack([member(inputs) for member in self.members]).mean(0)
        return quantiles + self.tree_share * (self.trees(inputs) - quantiles[:, MEDIAN])[:, None]

    def fit(self, draw_inputs: Callable[[], Tensor], targets: Tensor) -> None:
        """Each call of `draw_inputs` hides other parts of the problems."""
        copies = torch.cat([draw_inputs() for _ in range(_TREE_COPIES)])
        self.trees.fit(copies, targets.repeat(_TREE_COPIES))
        optimiser = torch.optim.AdamW(self.parameters(), weight_decay=0.2, fused=True)
        steps = _EPOCHS * -(-len(targets) // _BATCH_SIZE)
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 4e-3, steps, pct_start=0.1)
        chances = torch.from_numpy(CHANCES).float()
        self.train()
        for _ in range(_EPOCHS):
            inputs = draw_inputs()
            unrounded = targets + _RATING_STEP * (torch.rand_like(targets) - 0.5)
            for rows in torch.randperm(len(targets)).split(_BATCH_SIZE):
                above = unrounded[rows, None] - torch.stack([m(inputs[rows]) for m in self.members])
                torch.maximum(chances * above, (chances - 1) * above).mean().backward()  # pinball
                optimiser.step()
                optimiser.zero_grad()
                schedule.step()
        self.eval()


def _member() -> nn.Module:
    last = nn.Linear(_WIDTH // 2, len(CHANCES))
    last.bias.data = torch.from_numpy(NORMAL / 2).float()
    first, second = nn.Linear(_INPUTS, _WIDTH), nn.Linear(_WIDTH, _WIDTH // 2)
    return nn.Sequential(first, nn.SiLU(), nn.Dropout(0.15), second, nn.SiLU(), last)


class PlainModel(nn.Module):
    """One rater for problems with a solution, and one for those without. Each learns from all."""

    mean: Tensor
    spread: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.lexical = Lexical(SCORES_A_VIEW)
        self.register_buffer("mean", torch.zeros(_INPUTS))
        self.register_buffer("spread", torch.ones(_INPUTS))
        self.with_solution, self.without_solution = Rater(), Rater()

    def fit(self, readings: Sequence[Reading], ratings: np.ndarray) -> None:
        scores = self.lexical.fit(readings, _lexical_targets(readings, ratings))
        random = np.random.default_rng(0)
        whole = _inputs(readings, scores)
        self.mean, self.spread = whole.mean(0), whole.std(0) + 0.3
        targets = torch.tensor(standardise_rating(ratings), dtype=torch.float32)

        def drawn(shown: Sequence[Reading]) -> Callable[[], Tensor]:
            return lambda: self._standard(
                [hide_at_random(reading, random, keep="code") for reading in shown], scores
            )

        self.with_solution.fit(drawn(readings), targets)
        self.without_solution.fit(drawn([r.without("code") for r in readings]), targets)

    @torch.inference_mode()
    def rate(
        self, readings: Sequence[Reading], scores: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Ratings, and their offsets. `scores` are the lexical ones, if the caller has them."""
        inputs = self._standard(
            readings, self.lexical.score(readings) if scores is None else scores
        )
        is_solved = torch.tensor([bool(reading.code) for reading in readings])
        standard = torch.zeros(len(readings), len(CHANCES))
        standard[is_solved] = self.with_solution(inputs[is_solved])
        standard[~is_solved] = self.without_solution(inputs[~is_solved])
        quantiles = restore_rating(standard.double().numpy())
        return quantiles[:, MEDIAN], offsets_of(quantiles)

    def _standard(self, readings: Sequence[Reading], scores: np.ndarray) -> Tensor:
        return (_inputs(readings, scores) - self.mean) / self.spread


def _lexical_targets(readings: Sequence[Reading], ratings: np.ndarray) -> np.ndarray:
    """The rating, and three things that tell of it where a solution or tags are missing."""
    is_medium = [level_index(rating) == 1 for rating in ratings]
    sizes = [(np.log1p(len(reading.code)), reading.tags.sum() / 2) for reading in readings]
    others = np.column_stack([is_medium, sizes])
    return np.column_stack([standardise_rating(ratings), others - others.mean(0)]).astype("f4")


def _inputs(readings: Sequence[Reading], scores: np.ndarray) -> Tensor:
    features = np.stack([reading.features for reading in readings])
    return torch.from_numpy(np.column_stack([features, 3 * as_shown(scores, readings)])).float()
