"""C-BERT, from "Estimating Difficulty Levels of Programming Problems with Pre-trained Models".

One encoder reads the statement and another the solution. Each starts with two CLS tokens; in
every layer the second takes its attention query from the other encoder's first. Beside the
paper's level it gives a rating and likely tags. Shapes: B problems, T tokens, D encoder width.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS
from torch import Tensor, nn

from difficulty.encoders import EncoderSource, merged_once
from difficulty.features import CODE_FEATURE_COUNT, FEATURE_COUNT, TAGS, Reading
from difficulty.problems import LEVELS
from difficulty.sides import CLS_COUNT, Projections, Tokens, open_side
from difficulty.solutions import Token, TokenType


@dataclass(frozen=True)
class CBertConfig:
    text_encoder: str = "sentence-transformers/all-MiniLM-L6-v2"
    code_encoder: str = "sentence-transformers/all-MiniLM-L6-v2"
    layers: int = 3
    extra_text_layers: int = 0  # uncoupled, before those the two sides share
    text_tokens: int = 320
    code_tokens: int = 288
    rank: int | None = 32  # None trains every weight
    pretraining_epochs: int = 0  # on solutions
    text_pretraining_epochs: int = 0  # on statements
    batch_size: int = 16
    epochs: int = 3
    learning_rate: float = 7e-4
    keep_stop_words: bool = True
    outline_weight: float = 0.0  # in the loss; see `Output.outline`
    # The paper's four ablations.
    use_text: bool = True
    use_code: bool = True
    use_features: bool = True
    use_coupling: bool = True


PRESETS = {
    "default": CBertConfig(),
    "pretrained": CBertConfig(
        extra_text_layers=3,
        text_tokens=512,
        rank=96,
        text_pretraining_epochs=4,
        epochs=2,
        outline_weight=1.5,
    ),
    "modern": CBertConfig(
        text_encoder="ibm-granite/granite-embedding-small-english-r2",
        code_encoder="ibm-granite/granite-embedding-small-english-r2",
        layers=6,
        text_tokens=448,
        code_tokens=256,
        epochs=2,
        learning_rate=5e-4,
        outline_weight=1.5,
    ),
    "paper": CBertConfig(
        text_encoder="google-bert/bert-base-uncased",
        code_encoder="microsoft/codebert-base",
        layers=12,
        text_tokens=510,
        code_tokens=510,
        rank=None,
        pretraining_epochs=3,
        epochs=2,
        learning_rate=3e-5,
    ),
}


class Output(NamedTuple):
    ratings: Tensor  # (B, 3), standardised: the MLP's, then the text's and the code's alone
    levels: Tensor  # (B, levels), logits
    tags: Tensor  # (B, tags), logits
    outline: Tensor  # (B, code features), standardised: the solution, as the statement suggests it


class CBert(nn.Module):
    feature_mean: Tensor
    feature_spread: Tensor
    pooled_mean: Tensor
    pooled_spread: Tensor

    def __init__(self, config: CBertConfig, source: EncoderSource) -> None:
        super().__init__()
        self.config = config
        text_layers = config.extra_text_layers + config.layers
        self.text = open_side(source, config.text_encoder, text_layers, config.rank)
        self.code = open_side(source, config.code_encoder, config.layers, config.rank)
        if self.text.width != self.code.width:
            raise ValueError("The two encoders must be of equal width to exchange queries.")
        self.register_buffer("feature_mean", torch.zeros(FEATURE_COUNT))
        self.register_buffer("feature_spread", torch.ones(FEATURE_COUNT))
        self.register_buffer("pooled_mean", torch.zeros(2, self.text.width))
        self.register_buffer("pooled_spread", torch.ones(2, 1))
        self.head = nn.Sequential(
            nn.Dropout(0.1),
            nn.Linear(2 * self.text.width + FEATURE_COUNT, 256),
            nn.GELU(),
            nn.Linear(256, 1 + len(LEVELS)),
        )
        # Each encoder rates alone too, so that it learns even where the features would suffice.
        self.side_heads = nn.ModuleList(nn.Linear(self.text.width, 1) for _ in range(2))
        for weight in self.side_heads.parameters():
            nn.init.zeros_(weight)
        self.tag_head = nn.Linear(2 * self.text.width, len(TAGS))
        nn.init.constant_(self.tag_head.bias, -2.5)
        self.outline_head = nn.Linear(self.text.width, CODE_FEATURE_COUNT)

    def tokenise(self, readings: Sequence[Reading]) -> tuple[Tokens, Tokens]:
        config = self.config
        dropped = () if config.keep_stop_words else ENGLISH_STOP_WORDS
        words = [reading.text.split() if config.use_text else [] for reading in readings]
        texts = [[Token(w, TokenType.SPECIAL) for w in row if w not in dropped] for row in words]
        codes = [reading.code if config.use_code else [] for reading in readings]
        return self.text.batch(texts, config.text_tokens), self.code.batch(
            codes, config.code_tokens
        )

    def in_batches(self, readings: Sequence[Reading]) -> Iterator[tuple[Tokens, Tokens]]:
        # A CPU gains more from having no padding than from batches.
        size = 64 if self.feature_mean.is_cuda else 1
        return (self.tokenise(readings[at : at + size]) for at in range(0, len(readings), size))

    def encode(self, text: Tokens, code: Tokens) -> tuple[Tensor, Tensor]:
        lead = self.config.extra_text_layers
        text_states, code_states = self.text(text, lead), self.code.embed(code)
        for depth in range(len(self.code.layers)):
            of_text = self.text.project(lead + depth, text_states)
            of_code = self.code.project(depth, code_states)
            if self.config.use_coupling:
                of_text, of_code = _borrow_query(of_text, of_code), _borrow_query(of_code, of_text)
            text_states = self.text.advance(lead + depth, text_states, of_text, text.mask)
            code_states = self.code.advance(depth, code_states, of_code, code.mask)
        return text_states, code_states

    def pool(self, readings: Sequence[Reading]) -> Tensor:
        """(B, 2, D): each side's mean state."""
        with merged_once(self):
            parts = [
                torch.stack(list(map(_mean, self.encode(*tokens), tokens, strict=True)), 1)
                for tokens in self.in_batches(readings)
            ]
        return torch.cat(parts)

    def given(self, readings: Sequence[Reading]) -> Tensor:
        """(B, 2, 1): 0 for an empty side, whose states are unlike any other's."""
        sides = [[self.config.use_text, self.config.use_code and bool(r.code)] for r in readings]
        return self.feature_mean.new_tensor(sides)[..., None]

    def forward(self, readings: Sequence[Reading]) -> Output:
        pooled, given = self.pool(readings), self.given(readings)
        # Mean states have much in common, and only their differences tell anything.
        mean, spread = (
            moments(pooled, given) if self.training else (self.pooled_mean, self.pooled_spread)
        )
        return self.judge((given * (pooled - mean) / spread).flatten(1), readings)

    def judge(self, pooled: Tensor, readings: Sequence[Reading]) -> Output:
        """`pooled` is (B, 2D), and zero for a side that says nothing."""
        features = torch.from_numpy(np.stack([r.features for r in readings])).to(self.feature_mean)
        features = (features - self.feature_mean) / self.feature_spread * self.config.use_features
        with torch.autocast(pooled.device.type, enabled=False):
            output = self.head(torch.cat([pooled, features], -1))
            sides = zip(self.side_heads, pooled.chunk(2, -1), strict=True)
            ratings = torch.cat([output[:, :1], *(head(side) for head, side in sides)], -1)
            outline = self.outline_head(pooled[:, : self.text.width])
            return Output(ratings, output[:, 1:], self.tag_head(pooled), outline)

    def trained_weights(self) -> dict[str, Tensor]:
        """What differs from the hub's weights."""
        frozen = {name for name, weight in self.named_parameters() if not weight.requires_grad}
        return {name: value for name, value in self.state_dict().items() if name not in frozen}


def moments(pooled: Tensor, given: Tensor) -> tuple[Tensor, Tensor]:
    """The mean (2, D), and a spread (2, 1) at which a side weighs about as much as the features."""
    count = given.sum(0).clamp(min=1)
    mean = (given * pooled).sum(0) / count
    variance = (given * (pooled - mean)).square().sum(0).mean(-1, keepdim=True) / count
    return mean, 3 * (variance + 1e-5).sqrt()


def _borrow_query(own: Projections, other: Projections) -> Projections:
    parts = [own.queries[:, :1], other.queries[:, :1], own.queries[:, CLS_COUNT:]]
    return own._replace(queries=torch.cat(parts, dim=1))


def _mean(states: Tensor, tokens: Tokens) -> Tensor:
    weights = tokens.mask[:, CLS_COUNT:, None].float()
    return (states[:, CLS_COUNT:] * weights).sum(1) / weights.sum(1)  # (B, D)
