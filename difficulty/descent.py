"""The gradient descent that each of C-BERT's stages runs. It can stop and resume."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import safetensors.torch
import torch
from torch import Tensor, nn

from difficulty.problems import Progress, no_progress

_SAVE_SECONDS = 120
Loss = Callable[[np.ndarray, np.random.Generator], Tensor]
"""The sum over a batch, given its rows."""


@dataclass(frozen=True)
class Descent:
    stage: str
    epochs: int
    learning_rate: float
    batch_size: int
    checkpoint: Path | None = None  # saved to as training goes, and resumed from if it exists
    progress: Progress = no_progress

    def run(self, weights: Sequence[nn.Parameter], size: int, loss: Loss) -> None:
        orders = (np.random.default_rng(epoch).permutation(size) for epoch in range(self.epochs))
        starts = range(0, size, self.batch_size)
        plan = [order[at : at + self.batch_size] for order in orders for at in starts]
        optimiser = torch.optim.AdamW(weights, self.learning_rate, weight_decay=0.05, fused=True)
        saved_at = time.monotonic()
        for step in range(self._resume(optimiser), len(plan)):
            warm_up, cool_down = (step + 1) / (0.05 * len(plan)), 1 - step / len(plan)
            optimiser.param_groups[0]["lr"] = self.learning_rate * min(warm_up, cool_down)
            # Seeded by step, so that a resumed run ends where an unbroken one would.
            torch.manual_seed(step)
            (loss(plan[step], np.random.default_rng(step)) / self.batch_size).backward()
            nn.utils.clip_grad_norm_(weights, 1.0)
            optimiser.step()
            optimiser.zero_grad()
            if time.monotonic() - saved_at >= _SAVE_SECONDS or step + 1 == len(plan):
                self._save(optimiser, step + 1)
                saved_at = time.monotonic()
            self.progress(self.stage, step + 1, len(plan))

    def _save(self, optimiser: torch.optim.Optimizer, done: int) -> None:
        if not self.checkpoint:
            return
        tensors = {"done": torch.tensor(done)}
        for index, weight in enumerate(optimiser.param_groups[0]["params"]):
            parts = {"weight": weight.data} | optimiser.state[weight]
            tensors |= {f"{index}/{name}": value for name, value in parts.items()}
        unfinished = self.checkpoint.with_suffix(".part")
        safetensors.torch.save_file(tensors, unfinished)
        unfinished.replace(self.checkpoint)

    def _resume(self, optimiser: torch.optim.Optimizer) -> int:
        if not self.checkpoint or not self.checkpoint.exists():
            return 0
        tensors = safetensors.torch.load_file(self.checkpoint)
        done = int(tensors.pop("done"))
        for path, value in tensors.items():
            index, name = path.split("/")
            weight = optimiser.param_groups[0]["params"][int(index)]
            if name == "weight":
                weight.data.copy_(value)
            else:
                optimiser.state[weight][name] = value.to(weight.device)
        return done
