"""C-BERT, from "Estimating Difficulty Levels of Programming Problems with Pre-trained Models".

One encoder reads the statement and another the solution. Each starts with two CLS tokens; in
every layer the second takes its attention query from the other encoder's first. Beside the
paper's level it gives a rating and likely tags. Shapes: B problems, T tokens, D encoder width.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import torch
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from difficulty.encoders import EncoderSource, freeze_with_low_rank_changes
from difficulty.features import FEATURE_COUNT, TAGS, Reading
from difficulty.problems import LEVELS
from difficulty.solutions import Token, TokenType

CLS_COUNT = 2


@dataclass(frozen=True)
class CBertConfig:
    text_encoder: str = "sentence-transformers/all-MiniLM-L6-v2"
    code_encoder: str = "sentence-transformers/all-MiniLM-L6-v2"
    layers: int = 3
    text_tokens: int = 320
    code_tokens: int = 288
    rank: int | None = 32  # None trains every weight
    pretraining_epochs: int = 0
    epochs: int = 3
    learning_rate: float = 7e-4
    keep_stop_words: bool = True
    # The paper's four ablations.
    use_text: bool = True
    use_code: bool = True
    use_features: bool = True
    use_coupling: bool = True


PRESETS = {
    "default": CBertConfig(),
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


class Tokens(NamedTuple):
    ids: Tensor  # (B, T)
    types: Tensor  # (B, T)
    mask: Tensor  # (B, T), false on padding


class Output(NamedTuple):
    ratings: Tensor  # (B, 3), standardised: the MLP's, then the text's and the code's alone
    levels: Tensor  # (B, levels), logits
    tags: Tensor  # (B, tags), logits


class Side(nn.Module):
    """One encoder, opened up so that its queries can be replaced layer by layer."""

    def __init__(self, name: str, config: CBertConfig, source: EncoderSource) -> None:
        super().__init__()
        self.tokenizer, model = source.load(name)
        # Some tokenizers are saved to pad every text, and here each word is a text.
        self.tokenizer.backend_tokenizer.no_padding()
        model.encoder.layer = model.encoder.layer[: config.layers]
        if config.rank:
            freeze_with_low_rank_changes(model, config.rank)
        for module in model.modules():
            # Drawing dropout masks is a third of a CPU's training time, and few epochs need none.
            if config.rank and isinstance(module, nn.Dropout):
                module.p = 0.0
        self.model: Any = model
        self.width: int = model.config.hidden_size
        self.types = nn.Embedding(len(TokenType), self.width)
        nn.init.zeros_(self.types.weight)
        self.pieces = lru_cache(maxsize=50_000)(self._pieces)

    def _pieces(self, word: str) -> list[int]:
        return self.tokenizer.backend_tokenizer.encode(f" {word}", add_special_tokens=False).ids

    def batch(self, rows: list[list[Token]], limit: int) -> Tokens:
        """A long row loses its middle: constraints and `main` come last."""
        room = limit - CLS_COUNT - 1
        start, end = [self.tokenizer.cls_token_id] * CLS_COUNT, [self.tokenizer.sep_token_id]
        all_ids, all_types = [], []
        for row in rows:
            pieces = [self.pieces(token.text) for token in row]
            ids = np.fromiter(chain.from_iterable(pieces), int)
            types = np.repeat([token.type for token in row], [len(p) for p in pieces]).astype(int)
            middle = slice(room // 3, room // 3 + max(0, len(ids) - room))
            all_ids.append(torch.from_numpy(np.r_[start, np.delete(ids, middle), end]))
            all_types.append(torch.from_numpy(np.pad(np.delete(types, middle), (CLS_COUNT, 1))))
        device = self.types.weight.device
        padded = pad_sequence(all_ids, batch_first=True, padding_value=-1).to(device)
        return Tokens(
            padded.where(padded >= 0, self.tokenizer.pad_token_id),
            pad_sequence(all_types, batch_first=True).to(device),
            padded >= 0,
        )

    def embed(self, tokens: Tokens) -> Tensor:
        words = self.model.embeddings.word_embeddings(tokens.ids)
        return self.model.embeddings(inputs_embeds=words + self.types(tokens.types))  # (B, T, D)

    def queries(self, depth: int, states: Tensor) -> Tensor:
        return self.model.encoder.layer[depth].attention.self.query(states)

    def advance(self, depth: int, states: Tensor, queries: Tensor, mask: Tensor) -> Tensor:
        layer = self.model.encoder.layer[depth]
        attention = layer.attention.self
        query, key, value = (
            part.unflatten(-1, (attention.num_attention_heads, -1)).transpose(1, 2)
            for part in (queries, attention.key(states), attention.value(states))
        )  # each (B, heads, T, D / heads)
        read = functional.scaled_dot_product_attention(query, key, value, mask[:, None, None])
        states = layer.attention.output(read.transpose(1, 2).flatten(2), states)
        return layer.output(layer.intermediate(states), states)

    def forward(self, tokens: Tokens) -> Tensor:
        """The encoder on its own, uncoupled."""
        states = self.embed(tokens)
        for depth in range(len(self.model.encoder.layer)):
            states = self.advance(depth, states, self.queries(depth, states), tokens.mask)
        return states


class CBert(nn.Module):
    feature_mean: Tensor
    feature_spread: Tensor
    pooled_mean: Tensor
    pooled_spread: Tensor

    def __init__(self, config: CBertConfig, source: EncoderSource) -> None:
        super().__init__()
        self.config = config
        self.text = Side(config.text_encoder, config, source)
        self.code = Side(config.code_encoder, config, source)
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

    def tokenise(self, readings: Sequence[Reading]) -> tuple[Tokens, Tokens]:
        config = self.config
        dropped = () if config.keep_stop_words else ENGLISH_STOP_WORDS
        words = [reading.text.split() if config.use_text else [] for reading in readings]
        texts = [[Token(w, TokenType.SPECIAL) for w in row if w not in dropped] for row in words]
        codes = [reading.code if config.use_code else [] for reading in readings]
        return self.text.batch(texts, config.text_tokens), self.code.batch(
            codes, config.code_tokens
        )

    def encode(self, text: Tokens, code: Tokens) -> tuple[Tensor, Tensor]:
        text_states, code_states = self.text.embed(text), self.code.embed(code)
        for depth in range(len(self.text.model.encoder.layer)):
            text_queries = self.text.queries(depth, text_states)
            code_queries = self.code.queries(depth, code_states)
            if self.config.use_coupling:
                text_queries, code_queries = (
                    _borrow_query(text_queries, code_queries),
                    _borrow_query(code_queries, text_queries),
                )
            text_states = self.text.advance(depth, text_states, text_queries, text.mask)
            code_states = self.code.advance(depth, code_states, code_queries, code.mask)
        return text_states, code_states

    def pool(self, readings: Sequence[Reading]) -> Tensor:
        """(B, 2, D): each side's mean state."""
        # A CPU gains more from less padding than from large batches.
        size = 16 if self.feature_mean.is_cuda else 4
        order, parts = np.argsort([len(reading.code) for reading in readings]), []
        for start in range(0, len(order), size):
            tokens = self.tokenise([readings[row] for row in order[start : start + size]])
            parts.append(torch.stack(list(map(_mean, self.encode(*tokens), tokens)), 1))
        return torch.cat(parts).float()[np.argsort(order)]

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
            return Output(ratings, output[:, 1:], self.tag_head(pooled))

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


def _borrow_query(own: Tensor, other: Tensor) -> Tensor:
    return torch.cat([own[:, :1], other[:, :1], own[:, CLS_COUNT:]], dim=1)


def _mean(states: Tensor, tokens: Tokens) -> Tensor:
    weights = tokens.mask[:, CLS_COUNT:, None].float()
    return (states[:, CLS_COUNT:] * weights).sum(1) / weights.sum(1)  # (B, D)
