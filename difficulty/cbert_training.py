"""Trains C-BERT, and runs it over many problems."""

from collections.abc import Sequence

import numpy as np
import torch
from torch.nn import functional

from difficulty.cbert import CBert
from difficulty.features import Reading, hide_at_random
from difficulty.problems import (
    Progress,
    level_index,
    no_progress,
    restore_rating,
    standardise_rating,
)

BATCH_SIZE = 16


def fit_cbert(
    model: CBert, readings: Sequence[Reading], ratings: np.ndarray, progress: Progress = no_progress
) -> None:
    config, device = model.config, model.feature_mean.device
    random = np.random.default_rng(0)
    features = torch.from_numpy(np.stack([hide_at_random(r, random).features for r in readings]))
    model.feature_mean.copy_(features.mean(0))
    model.feature_spread.copy_(features.std(0) + 0.3)
    targets = torch.tensor(standardise_rating(ratings), dtype=torch.float32, device=device)
    levels = torch.tensor([level_index(rating) for rating in ratings], device=device)

    trained = [weight for weight in model.parameters() if weight.requires_grad]
    optimiser = torch.optim.AdamW(trained, config.learning_rate, weight_decay=0.05)
    steps = config.epochs * -(-len(readings) // BATCH_SIZE)
    model.train()
    step = 0
    for _ in range(config.epochs):
        shown = [hide_at_random(reading, random) for reading in readings]
        order = random.permutation(len(shown))
        for start in range(0, len(order), BATCH_SIZE):
            warm_up, cool_down = (step + 1) / (0.05 * steps), 1 - step / steps
            optimiser.param_groups[0]["lr"] = config.learning_rate * min(warm_up, cool_down)
            # Batches stay random, since length tells of difficulty; their parts are sorted.
            for rows in _by_length(shown, order[start : start + BATCH_SIZE], device):
                with _mixed_precision(device):
                    rating, logits = model([shown[row] for row in rows])
                loss = functional.smooth_l1_loss(rating, targets[rows], beta=0.5, reduction="sum")
                loss += 0.3 * functional.cross_entropy(logits, levels[rows], reduction="sum")
                (loss / BATCH_SIZE).backward()
            torch.nn.utils.clip_grad_norm_(trained, 1.0)
            optimiser.step()
            optimiser.zero_grad()
            step += 1
            progress("Training C-BERT", step, steps)
    model.eval()


@torch.inference_mode()
def rate_with_cbert(
    model: CBert, readings: Sequence[Reading], progress: Progress = no_progress
) -> np.ndarray:
    device = model.feature_mean.device
    ratings = np.zeros(len(readings))
    done = 0
    for rows in _by_length(readings, np.arange(len(readings)), device):
        with _mixed_precision(device):
            ratings[rows] = model([readings[row] for row in rows])[0].cpu().numpy()
        done += len(rows)
        progress("Estimating", done, len(readings))
    return restore_rating(ratings)


def _by_length(
    readings: Sequence[Reading], rows: np.ndarray, device: torch.device
) -> list[list[int]]:
    """Groups of like length. A CPU gains more from less padding than from large batches."""
    size = BATCH_SIZE if device.type == "cuda" else 4
    ordered = sorted(rows.tolist(), key=lambda row: len(readings[row].code))
    return [ordered[start : start + size] for start in range(0, len(ordered), size)]


def _mixed_precision(device: torch.device) -> torch.autocast:
    if device.type == "cuda":
        is_native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        is_native = bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return torch.autocast(device.type, torch.bfloat16, enabled=is_native)
