"""Pre-trained encoders of the BERT family, from the model hub or a folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from huggingface_hub import snapshot_download
from torch import Tensor, nn
lazy import transformers  # takes seconds, so only once there is something to load

_FILES = ["config.json", "model.safetensors", "tokenizer*", "vocab.*", "merges.txt"]


class EncodersUnavailableError(Exception):
    """An encoder is neither on this machine nor to be had from the hub."""


@dataclass(frozen=True)
class EncoderSource:
    """`folder` holds encoders under their hub names, such as FOLDER/google-bert/bert-base-cased."""

    folder: Path | None = None
    download: bool = True

    def locate(self, name: str) -> Path:
        if self.folder or Path(name).is_dir():
            return (self.folder or Path()) / name
        try:
            cached = Path(snapshot_download(name, allow_patterns=_FILES, local_files_only=True))
            if (cached / "model.safetensors").exists():
                return cached
        except OSError:
            pass
        if not self.download:
            raise FileNotFoundError("it has not been downloaded yet")
        return Path(snapshot_download(name, allow_patterns=_FILES))

    def load(self, name: str) -> tuple[Any, Any]:
        """The tokenizer and the model. Only safetensors are read, and no remote code is run."""
        try:
            path = self.locate(name)
            if not path.is_dir():
                raise FileNotFoundError(f"there is no folder {path}")
            transformers.logging.set_verbosity_error()
            transformers.logging.disable_progress_bar()
            model = transformers.AutoModel.from_pretrained(
                path, use_safetensors=True, dtype=torch.float32
            )
            model.pooler = None  # where there is one, it would be trained and stored for nothing
            return transformers.AutoTokenizer.from_pretrained(path), model
        except Exception as error:  # the hub's client and the loaders share no error type
            cause = str(error).strip().partition("\n")[0]
            raise EncodersUnavailableError(
                f"The encoder {name} is not available: {cause}"
            ) from error


class LowRankLinear(nn.Module):
    """A frozen layer plus a trained low-rank change (LoRA; Hu et al. 2021)."""

    def __init__(self, base: nn.Linear, rank: int) -> None:
        super().__init__()
        self.base = base
        self.down = nn.Linear(base.in_features, rank, bias=False)
        self.up = nn.Linear(rank, base.out_features, bias=False)
        nn.init.zeros_(self.up.weight)
        self.merged: Tensor | None = None

    def merge(self) -> Tensor:
        return torch.addmm(self.base.weight, self.up.weight, self.down.weight)

    def forward(self, states: Tensor) -> Tensor:
        merged = self.merged  # read once: another thread may clear it
        weight = self.merge() if merged is None else merged
        return nn.functional.linear(states, weight, self.base.bias)


@contextmanager
def merged_once(model: nn.Module) -> Iterator[None]:
    """The batches run inside share each layer's sum of frozen weights and trained change."""
    layers = [module for module in model.modules() if isinstance(module, LowRankLinear)]
    try:
        for layer in layers:
            layer.merged = layer.merge()
        yield
    finally:
        for layer in layers:
            layer.merged = None


def freeze_with_low_rank_changes(model: nn.Module, rank: int) -> None:
    model.requires_grad_(False)
    for module in list(model.modules()):
        if isinstance(module, nn.LayerNorm):
            module.requires_grad_(True)
        for name, child in module.named_children():
            if isinstance(child, nn.Linear):
                setattr(module, name, LowRankLinear(child, rank))
