"""The loops that train and run either network over windows."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from tracing.course import Progress, no_progress
from tracing.windows import Batch, Windows


@dataclass(frozen=True)
class Schedule:
    epochs: int = 8
    learning_rate: float = 1e-2
    weight_decay: float = 0.1
    batch_windows: int = 64
    seed: int = 0


def train(
    network: nn.Module,
    loss_of: Callable[[Batch], Tensor],
    courses: Sequence[Windows],
    schedule: Schedule,
    progress: Progress = no_progress,
) -> None:
    """Trains the weights that `loss_of` reaches, on one course or several."""
    random = np.random.default_rng(schedule.seed)
    for windows in courses:
        _reset(windows, network)
    plan = []
    for _ in range(schedule.epochs):
        # A small course takes smaller batches, or it would see too few steps.
        epoch = [
            (windows, chosen)
            for windows in courses
            for chosen in windows.shuffled(
                min(schedule.batch_windows, 8 + len(windows) // 50), random
            )
        ]
        plan += [epoch[index] for index in random.permutation(len(epoch))]
    optimiser = torch.optim.AdamW(
        network.parameters(), weight_decay=schedule.weight_decay, fused=True
    )
    network.train()
    for step, (windows, chosen) in enumerate(plan):
        share = (step + 1) / (len(plan) + 1)
        optimiser.param_groups[0]["lr"] = schedule.learning_rate * min(share / 0.05, 1 - share)
        batch = windows.batch(chosen)
        loss_of(batch).backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimiser.step()
        optimiser.zero_grad()
        windows.carry(chosen, batch)
        progress("Training", step + 1, len(plan))
    network.eval()


def read_in_order(network: nn.Module, windows: Windows) -> Iterator[Batch]:
    """Batches for inference. The caller runs the network on each before asking for the next."""
    network.eval()
    _reset(windows, network)
    for chosen in windows.in_order():
        batch = windows.batch(chosen)
        yield batch
        windows.carry(chosen, batch)


def _reset(windows: Windows, network: nn.Module) -> None:
    lstm = next(module for module in network.modules() if isinstance(module, nn.LSTM))
    windows.reset(lstm.hidden_size, next(lstm.parameters()).device)
