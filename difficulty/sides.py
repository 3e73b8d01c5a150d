"""One of C-BERT's two encoders, opened up so that its queries can be replaced layer by layer.

Shapes: B problems, T tokens, D encoder width.
"""

from abc import ABC, abstractmethod
from functools import lru_cache
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel

# Transformers takes seconds to import, and the plain model needs none.
lazy from transformers.models.modernbert.modeling_modernbert import apply_rotary_pos_emb

from difficulty.encoders import EncoderSource, freeze_with_low_rank_changes
from difficulty.solutions import Token, TokenType

CLS_COUNT = 2
_LENGTH_STEP = 16  # a CPU compiles its kernels for each length it meets
# Not cuDNN's, which plans afresh for each length, and every batch has its own.
_KERNELS = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]


class Tokens(NamedTuple):
    ids: Tensor  # (B, T)
    types: Tensor  # (B, T)
    mask: Tensor  # (B, T), false on padding


class Projections(NamedTuple):
    """Each (B, T, D)."""

    queries: Tensor
    keys: Tensor
    values: Tensor


class Side(nn.Module, ABC):
    def __init__(self, tokenizer: Any, model: Any, layers: int, rank: int | None) -> None:
        super().__init__()
        self.tokenizer, self.model = tokenizer, model
        # Some tokenizers are saved to pad every text, and here each word is a text.
        self.tokenizer.backend_tokenizer.no_padding()
        del self.layers[layers:]
        if rank:
            freeze_with_low_rank_changes(model, rank)
        for module in model.modules():
            # Drawing dropout masks is a third of a CPU's training time, and few epochs need none.
            if rank and isinstance(module, nn.Dropout):
                module.p = 0.0
        self.width: int = model.config.hidden_size
        self.types = nn.Embedding(len(TokenType), self.width)
        nn.init.zeros_(self.types.weight)
        self.pieces = lru_cache(maxsize=50_000)(self._pieces)

    @property
    @abstractmethod
    def layers(self) -> Any: ...

    @abstractmethod
    def project(self, depth: int, states: Tensor) -> Projections: ...

    @abstractmethod
    def advance(self, depth: int, states: Tensor, projections: Projections, mask: Tensor) -> Tensor:
        """The rest of the layer."""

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
            all_ids.append(np.r_[start, np.delete(ids, middle), end])
            all_types.append(np.pad(np.delete(types, middle), (CLS_COUNT, 1)))
        device = self.types.weight.device
        longest = max(map(len, all_ids))
        length = min(limit, longest + -longest % _LENGTH_STEP)
        padded, kinds = (
            torch.from_numpy(
                np.stack(
                    [np.pad(row, (0, length - len(row)), constant_values=fill) for row in part]
                )
            ).to(device)
            for part, fill in ((all_ids, -1), (all_types, 0))
        )
        return Tokens(padded.where(padded >= 0, self.tokenizer.pad_token_id), kinds, padded >= 0)

    def embed(self, tokens: Tokens) -> Tensor:
        words = self.model.get_input_embeddings()(tokens.ids)
        states = self.model.embeddings(inputs_embeds=words + self.types(tokens.types))  # (B, T, D)
        # Left in float32, the states would be cast down and back up around every product.
        return states.bfloat16() if torch.is_autocast_enabled("cpu") else states

    def forward(self, tokens: Tokens, layers: int | None = None) -> Tensor:
        """The encoder on its own, uncoupled: all of it, or its first `layers`."""
        states = self.embed(tokens)
        for depth in range(len(self.layers))[:layers]:
            states = self.advance(depth, states, self.project(depth, states), tokens.mask)
        return states

    def _by_head(self, part: Tensor) -> Tensor:
        """(B, heads, T, D / heads)."""
        return part.unflatten(-1, (self.model.config.num_attention_heads, -1)).transpose(1, 2)


class BertSide(Side):
    """BERT, RoBERTa and their kin."""

    @property
    def layers(self) -> Any:
        return self.model.encoder.layer

    def project(self, depth: int, states: Tensor) -> Projections:
        attention = self.layers[depth].attention.self
        return Projections(attention.query(states), attention.key(states), attention.value(states))

    def advance(self, depth: int, states: Tensor, projections: Projections, mask: Tensor) -> Tensor:
        layer, (query, key, value) = self.layers[depth], map(self._by_head, projections)
        states = layer.attention.output(_attend(query, key, value, mask[:, None, None]), states)
        return layer.output(layer.intermediate(states), states)


class ModernBertSide(Side):
    """Positions turn the queries and keys, and most layers attend only to nearby tokens."""

    @property
    def layers(self) -> Any:
        return self.model.layers

    def project(self, depth: int, states: Tensor) -> Projections:
        layer = self.layers[depth]
        return Projections(*layer.attn.Wqkv(layer.attn_norm(states)).chunk(3, -1))

    def advance(self, depth: int, states: Tensor, projections: Projections, mask: Tensor) -> Tensor:
        layer, (query, key, value) = self.layers[depth], map(self._by_head, projections)
        positions = torch.arange(mask.shape[1], device=mask.device)
        cos, sin = self.model.rotary_emb(query, positions[None], layer.attention_type)
        visible = mask[:, None, None]
        if layer.attention_type == "sliding_attention":
            distances = (positions[:, None] - positions).abs()
            # Padding far from any token would otherwise have nothing to attend to.
            visible = visible & (distances <= self.model.config.sliding_window) | (distances == 0)
        query, key = apply_rotary_pos_emb(query, key, cos, sin)
        states = states + layer.attn.Wo(_attend(query, key, value, visible))
        states = states + layer.mlp(layer.mlp_norm(states))
        return self.model.final_norm(states) if layer is self.layers[-1] else states


def open_side(source: EncoderSource, name: str, layers: int, rank: int | None) -> Side:
    """Keeps the first `layers`. With a `rank`, only changes of that rank are trained."""
    tokenizer, model = source.load(name)
    kind = ModernBertSide if model.config.model_type == "modernbert" else BertSide
    return kind(tokenizer, model, layers, rank)


def _attend(query: Tensor, key: Tensor, value: Tensor, visible: Tensor) -> Tensor:
    if torch.is_autocast_enabled("cpu"):
        # PyTorch's fused kernel is slower than its parts on a CPU in bfloat16.
        scores = (query * query.shape[-1] ** -0.5) @ key.mT
        scores += torch.where(visible, 0, -torch.inf).to(scores)
        read = scores.softmax(-1) @ value
    else:
        with sdpa_kernel(_KERNELS):
            read = functional.scaled_dot_product_attention(query, key, value, visible)
    return read.transpose(1, 2).flatten(2)
