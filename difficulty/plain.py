"""The model that needs no encoders: networks and trees over features and lexical scores."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, cast

import numpy as np
import torch
from torch import Tensor, nn

from difficulty.features import FEATURE_COUNT, HIDE_CHANCE, Reading, hide_at_random
from difficulty.lexical import GROUP_COUNT, TOPIC_COUNT, Lexical, Topics, as_shown
from difficulty.problems import level_index, restore_rating, standardise_rating
from difficulty.quantiles import CHANCES, MEDIAN, NORMAL, offsets_of
from difficulty.trees import BoostedTrees

SCORES_A_GROUP = 5
_INPUTS = FEATURE_COUNT + GROUP_COUNT * SCORES_A_GROUP + TOPIC_COUNT
_MEMBERS, _EPOCHS, _BATCH_SIZE, _WIDTH = 5, 20, 128, 128
_TREE_SHARE, _TREE_COPIES = 0.4, 2
_RATING_STEP = 1 / 7  # standardised: judges round ratings to a hundred
# How often each rater's training hides a part. One that leant on tags would read statements badly.
_RATERS = {
    "with_solution": {name: p for name, p in HIDE_CHANCE.items() if name != "code"},
    "with_tags": HIDE_CHANCE | {"code": 1},
    "with_neither": HIDE_CHANCE | {"code": 1, "tags": 1},
}


class Scores(NamedTuple):
    """What the wording of whole problems tells, whichever parts are then hidden."""

    lexical: np.ndarray
    topics: np.ndarray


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

    def fit(self, draw_inputs: Callable[[], Tensor], targets: Tensor, trust: Tensor) -> None:
        """Each call of `draw_inputs` hides other parts of the problems."""
        copies = torch.cat([draw_inputs() for _ in range(_TREE_COPIES)])
        self.trees.fit(copies, targets.repeat(_TREE_COPIES), trust.repeat(_TREE_COPIES))
        optimiser = torch.optim.AdamW(self.parameters(), weight_decay=0.35, fused=True)
        steps = _EPOCHS * -(-len(targets) // _BATCH_SIZE)
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 4e-3, steps, pct_start=0.1)
        chances = torch.from_numpy(CHANCES).float()
        self.train()
        for _ in range(_EPOCHS):
            inputs = draw_inputs()
            unrounded = targets + _RATING_STEP * (torch.rand_like(targets) - 0.5)
            for rows in torch.randperm(len(targets)).split(_BATCH_SIZE):
                above = unrounded[rows, None] - torch.stack([m(inputs[rows]) for m in self.members])
                pinball = torch.maximum(chances * above, (chances - 1) * above)
                (trust[rows, None] * pinball).mean().backward()
                optimiser.step()
                optimiser.zero_grad()
                schedule.step()
        self.eval()


def _member() -> nn.Module:
    last = nn.Linear(_WIDTH // 2, len(CHANCES))
    last.bias.data = torch.from_numpy(NORMAL / 2).float()
    first, second = nn.Linear(_INPUTS, _WIDTH), nn.Linear(_WIDTH, _WIDTH // 2)
    return nn.Sequential(first, nn.SiLU(), nn.Dropout(0.2), second, nn.SiLU(), last)


class PlainModel(nn.Module):
    """A rater for problems with a solution, with tags, and with neither. Each learns from all."""

    mean: Tensor
    spread: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.lexical = Lexical(SCORES_A_GROUP)
        self.topics = Topics()
        self.register_buffer("mean", torch.zeros(_INPUTS))
        self.register_buffer("spread", torch.ones(_INPUTS))
        self.raters = nn.ModuleDict({name: Rater() for name in _RATERS})

    def fit(self, readings: Sequence[Reading], ratings: np.ndarray, trust: np.ndarray) -> None:
        """`trust` is each rating's weight."""
        every = np.stack([reading.features for reading in readings])
        bare = np.stack([reading.without("code", "tags").features for reading in readings])
        features = [bare[:, bare.any(0)]] + [every] * (GROUP_COUNT - 1)
        lexical = self.lexical.fit(readings, _lexical_targets(readings, ratings), trust, features)
        scores = Scores(lexical, self.topics.fit(readings))
        random = np.random.default_rng(0)
        whole = _inputs(readings, scores)
        self.mean, self.spread = whole.mean(0), whole.std(0) + 0.3
        wanted = [torch.from_numpy(a).float() for a in (standardise_rating(ratings), trust)]

        def drawn(chances: dict[str, float]) -> Callable[[], Tensor]:
            return lambda: self._standard(
                [hide_at_random(reading, random, chances) for reading in readings], scores
            )

        for name, chances in _RATERS.items():
            cast(Rater, self.raters[name]).fit(drawn(chances), *wanted)

    def score(self, readings: Sequence[Reading]) -> Scores:
        return Scores(self.lexical.score(readings), self.topics(readings))

    @torch.inference_mode()
    def rate(
        self, readings: Sequence[Reading], scores: Scores | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Ratings, and their offsets. Pass `scores` if you have them."""
        inputs = self._standard(readings, scores or self.score(readings))
        cases = np.array(list(map(_rater_for, readings)))
        standard = torch.zeros(len(readings), len(CHANCES))
        for name in set(cases):
            standard[cases == name] = self.raters[name](inputs[cases == name])
        quantiles = restore_rating(standard.double().numpy())
        return quantiles[:, MEDIAN], offsets_of(quantiles)

    def _standard(self, readings: Sequence[Reading], scores: Scores) -> Tensor:
        return (_inputs(readings, scores) - self.mean) / self.spread


def _rater_for(reading: Reading) -> str:
    if reading.code:
        return "with_solution"
    return "with_tags" if reading.tags.any() else "with_neither"


def _lexical_targets(readings: Sequence[Reading], ratings: np.ndarray) -> np.ndarray:
    """The rating, and three things that tell of it where a solution or tags are missing.

    The rating comes again last, for the score that is fitted beside the features.
    """
    is_medium = [level_index(rating) == 1 for rating in ratings]
    sizes = [(np.log1p(len(reading.code)), reading.tags.sum() / 2) for reading in readings]
    others = np.column_stack([is_medium, sizes])
    rating = standardise_rating(ratings)
    return np.column_stack([rating, others - others.mean(0), rating]).astype("f4")


def _inputs(readings: Sequence[Reading], scores: Scores) -> Tensor:
    features = np.stack([reading.features for reading in readings])
    parts = [features, 3 * as_shown(scores.lexical, readings), 10 * scores.topics]
    return torch.from_numpy(np.column_stack(parts)).float()
