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
from difficulty.encoders import merged_once
from difficulty.features import Reading, hide_at_random
from difficulty.problems import (
    Progress,
    level_index,
    no_progress,
    restore_rating,
    standardise_rating,
)
from difficulty.sides import CLS_COUNT, Tokens

_LEVEL_WEIGHT, _TAG_WEIGHT, _SIDE_WEIGHT = 0.3, 0.1, 0.7
_HEAD_EPOCHS, _HEAD_RATE = 8, 2e-3
_MASKED_SHARE, _RAREST_ASKED = 0.25, 5e-6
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

    def descent(stage: str, epochs: int, name: str, scale: int = 1) -> Descent:
        """`scale` multiplies the rate."""
        checkpoint = checkpoints and checkpoints / f"{name}.safetensors"
        rate = scale * config.learning_rate
        return Descent(stage, epochs, rate, config.batch_size, checkpoint, progress)

    model.train()
    if epochs := config.text_pretraining_epochs:
        masked = descent("Pre-training on statements", epochs, "statements", scale=2)
        _pretrain(model, 0, readings, masked)
    if epochs := config.pretraining_epochs:
        masked = descent("Pre-training on solutions", epochs, "solutions", scale=2)
        _pretrain(model, 1, readings, masked)
    # The MLP needs more steps than the encoders can afford, so it starts on the features alone.
    nn.init.zeros_(model.head.get_parameter("1.weight")[:, : 2 * model.text.width])
    Descent("Training the MLP", _HEAD_EPOCHS, _HEAD_RATE, config.batch_size, progress=progress).run(
        _trained(model.head), len(readings), partial(loss, encode=False)
    )
    model.zero_grad()
    descent("Training C-BERT", config.epochs, "rated").run(_trained(model), len(readings), loss)
    model.eval()
    sample = [readings[row] for row in random.permutation(len(readings))[:_SAMPLE].tolist()]
    with torch.no_grad(), _mixed_precision(device):
        model.pooled_mean, model.pooled_spread = moments(model.pool(sample), model.given(sample))


def _pretrain(model: CBert, which: int, readings: Sequence[Reading], descent: Descent) -> None:
    """Masked-language training of one encoder: `which` is 0 for the text's, 1 for the code's."""
    side, device = (model.text, model.code)[which], model.feature_mean.device
    seen = (pair[which] for pair in model.in_batches(readings))
    words, counts = torch.cat([t.ids[t.mask] for t in seen]).unique(return_counts=True)
    # Most words are rare, and guessing among them all would cost much and teach little.
    is_common = counts >= counts.sum() * _RAREST_ASKED
    words, counts = words[is_common], counts[is_common]
    decoder = nn.Linear(side.width, len(words))
    vectors = side.model.get_input_embeddings().weight.detach()[words]
    decoder.weight.data = 0.03 * vectors / vectors.std()
    decoder.bias.data = (counts / counts.sum()).log()
    head = nn.Sequential(
        nn.Linear(side.width, side.width), nn.GELU(), nn.LayerNorm(side.width), decoder
    ).to(device)

    def ask(tokens: Tokens) -> tuple[Tensor, Tensor]:
        """The states of the tokens asked about, and the answers."""
        draws = torch.rand_like(tokens.ids.float())
        draws = draws.where(tokens.mask & torch.isin(tokens.ids, words), 1)
        draws[:, :CLS_COUNT] = 1
        asked = (draws < _MASKED_SHARE).nonzero(as_tuple=True)
        # A tenth of the tokens asked about stay in view, as all will be afterwards.
        ids = tokens.ids.masked_fill(draws < 0.9 * _MASKED_SHARE, side.tokenizer.mask_token_id)
        return side(tokens._replace(ids=ids))[asked], torch.searchsorted(words, tokens.ids[asked])

    def loss(rows: np.ndarray, random: np.random.Generator) -> Tensor:
        batches = model.in_batches([readings[row] for row in rows])
        with _mixed_precision(device), merged_once(side):
            states, answers = map(torch.cat, zip(*(ask(b[which]) for b in batches), strict=True))
            total = functional.cross_entropy(head(states), answers, reduction="sum")
        return len(rows) * total / max(len(answers), 1)

    descent.run(_trained(side) + _trained(head), len(readings), loss)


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
