"""Trains C-BERT, and runs it over many problems."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from difficulty.cbert import CBert, moments
from difficulty.descent import Descent
from difficulty.features import Reading, hide_at_random
from difficulty.problems import (
    Progress,
    level_index,
    no_progress,
    restore_rating,
    standardise_rating,
)

_LEVEL_WEIGHT, _TAG_WEIGHT, _SIDE_WEIGHT = 0.3, 0.1, 0.7
_HEAD_EPOCHS, _HEAD_RATE = 8, 2e-3
_MASKED_SHARE = 0.15
_SAMPLE = 256  # problems that the trained model's mean states are measured on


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
    outlines = torch.from_numpy(np.stack([r.parts["code"] for r in readings])).to(device)
    outlines = (outlines - outlines.mean(0)) / (outlines.std(0) + 0.3)

    def loss(rows: np.ndarray, random: np.random.Generator, encode: bool = True) -> Tensor:
        shown = [hide_at_random(readings[row], random) for row in rows]
        silent = targets.new_zeros(len(rows), 2 * model.text.width)
        with _mixed_precision(device):
            output = model(shown) if encode else model.judge(silent, shown)
        wanted = targets[rows, None].expand_as(output.ratings)
        errors = functional.smooth_l1_loss(output.ratings, wanted, beta=0.5, reduction="none")
        tagged = tags[rows].any(1, keepdim=True).float()
        return (
            errors[:, 0].sum()
            + _SIDE_WEIGHT * (errors[:, 1:] * model.given(shown)[..., 0]).sum()
            + _LEVEL_WEIGHT * functional.cross_entropy(output.levels, levels[rows], reduction="sum")
            + config.outline_weight * (output.outline - outlines[rows]).square().mean(1).sum()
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
    # The MLP needs more steps than the encoders can afford, so it starts on the features alone.
    nn.init.zeros_(model.head.get_parameter("1.weight")[:, : 2 * model.text.width])
    Descent("Training the MLP", _HEAD_EPOCHS, _HEAD_RATE, progress=progress).run(
        _trained(model.head), len(readings), partial(loss, encode=False)
    )
    model.zero_grad()
    descent("Training C-BERT", config.epochs, "rated").run(_trained(model), len(readings), loss)
    model.eval()
    sample = [readings[row] for row in random.permutation(len(readings))[:_SAMPLE]]
    with torch.no_grad(), _mixed_precision(device):
        model.pooled_mean, model.pooled_spread = moments(model.pool(sample), model.given(sample))


def _pretrain(model: CBert, readings: Sequence[Reading], descent: Descent) -> None:
    """Masked-language training of the code encoder alone, which has seen little or no C++."""
    side, device = model.code, model.feature_mean.device
    solved = [reading for reading in readings if reading.code]
    words = side.model.get_input_embeddings().weight  # (vocabulary, D), the decoder too
    head = nn.Sequential(nn.Linear(side.width, side.width), nn.GELU(), nn.LayerNorm(side.width))
    head.to(device)

    def loss(rows: np.ndarray, random: np.random.Generator) -> Tensor:
        tokens = side.batch([solved[row].code for row in rows], model.config.code_tokens)
        is_masked = (torch.rand_like(tokens.ids.float()) < _MASKED_SHARE) & (tokens.types > 0)
        masked = tokens._replace(
            ids=tokens.ids.masked_fill(is_masked, side.tokenizer.mask_token_id)
        )
        with _mixed_precision(device):
            logits = head(side(masked)[is_masked]) @ words.T
        total = functional.cross_entropy(logits.float(), tokens.ids[is_masked], reduction="sum")
        return len(rows) * total / is_masked.sum().clamp(min=1)

    descent.run(_trained(side) + _trained(head), len(solved), loss)


@torch.inference_mode()
def run_cbert(model: CBert, readings: Sequence[Reading]) -> tuple[np.ndarray, np.ndarray]:
    """Each problem's three ratings, as in `Output`, and its chance of each tag."""
    with _mixed_precision(model.feature_mean.device):
        output = model(readings)
    return restore_rating(
        output.ratings.double().cpu().numpy()
    ), output.tags.sigmoid().cpu().numpy()


def _trained(module: nn.Module) -> list[nn.Parameter]:
    return [weight for weight in module.parameters() if weight.requires_grad]


def _mixed_precision(device: torch.device) -> torch.autocast:
    if device.type == "cuda":
        is_native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        is_native = bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return torch.autocast(device.type, torch.bfloat16, enabled=is_native)
