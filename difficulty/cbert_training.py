"""Trains C-BERT, and runs it over many problems."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from difficulty.cbert import CBert
from difficulty.descent import BATCH_SIZE, Descent
from difficulty.features import Reading, hide_at_random
from difficulty.problems import (
    Progress,
    level_index,
    no_progress,
    restore_rating,
    standardise_rating,
)

_LEVEL_WEIGHT, _TAG_WEIGHT = 0.3, 0.05
_MASKED_SHARE = 0.15


def fit_cbert(
    model: CBert,
    readings: Sequence[Reading],
    ratings: np.ndarray,
    progress: Progress = no_progress,
    checkpoints: Path | None = None,
) -> None:
    """A run that was stopped carries on from the `checkpoints` folder."""
    config, device = model.config, model.feature_mean.device
    random = np.random.default_rng(0)
    features = torch.from_numpy(np.stack([hide_at_random(r, random).features for r in readings]))
    model.feature_mean.copy_(features.mean(0))
    model.feature_spread.copy_(features.std(0) + 0.3)
    targets = torch.tensor(standardise_rating(ratings), dtype=torch.float32, device=device)
    levels = torch.tensor([level_index(rating) for rating in ratings], device=device)
    tags = torch.from_numpy(np.stack([reading.tags for reading in readings])).to(device)

    def losses(batch: np.ndarray, random: np.random.Generator) -> Iterator[Tensor]:
        shown = [hide_at_random(readings[row], random) for row in batch]
        # Batches stay random, since length tells of difficulty; only their parts are sorted.
        for part in _by_length(shown, device):
            with _mixed_precision(device):
                output = model([shown[index] for index in part])
            rows = batch[part]
            tagged = tags[rows].any(1, keepdim=True).float()
            yield (
                functional.smooth_l1_loss(output.rating, targets[rows], beta=0.5, reduction="sum")
                + _LEVEL_WEIGHT
                * functional.cross_entropy(output.levels, levels[rows], reduction="sum")
                + _TAG_WEIGHT
                * functional.binary_cross_entropy_with_logits(
                    output.tags, tags[rows], tagged, reduction="sum"
                )
            )

    def descent(stage: str, epochs: int, name: str) -> Descent:
        checkpoint = checkpoints and checkpoints / f"{name}.safetensors"
        return Descent(stage, epochs, config.learning_rate, checkpoint, progress)

    model.train()
    if config.pretraining_epochs:
        _pretrain(model, readings, descent("Pre-training", config.pretraining_epochs, "masked"))
    descent("Training C-BERT", config.epochs, "rated").run(_trained(model), len(readings), losses)
    model.eval()


def _pretrain(model: CBert, readings: Sequence[Reading], descent: Descent) -> None:
    """Masked-language training of the code encoder alone, which has seen little or no C++."""
    side, device = model.code, model.feature_mean.device
    solved = [reading for reading in readings if reading.code]
    words = side.model.embeddings.word_embeddings.weight  # (vocabulary, D), the decoder too
    head = nn.Sequential(nn.Linear(side.width, side.width), nn.GELU(), nn.LayerNorm(side.width))
    head.to(device)

    def losses(batch: np.ndarray, random: np.random.Generator) -> Iterator[Tensor]:
        for part in _by_length([solved[row] for row in batch], device):
            tokens = side.batch([solved[row].code for row in batch[part]], model.config.code_tokens)
            is_masked = (torch.rand_like(tokens.ids.float()) < _MASKED_SHARE) & (tokens.types > 0)
            masked = tokens._replace(
                ids=tokens.ids.masked_fill(is_masked, side.tokenizer.mask_token_id)
            )
            with _mixed_precision(device):
                logits = head(side(masked)[is_masked]) @ words.T
            loss = functional.cross_entropy(logits.float(), tokens.ids[is_masked], reduction="sum")
            yield len(part) * loss / is_masked.sum().clamp(min=1)

    descent.run(_trained(side) + _trained(head), len(solved), losses)


@torch.inference_mode()
def run_cbert(model: CBert, readings: Sequence[Reading]) -> tuple[np.ndarray, np.ndarray]:
    """Each problem's rating, and its chance of each tag."""
    device = model.feature_mean.device
    ratings, tags = np.zeros(len(readings)), np.zeros((len(readings), model.tag_head.out_features))
    for rows in _by_length(readings, device):
        with _mixed_precision(device):
            output = model([readings[row] for row in rows])
        ratings[rows], tags[rows] = output.rating.cpu().numpy(), output.tags.sigmoid().cpu().numpy()
    return restore_rating(ratings), tags


def _trained(module: nn.Module) -> list[nn.Parameter]:
    return [weight for weight in module.parameters() if weight.requires_grad]


def _by_length(readings: Sequence[Reading], device: torch.device) -> list[list[int]]:
    """Groups of like length. A CPU gains more from less padding than from large batches."""
    size = BATCH_SIZE if device.type == "cuda" else 4
    ordered = sorted(range(len(readings)), key=lambda row: len(readings[row].code))
    return [ordered[start : start + size] for start in range(0, len(ordered), size)]


def _mixed_precision(device: torch.device) -> torch.autocast:
    if device.type == "cuda":
        is_native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        is_native = bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return torch.autocast(device.type, torch.bfloat16, enabled=is_native)
