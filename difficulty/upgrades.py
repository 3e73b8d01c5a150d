"""Rewrites a stored estimator of an earlier format as today's, with the same estimates."""

import re
from typing import Any

import torch
from torch import Tensor

from difficulty.features import FEATURE_COUNT
from difficulty.plain import SCORES_A_VIEW, PlainModel
from difficulty.problems import restore_rating
from difficulty.quantiles import HIGH, NORMAL


def from_format_1(header: dict[str, Any], plain: dict[str, Tensor]) -> dict[str, Tensor]:
    """Changes `header`, and gives the plain model's new weights.

    Format 1 has one rater without trees, one lexical score a view, and a bell curve for doubt.
    """
    margin = NORMAL[HIGH] * (restore_rating(1) - restore_rating(0))
    for calibration in header["calibrations"].values():
        calibration["stretches"] = [own / margin for own in calibration.pop("margins")]

    new = {name: torch.zeros_like(value) for name, value in PlainModel().state_dict().items()}
    new["spread"] += 1
    inputs = [*range(FEATURE_COUNT), *range(FEATURE_COUNT, len(new["mean"]), SCORES_A_VIEW)]
    for name, value in plain.items():
        is_members = name.startswith("members.")
        for prefix in ("with_solution.", "without_solution.") if is_members else ("",):
            target = new[prefix + name]
            if re.fullmatch(r"mean|spread|members.\d.0.weight", name):
                target[..., inputs] = value.float()
            elif name == "lexical.weights":
                target[..., :1] = value
            else:
                target.copy_(value)  # a last layer's one row becomes every quantile's
            if name.endswith(".5.bias"):
                target += torch.from_numpy(NORMAL)
    return new
