"""Rewrites a stored estimator of an earlier format as today's, with the same estimates."""

import re
from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor

from difficulty.features import FEATURE_COUNT
from difficulty.lexical import GROUP_COUNT, Lexical
from difficulty.plain import SCORES_A_GROUP, PlainModel
from difficulty.problems import restore_rating
from difficulty.quantiles import HIGH, NORMAL

Weights = dict[str, Tensor]
# Until format 5 each group is one view, with every n-gram up to this length hashed into a table.
_LONGEST = {"statement": 2, "shape": 5, "library": 2}
_RATERS = {"with_solution": ["with_solution"], "without_solution": ["with_tags", "with_neither"]}


def upgrade(header: dict[str, Any], parts: dict[str, Weights]) -> None:
    """Changes both."""
    header.setdefault("skills", [])  # formats 1 and 2 have none
    if header["format"] == 1:
        _from_format_1(header, parts["plain"])
    if header["format"] < 5:
        parts["plain"] = _with_todays_inputs(parts["plain"])
        if header["levels"]:
            parts["levels"] |= _as_terms(parts["levels"], len(header["levels"]))


def _from_format_1(header: dict[str, Any], plain: Weights) -> None:
    """Format 1 has one rater without trees, and a bell curve for doubt."""
    margin = NORMAL[HIGH] * (restore_rating(1) - restore_rating(0))
    for calibration in header["calibrations"].values():
        calibration["stretches"] = [own / margin for own in calibration.pop("margins")]
    for name in [name for name in plain if name.startswith("members.")]:
        value = plain.pop(name).float()
        if name.endswith(".5.bias"):
            value = value + torch.from_numpy(NORMAL)
        plain |= {f"{rater}.{name}": value for rater in _RATERS}


def _with_todays_inputs(plain: Weights) -> Weights:
    """The inputs that it never had get no weight."""
    starts = FEATURE_COUNT + SCORES_A_GROUP * torch.arange(GROUP_COUNT)
    scores = starts[:, None] + torch.arange(plain["lexical.weights"].shape[-1])
    inputs = torch.cat([torch.arange(FEATURE_COUNT), scores.flatten()])
    new = PlainModel().state_dict()
    for name, value in new.items():
        if name.startswith("raters."):
            value.zero_()
    new |= _as_terms(plain, SCORES_A_GROUP)
    for name, value in _renamed(plain):
        if re.fullmatch(r"mean|spread|.*members.\d.0.weight", name):
            new[name][..., inputs] = value.float()
        elif name.endswith("trees.feature"):
            new[name] = inputs[value.long()]
        else:
            new[name].copy_(value)  # in format 1, a last layer's one row becomes every quantile's
    return new


def _renamed(plain: Weights) -> Iterator[tuple[str, Tensor]]:
    for name, value in plain.items():
        rater, _, rest = name.partition(".")
        if rater in _RATERS:
            yield from ((f"raters.{heir}.{rest}", value) for heir in _RATERS[rater])
        else:
            yield name, value


def _as_terms(model: Weights, outputs: int) -> Weights:
    """Takes the tables out of `model`. Each bucket becomes a term; the other views have none."""
    new = Lexical(outputs).state_dict(prefix="lexical.")
    tables = zip(_LONGEST, model.pop("lexical.rarity"), model.pop("lexical.weights"), strict=True)
    for group, rarity, weights in tables:
        terms = {
            "buckets": torch.tensor(len(rarity)),
            "longest": torch.tensor(_LONGEST[group]),
            "hashes": torch.arange(len(rarity)),
            "rarity": rarity,
            "weights": torch.nn.functional.pad(weights, (0, outputs - weights.shape[1])),
        }
        new |= {f"lexical.{group}.0.{name}": value for name, value in terms.items()}
    return new
